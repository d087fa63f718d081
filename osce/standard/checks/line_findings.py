"""Looks for the signs of a doubtful line that Hejri et al. read from their Figure 1."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from osce.exam.grouping import Floats
from osce.exam.ratings import GradeScale
from osce.findings import about_stations
from osce.findings.about_stations import FEW_SHARE, LOW_R2, NOTABLE_SHIFT, PERFECT_R2, STEEP_RISE
from osce.findings.finding import Finding
from osce.results.standard import Regressions
from osce.standard.cuts.regression import Line, least_squares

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
            station = _Station(found.label, grades, scores, line, regressions.scale)
            yield from filter(None, (check(station) for check in (_low_r2, _steep, _few_points, _too_perfect)))


def _low_r2(station: _Station) -> Finding | None:
    if station.line.r2 is None or station.line.r2 >= LOW_R2:
        return None
    return about_stations.station_low_r2(station.name, station.line.r2, station.residuals.std())


def _steep(station: _Station) -> Finding | None:
    slope, limit = station.line.slope, STEEP_RISE / (station.scale.grades[-1].value - station.scale.grades[0].value)
    return None if slope < limit else about_stations.station_steep(station.name, slope, limit)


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
    found = partial(about_stations.station_few_points, station.name, few, line.n, reach=reach)
    if inner is None:
        return found("one_grade", abs(line.mean_score - line.at(borderline)))
    # The error is that of the line without them: a wild point would hide behind the error that it causes.
    if shift >= max(NOTABLE_SHIFT, 2.5 * (shifts[shift].standard_error(borderline) or 0)):
        return found("pull", shift)
    return found("reach", abs(inner.at(borderline) - line.at(borderline))) if reach > 0.5 else None


def _too_perfect(station: _Station) -> Finding | None:
    """Grades that are bands of the total never overlap, though their R² need be only about 0.9."""
    by_grade = [station.scores[station.grades == grade] for grade in np.unique(station.grades)]
    banded = all(lower.max() < higher.min() for lower, higher in pairwise(by_grade))
    r2 = station.line.r2 or 0
    if station.line.n < FEWEST_TO_SHOW_BANDS or not (r2 >= PERFECT_R2 or (banded and len(by_grade) > 2)):
        return None
    return about_stations.station_too_perfect(station.name, r2, banded, station.residuals.std())
