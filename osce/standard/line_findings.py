"""Findings about stations: the signs of a doubtful line that Hejri et al. read from their Figure 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from osce.exam.grouping import Floats
from osce.exam.ratings import GradeScale
from osce.exam.words import counted
from osce.findings.finding import Finding
from osce.results.standard import Regressions
from osce.standard.regression import Line, least_squares

LOW_R2 = 0.5
STEEP_RISE = 80
"""Points from the worst grade to the best: Hejri's limit of 20 a grade, on five grades."""
FEW_SHARE = 0.05
NOTABLE_SHIFT = 5
PERFECT_R2 = 0.95
FEWEST_RATINGS = 10
FEWEST_TO_SHOW_BANDS = 30


@dataclass(frozen=True)
class _Station:
    name: str
    grades: Floats
    scores: Floats
    line: Line
    scale: GradeScale

    @property
    def residuals(self) -> Floats:
        return self.scores - self.line.intercept - self.line.slope * self.grades

    def finding(self, code: str, size: float, message: str, advice: str) -> Finding:
        message = f"At {self.name}, {message}"
        return Finding(
            code=code, level="warning", topic="station", subject=self.name, message=message, size=size, advice=advice
        )


def station_findings(regressions: Regressions | None) -> Iterator[Finding]:
    if regressions is None:
        return
    for found in regressions.stations:
        points = np.array([(point.grade, point.score) for point in found.points]).reshape(-1, 2)
        grades, scores = np.repeat(points, [point.count for point in found.points], axis=0).T
        if (
            found.cut is not None
            and found.source == "regression"
            and found.n >= FEWEST_RATINGS
            and (line := least_squares(grades, scores))
        ):
            station = _Station(found.station, grades, scores, line, regressions.scale)
            yield from filter(None, (check(station) for check in (_low_r2, _steep, _few_points, _too_perfect)))


def _low_r2(station: _Station) -> Finding | None:
    if station.line.r2 is None or station.line.r2 >= LOW_R2:
        return None
    scatter = float(station.residuals.std())
    return station.finding(
        "station_low_r2",
        scatter,
        f"the checklist and the global grade agree poorly: R² is {station.line.r2:.2f}, where {LOW_R2} or more is "
        f"wanted. Candidates with one grade typically score {scatter:.0f} points above or below the line.",
        "Ask the raters what they valued that the checklist misses, and whether they read the grades alike.",
    )


def _steep(station: _Station) -> Finding | None:
    slope, limit = station.line.slope, STEEP_RISE / (station.scale.grades[-1].value - station.scale.grades[0].value)
    if slope < limit:
        return None
    return station.finding(
        "station_steep",
        slope / 2,
        f"the line is steep: {slope:.1f} points for each grade, where under {limit:.3g} is usual. "
        f"Half a grade's difference in what borderline means would move the cut by {slope / 2:.0f} points.",
        "Check whether the marks are all or nothing, or whether the raters used only the middle grades.",
    )


def _few_points(station: _Station) -> Finding | None:
    """A few points carry a line if they are most of the spread in grades, or if the cut moves without them."""
    line, borderline = station.line, station.scale.borderline
    few = max(1, round(FEW_SHARE * line.n))
    distance = station.grades - line.mean_grade
    outermost = np.argsort(distance**2)
    pull = np.argsort(station.residuals * (1 / line.n + distance * (borderline - line.mean_grade) / line.grade_squares))
    inner, *trimmed = (
        least_squares(station.grades[rest], station.scores[rest])
        for rest in (outermost[:-few], pull[few:], pull[:-few])
    )
    shifts = {abs(other.at(borderline) - line.at(borderline)): other for other in (*trimmed, inner) if other}
    shift, reach = max(shifts, default=0), (distance[outermost[-few:]] ** 2).sum() / line.grade_squares
    if inner is None:
        shift, evidence = abs(line.mean_score - line.at(borderline)), "the rest share one grade, and give no cut"
    # The error is that of the line without them: a wild point would hide behind the error that it causes.
    elif shift >= max(NOTABLE_SHIFT, 2.5 * (shifts[shift].standard_error(borderline) or 0)):
        evidence = f"without them the cut moves by {shift:.1f} points"
    elif reach > 0.5:
        shift = abs(inner.at(borderline) - line.at(borderline))
        evidence = f"they make up {reach:.0%} of the spread in grades, and move the cut by {shift:.1f} points"
    else:
        return None
    return station.finding(
        "station_few_points",
        shift,
        f"the line rests on {few} of {counted(line.n, 'rating')}: {evidence}.",
        "Check those ratings for slips. If they are right, ask whether the station suited this cohort.",
    )


def _too_perfect(station: _Station) -> Finding | None:
    """Grades that are bands of the total never overlap, though their R² need be only about 0.9."""
    by_grade = [station.scores[station.grades == grade] for grade in np.unique(station.grades)]
    banded = all(lower.max() < higher.min() for lower, higher in pairwise(by_grade))
    r2 = station.line.r2 or 0
    if station.line.n < FEWEST_TO_SHOW_BANDS or not (r2 >= PERFECT_R2 or (banded and len(by_grade) > 2)):
        return None
    overlap = ", and no one has a better grade than a candidate with more marks" if banded else ""
    scatter = float(station.residuals.std())
    return station.finding(
        "station_too_perfect",
        scatter,
        f"the global grade was probably worked out from the marks: R² is {r2:.2f}{overlap}. "
        f"Scores typically lie only {scatter:.1f} points from the line.",
        "Ask how the grade was given. If it came from the total, the cut only repeats that rule.",
    )
