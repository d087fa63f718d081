"""From scores and grades to the standard, the pass mark and the decisions."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings
from osce.results.standard import (
    Candidate,
    DerivedMinimum,
    FirstStage,
    FormStandard,
    Point,
    Regression,
    Regressions,
    Standard,
    StationCut,
)
from osce.standard.checks.cross_checks import cross_checks
from osce.standard.cuts.domains import describe_domains, domain_cuts
from osce.standard.cuts.regression import Z_95
from osce.standard.cuts.stations import Errors, coinciding, cuts_of, station_cuts
from osce.standard.rule.decisions import decide, doubts, undecided
from osce.standard.rule.judge import Judge
from osce.standard.rule.minimum import expected_share
from osce.standard.rule.pass_mark import Reliability, judge_of, line_of
from osce.standard.rule.rounding import rounded_mark
from osce.standard.scoring.scores import Scores


@dataclass(frozen=True)
class Judgement:
    stations: list[Regression]
    regressions: Regressions | None
    standard: Standard | None
    _decide: Callable[[], list[Candidate]]
    judge: Judge | None = None

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Putting each decision into words takes longer than all the rest, and the models need none of it."""
        return self._decide()


def set_standard(scores: Scores, ratings: Ratings, settings: Settings) -> Judgement:
    stations, scale, seating = station_cuts(scores, ratings, settings), ratings.scale, scores.seating
    regressions = Regressions(scale=scale, stations=stations, total=_total_points(scores)) if scale else None
    cuts = cuts_of(stations)
    # A variant or a second stage with no cut holds up only those who took it.
    if not (np.bincount(seating.station_of, ~np.isnan(cuts)).astype(bool) | seating.second).all():
        return Judgement(stations, regressions, None, partial(undecided, scores, ratings.class_list))

    weights, of_domains = scores.label_weights(cuts), domain_cuts(scores, stations, scale, settings)
    cut, removal = float(np.nan_to_num(cuts) @ weights), settings.removal
    errors = Errors.of(stations, weights, removal.error if removal else 0)
    first = Reliability.of(scores, cuts, settings)
    standard = Standard(
        cut=cut,
        rmse=errors.rmse,
        se_with_raters=errors.with_raters,
        interval=None if errors.reach is None else (cut - errors.reach, cut + errors.reach),
        undecided=len(scores.candidates),
        stations=[StationCut(**station.model_dump(exclude={"points"})) for station in stations],
        weights=weights.tolist(),
        domains=list(describe_domains(scores, cuts, of_domains, settings.rule)),
        **vars(first.of_both_stages(scores)),
    )
    if (judge := judge_of(scores, cuts, of_domains, settings, standard.error)) is None:
        return Judgement(stations, regressions, standard, partial(undecided, scores, ratings.class_list))

    found = dict(standard) | _outcomes(judge, errors)
    found["cross_checks"] = list(cross_checks(judge, scale, settings.standard.angoff))
    found |= {
        "forms": list(_forms(judge)),
        "first_stage": _first_stage(judge, first),
        "minimum": _minimum(judge, settings),
    }
    reaches = Z_95 * np.array([station.se_with_raters or station.se or 0 for station in stations])

    def candidates() -> list[Candidate]:
        return decide(judge, doubts(judge, errors.reach, reaches, standard.sem), settings.reporting, ratings.class_list)

    return Judgement(stations, regressions, Standard.model_validate(found), candidates, judge)


def _outcomes(judge: Judge, errors: Errors) -> dict[str, Any]:
    outcomes = judge.outcomes()
    found = dict(outcomes) | {"undecided": len(judge.scores.candidates) - outcomes.passed - outcomes.failed}
    if errors.rmse is None or errors.reach is None:
        return found
    moves = {
        "lower": -Z_95 * errors.rmse,
        "upper": Z_95 * errors.rmse,
        "at_low": -errors.reach,
        "at_high": errors.reach,
    }
    return found | {name: judge.moved(by).outcomes() for name, by in moves.items()}


def _forms(judge: Judge) -> Iterator[FormStandard]:
    """The most taken first."""
    scores, seating = judge.scores, judge.scores.seating
    labels = np.where(seating.on_form & ~seating.second, seating.taken, -1)[~scores.never_came]
    forms = Counter(frozenset(row) - {-1} for row in labels.tolist())
    shared = frozenset.intersection(*forms) if forms else frozenset()
    for form, count in forms.most_common() if len(forms) > 1 else ():
        own = sorted(form)
        if not np.isnan(cut := float(np.average(judge.cuts[own], weights=scores.sizes[own]))):
            yield FormStandard(
                labels=[seating.labels[label] for label in own if label not in shared],
                candidates=count,
                cut=cut,
                pass_mark=rounded_mark(cut + judge.added_to_first_stage, judge.rule),
            )


def _first_stage(judge: Judge, reliability: Reliability) -> FirstStage | None:
    if judge.recall is None:
        return None
    cut, unruled = judge.first_standard, ~np.isin(np.arange(len(judge.recalled)), list(judge.scores.rulings.on_result))
    return FirstStage(
        cut=cut,
        pass_mark=rounded_mark(cut + judge.recall.to_pass, judge.rule),
        recall_below=rounded_mark(cut + judge.recall.to_clear, judge.rule),
        has_second=judge.scores.seating.second.any(),
        recalled=(judge.recalled & (unruled | ~judge.awaiting)).sum(),
        awaiting=(judge.awaiting & unruled).sum(),
        **vars(reliability),
    )


def _minimum(judge: Judge, settings: Settings) -> DerivedMinimum | None:
    if settings.rule.minimum_stations != "derived" or (line := line_of(judge, settings)) is None:
        return None
    expected = expected_share(line, judge) * judge.scores.seating.lengths.max()
    return DerivedMinimum(stations=np.max(judge.minimum), expected=expected, line=line)


def _total_points(scores: Scores) -> list[Point]:
    first, graded = scores.first_stage, scores.ratings.dropna(subset="grade")
    grades = np.where(
        scores.seating.marked_in(graded), scores.seating.means(graded, graded["grade"].to_numpy()), np.nan
    )
    return coinciding(
        pd.DataFrame({"grade": first.weighted(grades), "percent": first.exam})[first.is_complete].dropna()
    )
