"""How a score is compared with a mark: the rule's rounding, and ties."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from osce.exam.choices.regulations import Rule
from osce.exam.grouping import Floats

# Far above floating-point error, and far below any difference that marks can make.
TIE = 1e-9


def reaches(scores: ArrayLike, mark: ArrayLike) -> NDArray[np.bool_]:
    """A score equal to the mark reaches it, whatever floating point makes of the two."""
    return np.asarray(np.asarray(scores) >= np.asarray(mark) - TIE)


def margin(score: float, mark: float) -> float:
    return 0.0 if abs(score - mark) <= TIE else score - mark


def reaches_cut(scores: ArrayLike, cuts: ArrayLike, rule: Rule) -> NDArray[np.bool_]:
    """Whether each station score passes its station."""
    if rule.round_stations:
        return reaches(rounded_score(scores, rule), rounded_mark(cuts, rule))
    return reaches(scores, cuts)


def rounded_score(scores: ArrayLike, rule: Rule) -> Floats:
    return rounded(scores, None if rule.rounded == "pass_mark" else rule.decimal_places)


def rounded_mark(marks: ArrayLike, rule: Rule) -> Floats:
    return rounded(marks, None if rule.rounded == "scores" else rule.decimal_places)


def rounded(values: ArrayLike, places: int | None) -> Floats:
    """Halves go away from zero, as regulations and spreadsheets have it, even where floating point falls just short."""
    values = np.asarray(values, dtype=float)
    if places is None:
        return values
    return np.asarray(np.sign(values) * np.floor((np.abs(values) + TIE) * 10**places + 0.5) / 10**places)
