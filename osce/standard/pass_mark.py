"""From scores and grades to the standard, the pass mark and the decisions."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.exam.changes import BorrowCuts
from osce.exam.ratings import GradeScale
from osce.exam.settings import Settings
from osce.results.standard import Candidate, Point, Regression, Regressions, Standard, StationCut
from osce.standard.additions import total_added
from osce.standard.cross_checks import cross_checks
from osce.standard.cuts import Z_95, Errors, coinciding, station_cuts
from osce.standard.decisions import decide, doubts, undecided
from osce.standard.judge import Judge
from osce.standard.reliability import cronbach_alpha, standard_error_of_measurement
from osce.standard.scores import Scores


@dataclass(frozen=True)
class Judgement:
    stations: list[Regression]
    regressions: Regressions | None
    standard: Standard | None
    candidates: list[Candidate]


def set_standard(scores: Scores, scale: GradeScale | None, settings: Settings) -> Judgement:
    stations = station_cuts(scores, scale, settings)
    regressions = Regressions(scale=scale, stations=stations, total=_total_points(scores)) if scale else None
    if any(station.cut is None for station in stations):
        return Judgement(stations, regressions, None, undecided(scores))

    cuts, errors = np.array([station.cut for station in stations]), Errors.of(stations, scores.weights)
    cut, sem = float(cuts @ scores.weights), sem_of(scores, settings)
    standard = Standard(
        cut=cut,
        rmse=errors.rmse,
        se_with_raters=errors.with_raters,
        interval=None if errors.reach is None else (cut - errors.reach, cut + errors.reach),
        undecided=len(scores.candidates),
        alpha=cronbach_alpha(scores.complete * scores.weights),
        sem=sem,
        stations=[StationCut(**station.model_dump(exclude={"points"})) for station in stations],
        weights=scores.weights.tolist(),
    )
    if (added := total_added(settings, sem, standard.error)) is None:
        return Judgement(stations, regressions, standard, undecided(scores))

    judge = Judge(scores, cuts, added, settings.rule)
    outcomes = judge.outcomes()
    found = dict(standard) | dict(outcomes) | {"undecided": len(scores.candidates) - outcomes.passed - outcomes.failed}
    found["cross_checks"] = list(cross_checks(judge, scale, settings.standard.angoff))
    if errors.rmse is not None and errors.reach is not None:
        moves = {
            "lower": -Z_95 * errors.rmse,
            "upper": Z_95 * errors.rmse,
            "at_low": -errors.reach,
            "at_high": errors.reach,
        }
        found |= {name: judge.moved(by).outcomes() for name, by in moves.items()}
    reaches = Z_95 * np.array([station.se_with_raters or station.se or 0 for station in stations])
    candidates = decide(judge, doubts(judge, errors.reach, reaches, sem))
    return Judgement(stations, regressions, Standard.model_validate(found), candidates)


def sem_of(scores: Scores, settings: Settings) -> float | None:
    """A resit is too small and too narrow to have one of its own. An SEM goes as one over the root of the length."""
    for change in reversed(settings.changes):
        if isinstance(change, BorrowCuts) and change.sem is not None:
            return change.sem * math.sqrt(len(change.cuts) / len(scores.stations))
    return standard_error_of_measurement(scores.complete * scores.weights)


def _total_points(scores: Scores) -> list[Point]:
    grades = scores.ratings.groupby(["candidate", "station"], observed=False)["grade"].mean().unstack()
    mean_grade = (grades.to_numpy() * scores.weights).sum(axis=1)
    return coinciding(pd.DataFrame({"grade": mean_grade, "percent": scores.exam}).dropna())
