"""The analysis, start to end. The workers and `osce analyse` both run this."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Literal

import numpy as np

from osce.effects.adjustment import rater_effect
from osce.effects.linking import check_linking, linking_findings, rater_groups
from osce.effects.posts import Posts
from osce.effects.raters import describe_raters, set_aside
from osce.effects.unvarying import Unvarying
from osce.exam.grouping import Floats
from osce.exam.problems import Problem, Refusal, require
from osce.exam.proposal import Proposal
from osce.exam.ratings import ITEM, Ratings
from osce.exam.selection import select
from osce.exam.settings import Settings
from osce.findings.finding import Finding, worst_first
from osce.irt.choice import ModelChoice, choose
from osce.results import Counts, Fit, Result
from osce.sheets import Upload, read_upload
from osce.sheets.reading import Reading
from osce.standard.cautions import cautions
from osce.standard.difference import Decided
from osce.standard.idle_changes import idle_changes
from osce.standard.line_findings import station_findings
from osce.standard.pass_mark import set_standard
from osce.standard.quality import quality, quality_findings
from osce.standard.scores import Scores

FitKind = Literal["fit", "comparison"]


def check(uploads: Sequence[Upload], settings: Settings) -> tuple[Reading, Ratings | list[Problem]]:
    """What was understood, with either ratings that can be analysed under these settings or why there are none."""
    reading, ratings = read_upload(uploads, settings)
    try:
        if isinstance(ratings, Ratings):
            select(ratings, settings)
    except Refusal as refusal:
        return reading, refusal.problems
    return reading, ratings


def accept(uploads: Sequence[Upload], settings: Settings) -> Ratings:
    _, ratings = check(uploads, settings)
    if not isinstance(ratings, Ratings):
        raise Refusal(ratings)
    return ratings


def fits_wanted(ratings: Ratings, settings: Settings) -> dict[FitKind, ModelChoice]:
    """The slow work that these ratings allow and these settings ask for."""
    asked: dict[FitKind, bool] = {"fit": settings.model.name != "none", "comparison": settings.model.compare}
    choices = {kind: choice_for(kind, ratings, settings) for kind, wanted in asked.items() if wanted}
    return {kind: choice for kind, choice in choices.items() if not choice.obstacle}


def choice_for(kind: FitKind, ratings: Ratings, settings: Settings) -> ModelChoice:
    """Every model in a comparison is of items, and so takes the same scores as `interaction`."""
    return choose(select(ratings, settings), settings.model.name if kind == "fit" else "interaction")


def decide(ratings: Ratings, settings: Settings) -> Decided:
    """The standard and the decisions alone, which is all that a what-if needs."""
    return _decided(ratings, settings)[0]


def try_out(ratings: Ratings, settings: Settings, proposal: Proposal) -> Decided:
    """The decisions under a proposal. Raises a `Refusal` if any part of it cannot apply, or would do nothing."""
    require(*((0 <= n < len(settings.changes), f"There is no change number {n} to undo.") for n in proposal.undo))
    decided, scores = _decided(ratings, proposal.applied_to(settings))
    first_added = len(decided.settings.changes) - len(proposal.add)
    require(*((n < first_added, why) for n, why in idle_changes(decided.settings, scores).items()))
    return decided


def _decided(ratings: Ratings, settings: Settings) -> tuple[Decided, Scores]:
    counted = select(ratings, settings).counted()
    judged = set_standard(scores := Scores.of(counted, settings, ratings), counted.scale, settings)
    return Decided(settings, judged.standard, judged.candidates), scores


def analyse(ratings: Ratings, settings: Settings) -> Result:
    """Everything that needs no Stan. A fit is attached with `Result.with_fit`."""
    selected = select(ratings, settings)
    counted, choice = selected.counted(), choose(selected, settings.model.name)
    scores = Scores.of(counted, settings, ratings)
    judged, measures = set_standard(scores, counted.scale, settings), quality(counted, scores)
    linked = choice.scores if len(choice.scores) else selected.rated_scores
    posts = Posts.of(linked, selected.context) if len(linked) else None
    linking = check_linking(posts) if posts else None
    groups = dict(zip(posts.raters, (rater_groups(posts) + 1).tolist(), strict=True)) if posts else {}
    unvarying = Unvarying(selected.rated_scores, selected.videos)
    findings = [
        *cautions(scores, judged, settings),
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
        counts=_counts(selected, counted),
        stations=counted.stations,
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
    if result.linking.clusters > 1 and not result.settings.linking.allocated_at_random:
        why = "the raters are not firmly linked. If circuits were drawn by lot, say so in the settings"
    elif result.linking.clusters == 1 and np.abs(shifts).max() < 1e-9:
        why = "no station has two raters to compare"
    else:
        scores = Scores.of(select(ratings, result.settings).counted(), result.settings, ratings)
        return Fit(rater_effect=rater_effect(scores, result, shifts))
    message = f"Whether raters decided anyone's result cannot be shown, since {why}."
    return Fit(findings=[Finding(code="no_rater_effect", level="info", topic="adjustment", message=message)])


@cache
def _software() -> dict[str, str]:
    packages = ("osce-board", "numpy", "pandas", "scipy", "python-calamine")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}


def _counts(selected: Ratings, counted: Ratings) -> Counts:
    scores = selected.scores
    return Counts(
        candidates=len(counted.candidates),
        stations=len(counted.stations),
        raters=selected.rated_scores["rater"].nunique(),
        items=len(scores.loc[scores["item"] != "", ITEM].drop_duplicates()),
        scores=len(scores),
    )
