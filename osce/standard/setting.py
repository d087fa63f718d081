"""From scores and grades to each station's cut, the standard and the decisions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.ratings import GradeScale
from osce.results.standard import Candidate, Point, Regression, Regressions, Standard, StationCut
from osce.settings import Rule
from osce.standard.decisions import Judge, reaches, undecided
from osce.standard.regression import combined_error, jackknife_variance, least_squares, polynomial_r2
from osce.standard.reliability import cronbach_alpha, standard_error_of_measurement
from osce.standard.scores import Scores

Z_95 = 1.96


@dataclass(frozen=True)
class Setting:
    regressions: Regressions | None
    standard: Standard | None
    candidates: list[Candidate]


def set_standard(scores: Scores, scale: GradeScale | None, rule: Rule) -> Setting:
    if scale is None:
        return Setting(None, None, undecided(scores))
    points = {str(name): rows for name, rows in scores.ratings.dropna().groupby("station", observed=False)}
    stations = [_regress(name, rows, scores.stations[name], scale.borderline) for name, rows in points.items()]
    regressions = Regressions(scale=scale, stations=stations, total=_total_points(scores))
    if any(station.cut is None for station in stations):
        return Setting(regressions, None, undecided(scores))

    cuts = np.array([station.cut for station in stations])
    cut, sem = float(cuts @ scores.weights), standard_error_of_measurement(scores.complete_parts)
    rmse = combined_error([None if station.se is None else station.se**2 for station in stations], scores.weights)
    pass_mark = _pass_mark(cut, sem, rule)
    judge = Judge(scores, cuts, rule)
    outcomes = None if pass_mark is None else judge.outcomes(pass_mark)
    lower, upper = (
        None if pass_mark is None or rmse is None else judge.outcomes(pass_mark + z * rmse) for z in (-Z_95, Z_95)
    )
    passed, failed = (outcomes.passed, outcomes.failed) if outcomes else (0, 0)
    standard = Standard(
        cut=cut,
        rmse=rmse,
        se_with_raters=combined_error([_rater_variance(rows, scale) for rows in points.values()], scores.weights),
        pass_mark=pass_mark,
        pass_rate=outcomes.pass_rate if outcomes else None,
        passed=passed,
        failed=failed,
        undecided=len(scores.stations) - passed - failed,
        lower=lower,
        upper=upper,
        alpha=cronbach_alpha(scores.complete_parts),
        sem=sem,
        stations=[StationCut(**station.model_dump(exclude={"points"})) for station in stations],
    )
    return Setting(regressions, standard, undecided(scores) if pass_mark is None else judge.decide(pass_mark))


def _pass_mark(cut: float, sem: float | None, rule: Rule) -> float | None:
    if not rule.sem_added:
        return cut
    return None if sem is None else cut + rule.sem_added * sem


def _regress(station: str, points: pd.DataFrame, station_scores: pd.Series, borderline: float) -> Regression:
    grades, percents = points["grade"].to_numpy(), points["percent"].to_numpy()
    line = least_squares(grades, percents)
    cut = line.at(borderline) if line and line.rises else None
    return Regression(
        station=station,
        n=len(points),
        intercept=line.intercept if line else None,
        slope=line.slope if line else None,
        mean=percents.mean() if len(points) else None,
        sd=percents.std(ddof=1) if len(points) > 1 else None,
        r2=line.r2 if line else None,
        r2_adjusted=line.r2_adjusted if line else None,
        r2_quadratic=polynomial_r2(grades, percents, 2),
        r2_cubic=polynomial_r2(grades, percents, 3),
        cut=cut,
        se=line.standard_error(borderline) if line and line.rises else None,
        failures=None if cut is None else int((~reaches(station_scores.dropna().to_numpy(), cut)).sum()),
        points=_coinciding(points),
    )


def _rater_variance(points: pd.DataFrame, scale: GradeScale) -> float | None:
    raters = points["rater"].cat.codes.to_numpy()
    return jackknife_variance(points["grade"].to_numpy(), points["percent"].to_numpy(), raters, scale.borderline)


def _total_points(scores: Scores) -> list[Point]:
    grades = scores.ratings.groupby(["candidate", "station"], observed=False)["grade"].mean().unstack()
    mean_grade = (grades.to_numpy() * scores.weights).sum(axis=1)
    return _coinciding(pd.DataFrame({"grade": mean_grade, "percent": scores.exam}).dropna())


def _coinciding(points: pd.DataFrame) -> list[Point]:
    distinct, counts = np.unique(points[["grade", "percent"]].to_numpy().round(9), axis=0, return_counts=True)
    return [Point(grade=grade, score=score, count=n) for (grade, score), n in zip(distinct, counts, strict=True)]
