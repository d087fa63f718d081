"""One station's line of checklist percentage on global grade."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from osce.exam.grouping import Floats

Z_95 = 1.96
_FLAT = 1e-9


@dataclass(frozen=True)
class Line:
    n: int
    mean_grade: float
    mean_score: float
    grade_squares: float
    """Sums of squared deviations, from which everything else follows."""
    score_squares: float
    residual_squares: float
    slope: float

    @property
    def intercept(self) -> float:
        return self.at(0)

    @property
    def rises(self) -> bool:
        return self.slope > _FLAT

    @property
    def r2(self) -> float | None:
        return 1 - self.residual_squares / self.score_squares if self.score_squares > _FLAT else None

    @property
    def r2_adjusted(self) -> float | None:
        return None if self.r2 is None or self.n < 3 else 1 - (1 - self.r2) * (self.n - 1) / (self.n - 2)

    def at(self, grade: float) -> float:
        return self.mean_score + self.slope * (grade - self.mean_grade)

    def standard_error(self, grade: float) -> float | None:
        """Of the fitted mean at a grade: at the borderline grade, the error of the cut."""
        if self.n < 3:
            return None
        variance = self.residual_squares / (self.n - 2)
        return math.sqrt(variance * (1 / self.n + (grade - self.mean_grade) ** 2 / self.grade_squares))


def least_squares(grades: Floats, scores: Floats) -> Line | None:
    """None where there are not two different grades to draw a line through."""
    if len(grades) == 0 or np.ptp(grades) == 0:
        return None
    x, y = grades - grades.mean(), scores - scores.mean()
    slope = float(x @ y / (x @ x))
    residuals = y - slope * x
    squares = (float(values @ values) for values in (x, y, residuals))
    return Line(len(x), float(grades.mean()), float(scores.mean()), *squares, slope=slope)  # type: ignore[misc]


def polynomial_r2(grades: Floats, scores: Floats, degree: int) -> float | None:
    """Set against the line's R², this shows whether the scores bend away from it."""
    if len(np.unique(grades)) <= degree or scores.var() <= _FLAT:
        return None
    curve = np.polynomial.Polynomial.fit(grades, scores, degree)
    return float(1 - np.var(scores - curve(grades)) / scores.var())


def jackknife_variance(grades: Floats, scores: Floats, raters: NDArray[np.integer], borderline: float) -> float | None:
    """The variance of a cut, by leaving out each rater in turn. A rater's ratings are not independent."""
    lines = [least_squares(grades[raters != rater], scores[raters != rater]) for rater in np.unique(raters)]
    cuts = [line.at(borderline) for line in lines if line]
    if len(cuts) < max(2, len(lines)):
        return None
    return (len(cuts) - 1) * float(np.var(cuts))
