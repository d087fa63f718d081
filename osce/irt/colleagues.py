"""How a rater would mark all the candidates, set against how colleagues would mark the same ones.

Colleagues are the other raters of the same item in the same linked group. Against anyone else the
difference would come from the priors.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osce.irt.curves import category_probabilities
from osce.irt.design import Design
from osce.irt.grouping import Floats, group_sums
from osce.irt.posterior import Draws

# The candidates are represented by this many evenly spaced quantiles of their ability.
_QUANTILES = 32
_Z_99 = 2.576


@dataclass(frozen=True)
class Marking:
    """In marks, pairs by draws."""

    level: Floats
    """The mean mark."""
    spread: Floats
    """The standard deviation of the marks."""
    rise: Floats
    """The mean mark of the ablest quarter of the candidates, less that of the least able."""

    @classmethod
    def of(cls, design: Design, draws: Draws) -> "Marking":
        cohorts = [_cohort(draws.ability[design.candidate_group == g]) for g in range(design.candidate_group.max() + 1)]
        level, spread, rise = np.empty((3, *draws.location.shape))
        for pair, group in enumerate(design.pair_group):
            marks, quarter = design.marks(pair), max(1, len(cohorts[group]) // 4)
            chances = category_probabilities(cohorts[group], *draws.curve(design, pair))
            expected = np.tensordot(marks, chances, 1)
            level[pair] = expected.mean(axis=0)
            spread[pair] = np.sqrt(np.maximum(marks**2 @ chances.mean(axis=1) - level[pair] ** 2, 0))
            rise[pair] = expected[-quarter:].mean(axis=0) - expected[:quarter].mean(axis=0)
        return cls(level, spread, rise)


def _cohort(ability: Floats) -> Floats:
    if len(ability) <= _QUANTILES:
        return np.sort(ability, axis=0)
    return np.asarray(np.quantile(ability, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, axis=0))


@dataclass(frozen=True)
class Contrast:
    """A row for each rater or pair, which is NaN where there is no colleague."""

    own: Floats
    gap: Floats
    """Draws of their own value less their colleagues'."""
    from_median: Floats

    @property
    def size(self) -> Floats:
        return np.asarray(self.gap.mean(axis=1))

    @property
    def theirs(self) -> Floats:
        return self.own - self.size

    @property
    def firm_size(self) -> Floats:
        """As much of the gap as holds against the median rater too, or one severe rater makes the rest lenient."""
        return np.asarray(np.clip(self.from_median, np.minimum(self.size, 0), np.maximum(self.size, 0)))

    @property
    def credible(self) -> NDArray[np.bool_]:
        """At 99%, since many people are looked at and each flag is about one of them."""
        return np.asarray(np.abs(self.size) > _Z_99 * self.gap.std(axis=1))


@dataclass(frozen=True)
class Colleagues:
    """In percentage points of the marks available, except for `log_consistency`."""

    pair_level: Contrast
    level: Contrast
    spread: Contrast
    rise: Contrast
    log_consistency: Contrast

    @classmethod
    def of(cls, design: Design, draws: Draws, marking: Marking, design_effect: float | None) -> "Colleagues":
        """A rater's draws are widened by the design effect, or one good circuit would make its rater look lenient."""
        widening, maxima = np.sqrt(max(1, design_effect or 1)), design.pair_maxima[:, None]
        consistency = draws.log_consistency[design.pair_rater]
        level, spread, rise = (_by_rater(design, 100 * values, maxima, widening) for values in vars(marking).values())
        return cls(
            pair_level=_by_pair(design, 100 * marking.level / maxima),
            level=level,
            spread=spread,
            rise=rise,
            log_consistency=_by_rater(design, consistency, np.ones_like(maxima), widening),
        )


def _by_pair(design: Design, values: Floats) -> Contrast:
    peers = design.pair_peers
    others = (np.bincount(peers)[peers] - 1)[:, None]
    theirs = (group_sums(values, peers)[peers] - values) / np.where(others > 0, others, np.nan)
    own = values.mean(axis=1)
    # The median of two is only half-way to the other, who is then the only yardstick.
    median = np.where(others[:, 0] > 1, pd.Series(own).groupby(peers).transform("median"), theirs.mean(axis=1))
    return Contrast(own, values - theirs, own - median)


def _by_rater(design: Design, values: Floats, available: Floats, widening: float) -> Contrast:
    pairs = _by_pair(design, values)
    compared = ~np.isnan(pairs.gap[:, :1])
    total = group_sums(available * compared, design.pair_rater)

    def pooled(by_pair: Floats) -> Floats:
        return group_sums(np.where(compared, by_pair, 0), design.pair_rater) / np.where(total > 0, total, np.nan)

    gap, (own, from_median) = pooled(pairs.gap), pooled(np.column_stack([pairs.own, pairs.from_median])).T
    centre = gap.mean(axis=1, keepdims=True)
    return Contrast(own, centre + widening * (gap - centre), from_median)
