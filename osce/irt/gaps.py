"""Severity in marks: what a rater gives, less what colleagues would give the same candidates.

Colleagues are the other raters of the same item in the same linked group. Against anyone else the
difference would come from the priors.
"""

from dataclasses import dataclass

import numpy as np

from osce.irt.curves import category_probabilities
from osce.irt.design import Design
from osce.irt.grouping import Floats, group_sums
from osce.irt.posterior import Draws

# The candidates are represented by this many evenly spaced quantiles of their ability.
_QUANTILES = 30


@dataclass(frozen=True)
class Gaps:
    """Draws in percentage points. NaN where there is no colleague."""

    pairs: Floats
    raters: Floats


def gaps(design: Design, draws: Draws) -> Gaps:
    expected = _expected_marks(design, draws)
    peers = np.unique(np.column_stack([design.pair_item, design.pair_group]), axis=0, return_inverse=True)[1]
    colleagues = (np.bincount(peers)[peers] - 1)[:, None]
    compared = colleagues > 0
    gap = compared * (expected - (group_sums(expected, peers)[peers] - expected) / np.maximum(colleagues, 1))
    available = compared * np.array([design.scales[scale][-1] for scale in design.item_scale])[design.pair_item, None]
    with np.errstate(invalid="ignore"):
        by_rater = group_sums(gap, design.pair_rater) / group_sums(available, design.pair_rater)
        return Gaps(pairs=100 * gap / available, raters=100 * by_rater)


def _expected_marks(design: Design, draws: Draws) -> Floats:
    """The mean mark that each pair would give if it saw every candidate of its group."""
    cohorts = [_cohort(draws.ability[design.candidate_group == g]) for g in range(design.candidate_group.max() + 1)]
    expected = np.empty_like(draws.location)
    for pair, (item, group) in enumerate(zip(design.pair_item, design.pair_group, strict=True)):
        shares = category_probabilities(cohorts[group], *draws.curve(design, pair)).mean(axis=1)
        expected[pair] = np.array(design.scales[design.item_scale[item]]) @ shares
    return expected


def _cohort(ability: Floats) -> Floats:
    if len(ability) <= _QUANTILES:
        return ability
    return np.asarray(np.quantile(ability, (np.arange(_QUANTILES) + 0.5) / _QUANTILES, axis=0))
