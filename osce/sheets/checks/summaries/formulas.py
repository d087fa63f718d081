"""Whether one column of numbers can be worked out from others: as their sum, mean, percentage or weighted sum."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from osce.exam.grouping import Floats, Truths

_ROWS_TO_SEARCH = 120
_LONGEST_RUN = 40
_SPARE_ROWS = 4
"""Free weights can fit anything, unless there are this many more rows than weights."""


@dataclass(frozen=True)
class Formula:
    weights: Floats
    """One for each part, and 0 for those that it leaves out."""
    slack: float
    """How far rounding may have moved the column from the formula's value."""

    @property
    def parts(self) -> Truths:
        return np.asarray(self.weights != 0)

    @property
    def is_even(self) -> bool:
        """Whether the parts that it has all count alike."""
        return bool(np.ptp(self.weights[self.parts]) < 1e-6)

    @property
    def is_sum(self) -> bool:
        return bool(np.allclose(self.weights[self.parts], 1))

    def of(self, parts: Floats) -> Floats:
        """A blank adds nothing, as in a spreadsheet."""
        return np.asarray(np.nan_to_num(parts) @ self.weights)

    def fits(self, column: Floats, parts: Floats) -> Truths:
        return np.asarray(np.abs(column - self.of(parts)) <= self.slack)


def find_formula(column: Floats, parts: Floats, maxima: Floats, freely: bool) -> tuple[Formula | None, float]:
    """The formula that fits the most rows, and the share that it fits. `parts` is rows by columns.

    Unless it searches `freely`, it tries only plain sums, which two items are least likely to fit by chance.
    """
    usable = np.flatnonzero(np.isfinite(column) & ~np.isnan(parts).all(axis=1))
    if not len(usable) or not parts.shape[1]:
        return None, 0
    rows = usable[np.linspace(0, len(usable) - 1, min(len(usable), _ROWS_TO_SEARCH)).astype(int)]
    column, parts = column[rows], np.nan_to_num(parts[rows])
    best, most = None, 0
    for formula in _candidates(column, parts, maxima, freely):
        fitted = int(formula.fits(column, parts).sum())
        # A rarer formula must do clearly better, or a slip in a total could pass for another way of adding up.
        if fitted > most and (2 * most <= len(rows) or fitted >= most + 3):
            best, most = formula, fitted
        if most == len(rows):
            break
    return best, most / len(rows)


def _candidates(column: Floats, parts: Floats, maxima: Floats, freely: bool) -> Iterator[Formula]:
    """The likeliest first."""
    count, rounding = parts.shape[1], _rounding(column)
    every = np.ones(count)
    yield Formula(every, 0.005)
    if freely:
        whole = maxima.sum() or np.nan
        for scale in (1 / count, 100 / whole, 1 / whole, *_common_ratio(column, parts.sum(axis=1))):
            if np.isfinite(scale) and scale > 0:
                yield Formula(every * scale, rounding)
    yield from _runs(column, parts, maxima, rounding if freely else None)
    if freely and len(column) >= count + _SPARE_ROWS and count > 1:
        yield from _weighted(column, parts, rounding)


def _rounding(column: Floats) -> float:
    """Half a unit of its last decimal place. Small whole numbers are taken as exact."""
    places = next((places for places in range(3) if np.allclose(column, column.round(places), rtol=0, atol=1e-9)), 3)
    return 0.005 if places == 0 and column.max() < 20 else 0.505 * 10.0**-places


def _common_ratio(column: Floats, sums: Floats) -> Iterator[float]:
    given = sums > 0
    if len(np.unique(sums[given])) >= 3:
        ratios = column[given] / sums[given]
        near = given & (np.abs(column - np.median(ratios) * sums) <= 0.05 * column.max())
        if near.any() and (ratio := column[near] @ sums[near] / (sums[near] @ sums[near])) > 0:
            # A percentage is 100 over a whole number of marks.
            yield from (100 / max(1, round(100 / ratio)), float(ratio))


def _runs(column: Floats, parts: Floats, maxima: Floats, rounding: float | None) -> Iterator[Formula]:
    """Over parts that stand together, as a section's do. Only runs with about the right average are tried."""
    count = parts.shape[1]
    starts, lengths = (each.ravel() for each in np.mgrid[:count, min(count, _LONGEST_RUN) : 0 : -1])
    starts, stops = (each[starts + lengths <= count] for each in (starts, starts + lengths))
    means, tops = (np.concatenate([[0], np.cumsum(each)]) for each in (parts.mean(axis=0), np.nan_to_num(maxima)))
    scales = [np.ones(len(starts))]
    if rounding is not None:
        with np.errstate(divide="ignore"):
            scales += [1 / (stops - starts), 100 / (tops[stops] - tops[starts])]
    sums = np.column_stack([np.zeros(len(parts)), parts.cumsum(axis=1)])
    for n, scale in enumerate(scales):
        with np.errstate(invalid="ignore"):
            near = np.flatnonzero(np.abs((means[stops] - means[starts]) * scale - column.mean()) <= column.mean() / 4)
        if len(near):
            slack = rounding if n and rounding else 0.005
            fitted = np.abs((sums[:, stops[near]] - sums[:, starts[near]]) * scale[near] - column[:, None]) <= slack
            at = near[fitted.sum(axis=0).argmax()]
            yield Formula(
                np.where((np.arange(count) >= starts[at]) & (np.arange(count) < stops[at]), scale[at], 0), slack
            )


def _weighted(column: Floats, parts: Floats, rounding: float) -> Iterator[Formula]:
    """By least squares, again without the few worst rows, and with the weights rounded as people choose them."""
    rows = np.arange(len(column))
    for _ in range(1 + min(3, (len(column) - parts.shape[1] - _SPARE_ROWS) // 2)):
        weights = np.linalg.lstsq(parts[rows], column[rows])[0]
        errors = np.abs(parts[rows] @ weights - column[rows])
        if errors.max() <= 2 * rounding:
            break
        rows = np.delete(rows, errors.argsort()[-max(1, len(rows) // 30) :])
    else:
        return
    is_a_part = weights > weights.max() / 50
    if (weights < -weights.max() / 50).any() or not is_a_part.any():
        return
    sums = parts[:, is_a_part].sum(axis=1)
    yield from (Formula(is_a_part * ratio, rounding) for ratio in (1.0, *_common_ratio(column, sums)))
    for step in (1, 0.5, 0.25, 0.1, 0.05, 0.01, 0.0001):
        if (rounded := (np.round(weights / step) * step).round(4) * is_a_part).any():
            yield Formula(rounded, rounding)
