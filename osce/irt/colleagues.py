"""How a rater would mark all the candidates, set against how colleagues would mark the same ones.

Colleagues are the other raters of the same item in the same linked group. Against anyone else the
difference would come from the priors.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osce.irt.curves import category_probabilities
from osce.irt.grouping import Floats, Indices, group_sums
from osce.irt.posterior import Draws
from osce.irt.posts import Direct, Posts, direct_gaps

# The candidates are represented by this many evenly spaced quantiles of their ability.
_QUANTILES = 32
_Z_95, _Z_99 = 1.96, 2.576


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
    def of(cls, posts: Posts, draws: Draws) -> "Marking":
        design = posts.design
        cohorts = [_cohort(draws.ability[posts.candidate_group == g]) for g in range(posts.group.max() + 1)]
        level, spread, rise = np.empty((3, *draws.location.shape))
        for pair, group in enumerate(posts.group[posts.of_pair]):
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
    """A row for each rater, post or pair, which is NaN where there is no colleague."""

    own: Floats
    gap: Floats
    """Draws of their own value less their colleagues'."""
    from_median: Floats
    corroborated: NDArray[np.bool_] | bool = True

    @cached_property
    def size(self) -> Floats:
        return np.asarray(self.gap.mean(axis=1))

    @property
    def theirs(self) -> Floats:
        return self.own - self.size

    @cached_property
    def firm_size(self) -> Floats:
        """As much of the gap as holds against the median rater too, or one severe rater makes the rest lenient."""
        return np.asarray(np.clip(self.from_median, np.minimum(self.size, 0), np.maximum(self.size, 0)))

    @cached_property
    def credible(self) -> NDArray[np.bool_]:
        """At 99%, since many people are looked at and each flag is about one of them."""
        return np.asarray((np.abs(self.size) > _Z_99 * self.error) & self.corroborated)

    @cached_property
    def error(self) -> Floats:
        return np.asarray(self.gap.std(axis=1))

    def widened(self, by: Floats) -> "Contrast":
        centre = self.size[:, None]
        return replace(self, gap=centre + by[:, None] * (self.gap - centre))

    def checked(self, direct: Direct) -> "Contrast":
        """No surer than the marks alone allow: the model may lean on its priors, and takes marks as independent."""
        corroborated = np.sign(self.size) * direct.gap > _Z_95 * direct.error
        return replace(self.widened(np.maximum(1, direct.error / self.error)), corroborated=corroborated)


class Colleagues:
    """In percentage points of the marks available, except for `log_consistency`. By rater, unless named otherwise."""

    def __init__(self, posts: Posts, draws: Draws, marking: Marking) -> None:
        design, (direct_posts, direct_raters) = posts.design, direct_gaps(posts)
        maxima, ones = design.pair_maxima, np.ones(len(design.pair_item))
        level, spread, rise = (_by_pair(posts, 100 * values / maxima[:, None]) for values in vars(marking).values())
        at_post, overall = _pooled(level, maxima, posts.of_pair), _pooled(level, maxima, design.pair_rater)
        self.thinly_linked = direct_raters.thinly_linked
        self.post_level, self.level = at_post.checked(direct_posts), overall.checked(direct_raters)

        widening = self.level.error / overall.error
        self.spread, self.rise = (
            _pooled(pairs, maxima, design.pair_rater).widened(widening) for pairs in (spread, rise)
        )
        consistency = _by_pair(posts, draws.log_consistency[design.pair_rater])
        self.log_consistency = _pooled(consistency, ones, design.pair_rater).widened(widening)

        # The further doubt about a post is shared by its items, and so cancels between them.
        doubt = (self.post_level.error**2 - at_post.error**2)[posts.of_pair]
        self.pair_level = level.widened(np.sqrt(1 + doubt / np.maximum(level.error**2, 1e-12)))
        habit, from_median = at_post.gap[posts.of_pair], at_post.from_median[posts.of_pair]
        self.pair_beyond_habit = Contrast(level.own, level.gap - habit, level.from_median - from_median)


def _by_pair(posts: Posts, values: Floats) -> Contrast:
    peers = posts.pair_peers
    others = (np.bincount(peers)[peers] - 1)[:, None]
    theirs = (group_sums(values, peers)[peers] - values) / np.where(others > 0, others, np.nan)
    own = values.mean(axis=1)
    # The median of two is only half-way to the other, who is then the only yardstick.
    median = np.where(others[:, 0] > 1, pd.Series(own).groupby(peers).transform("median"), theirs.mean(axis=1))
    return Contrast(own, values - theirs, own - median)


def _pooled(pairs: Contrast, weights: Floats, owner: Indices) -> Contrast:
    """The weighted mean over each owner's pairs that have a colleague."""
    weights = np.where(np.isnan(pairs.size), 0, weights)[:, None]
    total = group_sums(weights, owner)

    def mean(by_pair: Floats) -> Floats:
        return group_sums(weights * np.nan_to_num(by_pair), owner) / np.where(total > 0, total, np.nan)

    own, from_median = mean(np.column_stack([pairs.own, pairs.from_median])).T
    return Contrast(own, mean(pairs.gap), from_median)
