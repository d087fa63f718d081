"""Draws of the paper's parameters, in one shape for every model of items."""

from dataclasses import dataclass, field

import numpy as np

from osce.exam.grouping import Floats, Indices
from osce.irt.curves import D
from osce.irt.design import Design

_AFFORDABLE = 30_000_000


def evenly(draws: Floats, most: int) -> Floats:
    count = draws.shape[1]
    return draws if count <= most else np.take(draws, np.arange(most) * count // most, axis=1)


def _none() -> Floats:
    return np.empty((0, 1))


@dataclass(frozen=True)
class Draws:
    """Each array has a row for each parameter and a column for each draw, one chain after another."""

    ability: Floats
    severity: Floats
    difficulty: Floats
    location: Floats
    """Of each pair: its own effect, or its rater's plus its item's."""
    log_discrimination: Floats
    log_consistency: Floats
    item_step: Floats
    rater_step: Floats
    performance: Floats
    """Of each candidate at each station. It is empty where the scores see ability itself."""
    spreads: Floats
    """The SDs that `pooled` estimates."""
    profile: Floats = field(default_factory=_none)
    """Each contrast between domains, of each candidate. Like the two below, it is empty where there is one ability."""
    domain_ability: Floats = field(default_factory=_none)
    """In each domain, of each candidate."""
    domain_correlation: Floats = field(default_factory=_none)
    bare_difficulty: Floats = field(default_factory=_none)
    """Of each item, without its raters' effects. Like the two below, it is empty where there are no anchors."""
    departure: Floats = field(default_factory=_none)
    """Each anchored value less its anchor, beyond what its whole station departs."""
    station_departure: Floats = field(default_factory=_none)

    @property
    def count(self) -> int:
        return int(self.ability.shape[1])

    def mean(self) -> "Draws":
        """The estimates, as one draw. Slopes are averaged as they are reported, and not as logs."""
        means = {
            name: values.mean(axis=1, keepdims=True, dtype=self.ability.dtype) for name, values in vars(self).items()
        }
        for name in ("log_discrimination", "log_consistency"):
            means[name] = np.log(np.exp(getattr(self, name)).mean(axis=1, keepdims=True))
        return Draws(**means)

    def affordable(self, design: Design, fewest: int = 250) -> "Draws":
        """For work on every score in every draw. A small exam needs thousands, or its WAIC is noisy."""
        return self.thinned(min(max(fewest, _AFFORDABLE // len(design.category)), 3000))

    def thinned(self, most: int) -> "Draws":
        return Draws(**{name: evenly(values, most) for name, values in vars(self).items()})

    def seen(self, design: Design, item: int, performances: Indices) -> Floats:
        """The ability that an item sees in each of these performances."""
        candidate = design.posts.performance_candidate[performances]
        seen = self.performance[performances] if len(self.performance) else self.ability[candidate]
        seen = seen.astype(self.ability.dtype, copy=False)
        for contrast, loading in enumerate(design.loadings[item].tolist() if len(self.profile) else ()):
            seen += loading * self.profile[contrast * len(self.ability) + candidate]
        return seen

    def curve(self, design: Design, pair: int) -> tuple[Floats, Floats]:
        """A pair's slope and thresholds, shaped to broadcast against abilities by draws."""
        item = design.pair_item[pair]
        slope = D * np.exp(self.log_discrimination[item] + self.log_consistency[design.pair_rater[pair]])
        item_steps = self.item_step[design.item_step_slices[item]]
        rater_steps = self.rater_step[design.use_step_slices[design.pair_use[pair]]]
        return slope, (self.location[pair] + item_steps + rater_steps)[:, None, :]
