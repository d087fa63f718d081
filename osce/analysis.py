"""The analysis, start to end. The workers and `osce analyse` both run this."""

from collections.abc import Sequence
from typing import Literal

from osce.findings import Finding, listed, worst_first
from osce.irt.design import obstacles
from osce.irt.linking import linking_findings, rater_groups
from osce.problems import Problem, Refusal
from osce.ratings import ITEM, Ratings
from osce.reading import Reading
from osce.results import Counts, Linking, Rater, Result
from osce.settings import Settings
from osce.sheets import Upload, read_upload
from osce.standard.cautions import cautions
from osce.standard.decisions import rule_problems
from osce.standard.quality import station_findings
from osce.standard.scores import Scores
from osce.standard.setting import set_standard

FitKind = Literal["fit", "comparison"]


def check(uploads: Sequence[Upload], settings: Settings) -> tuple[Reading, Ratings | list[Problem]]:
    """What was understood, with either ratings that can be analysed under these settings or why there are none."""
    reading, ratings = read_upload(uploads, settings)
    return reading, (isinstance(ratings, Ratings) and rule_problems(settings.rule, ratings.stations)) or ratings


def accept(uploads: Sequence[Upload], settings: Settings) -> Ratings:
    _, ratings = check(uploads, settings)
    if not isinstance(ratings, Ratings):
        raise Refusal(ratings)
    return ratings


def fits_wanted(ratings: Ratings, settings: Settings) -> list[FitKind]:
    """The slow work that these ratings allow and these settings ask for."""
    asked: dict[FitKind, bool] = {"fit": settings.model.name != "none", "comparison": settings.model.compare}
    return [] if obstacles(ratings) else [kind for kind, wanted in asked.items() if wanted]


def analyse(ratings: Ratings, settings: Settings) -> Result:
    """Everything that needs no Stan. A fit is attached with `Result.with_fit`."""
    scores = Scores.of(ratings, settings.standard)
    setting = set_standard(scores, ratings.scale, settings.rule)
    groups = rater_groups(ratings)
    count = len(set(groups.values()))
    findings = [
        *cautions(scores, setting, settings.standard.blank_items),
        *station_findings(setting.regressions),
        *linking_findings(groups),
        *(obstacles(ratings) or _not_modelled(ratings, settings)),
        *ratings.findings,
    ]
    return Result(
        settings=settings,
        counts=_counts(ratings),
        standard=setting.standard,
        regressions=setting.regressions,
        candidates=setting.candidates,
        raters=_raters(ratings, groups),
        linking=Linking(linked=count == 1, groups=count) if groups else None,
        labels=ratings.labels,
        findings=worst_first(findings),
    )


def _not_modelled(ratings: Ratings, settings: Settings) -> list[Finding]:
    modelled = set(ratings.item_scores["station"].unique())
    if settings.model.name == "none" or not (left_out := [name for name in ratings.stations if name not in modelled]):
        return []
    message = f"The rater model leaves out {listed(left_out)}, for want of item marks from named raters."
    return [Finding(code="stations_not_modelled", level="info", topic="model", message=message)]


def _counts(ratings: Ratings) -> Counts:
    scores = ratings.scores
    return Counts(
        candidates=len(ratings.candidates),
        stations=len(ratings.stations),
        raters=ratings.rated_scores["rater"].nunique(),
        items=len(scores.loc[scores["item"] != "", ITEM].drop_duplicates()),
        scores=len(scores),
    )


def _raters(ratings: Ratings, groups: dict[str, int]) -> list[Rater]:
    scores = ratings.rated_scores
    stations = scores[["rater", "station"]].drop_duplicates().sort_values("station").astype({"station": object})
    names = stations.groupby("rater")["station"].agg(list)
    sums = scores.groupby("rater").agg(
        candidates=("candidate", "nunique"), scores=("score", "size"), given=("score", "sum"), available=("max", "sum")
    )
    return [
        Rater(
            rater=name,
            stations=names[name],
            candidates=candidates,
            scores=count,
            mean_score=100 * given / available,
            group=groups.get(name),
        )
        for name, candidates, count, given, available in sums.itertuples()
    ]
