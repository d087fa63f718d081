"""The one path from ratings to a result. The workers and `osce analyse` run it, and no web request does."""

import platform
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from osce.effects.adjustment import rater_effect
from osce.effects.linking import check_linking, linking_findings, rater_groups
from osce.effects.posts import Posts
from osce.effects.raters import describe_raters, set_aside
from osce.effects.unvarying import Unvarying
from osce.exam.grouping import Floats
from osce.exam.notes import notes_of
from osce.exam.ratings import ITEM, Ratings
from osce.exam.selection import select
from osce.exam.settings import Settings
from osce.findings import about_candidates, about_raters
from osce.findings.finding import Finding, worst_first
from osce.irt.choice import FitKind, choice_for, choose, fits_wanted
from osce.results import Counts, Fit, Result
from osce.standard.appeals import kept_standard_findings
from osce.standard.cautions import cautions
from osce.standard.cuts import cuts_of
from osce.standard.judgement import set_standard
from osce.standard.line_findings import station_findings
from osce.standard.quality import quality, quality_findings
from osce.standard.scores import Scores

if TYPE_CHECKING:
    from osce.irt.fitting import Fitted
    from osce.irt.sampling.sampler import Report


def whole_result(ratings: Ratings, settings: Settings, fitted: Callable[[FitKind], "Fitted"]) -> Result:
    """Every step in turn. The worker takes the same steps as separate jobs, so that a pass mark never waits."""
    result = analyse(ratings, settings)
    for found in map(fitted, fits_wanted(ratings, settings)):
        result = result.with_fit(found.fit).with_fit(adjustment(result, ratings, found.shifts))
    return result


def fit(kind: FitKind, ratings: Ratings, settings: Settings, cache: Path, report: "Report") -> "Fitted":
    """The rater model, or the comparison of the models. Stan is slow to load, so that waits until it is needed."""
    from osce.irt.fitting import Fitted, fit_rater_model
    from osce.irt.sampling.inference import Sampler

    choice, sampler = choice_for(kind, ratings, settings), Sampler(settings.model.seed, cache, report)
    if kind == "fit":
        return fit_rater_model(choice, sampler)
    from osce.irt.comparison import compare_models

    return Fitted(compare_models(choice, sampler))


def analyse(ratings: Ratings, settings: Settings) -> Result:
    """Everything that needs no Stan. A fit is attached with `Result.with_fit`."""
    selected = select(ratings, settings)
    counted, choice = selected.counted(), choose(selected, settings.model.name)
    scores = Scores.of(counted, settings, ratings)
    judged = set_standard(scores, counted, settings)
    measures = quality(counted, scores, cuts_of(judged.stations))
    linked = choice.scores if len(choice.scores) else selected.rated_scores
    posts = Posts.of(linked, selected.context) if len(linked) else None
    linking = check_linking(posts) if posts else None
    groups = dict(zip(posts.raters, (rater_groups(posts) + 1).tolist(), strict=True)) if posts else {}
    unvarying = Unvarying(selected.rated_scores, selected.videos)
    findings = [
        *cautions(scores, judged, settings),
        *kept_standard_findings(scores, counted, settings, judged),
        *_flags(replace(ratings, videos=selected.videos)),
        *station_findings(judged.regressions),
        *quality_findings(measures, scores),
        *unvarying.findings(),
        *linking_findings(linking),
        *(choice.findings(selected.stations) if choice.obstacle or settings.model.name != "none" else []),
        *ratings.findings,
    ]
    return Result(
        software=_software(),
        settings=settings,
        counts=_counts(selected, scores),
        stations=scores.stations,
        blueprint=counted.blueprint,
        standard=judged.standard,
        regressions=judged.regressions,
        quality=measures,
        candidates=judged.candidates,
        raters=describe_raters(selected, scores.ratings, groups, unvarying.singled_out),
        set_aside=set_aside(ratings, selected),
        linking=linking,
        labels=ratings.labels,
        findings=worst_first(findings),
    )


def adjustment(result: Result, ratings: Ratings, shifts: Floats | None) -> Fit:
    """Whether raters decided anyone's result. It needs both the pass rule and a fit's `shifts`."""
    if shifts is None or result.standard is None or result.standard.pass_mark is None or result.linking is None:
        return Fit()
    is_linked = result.linking.clusters == 1
    can_be_shown = np.abs(shifts).max() >= 1e-9 if is_linked else result.settings.linking.allocated_at_random
    if not can_be_shown:
        return Fit(findings=[about_raters.no_rater_effect(is_linked)])
    scores = Scores.of(select(ratings, result.settings).counted(), result.settings, ratings)
    return Fit(rater_effect=rater_effect(scores, result, shifts))


@cache
def _software() -> dict[str, str]:
    packages = ("osce-board", "numpy", "pandas", "scipy", "python-calamine")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}


def _flags(ratings: Ratings) -> Iterator[Finding]:
    """Also those whose marks the board has dropped, since the concern remains."""
    for note in notes_of(ratings, "flag"):
        yield about_candidates.flag(note.candidate, note.station, note.rater or None, note.text, note.cell)


def _counts(selected: Ratings, counted: Scores) -> Counts:
    scores = selected.scores
    return Counts(
        candidates=len(counted.candidates),
        stations=len(counted.stations),
        raters=selected.rated_scores["rater"].nunique(),
        items=len(scores.loc[scores["item"] != "", ITEM].drop_duplicates()),
        scores=len(scores),
    )
