"""Something about raters, set against their colleagues."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from osce.exam.grouping import Floats

Z_99 = 2.576
SD_OVER_MAD = 1.4826
"""A normal distribution's SD, over its median absolute deviation."""


@dataclass(frozen=True)
class Contrast:
    """A row for each rater, post or pair, which is NaN where there is no colleague."""

    own: Floats
    gap: Floats
    """Draws of their own value less their colleagues'."""
    robust: Floats
    """The same, against a yardstick that one odd colleague cannot move."""

    @cached_property
    def size(self) -> Floats:
        return np.asarray(self.gap.mean(axis=1))

    @property
    def theirs(self) -> Floats:
        return self.own - self.size

    @cached_property
    def firm_size(self) -> Floats:
        """As much of the gap as is robust too, or one severe rater makes the rest lenient."""
        return np.asarray(np.clip(self.robust, np.minimum(self.size, 0), np.maximum(self.size, 0)))

    @cached_property
    def credible(self) -> NDArray[np.bool_]:
        """At 99%, since many people are looked at and each flag is about one of them."""
        return np.asarray(np.abs(self.size) > Z_99 * self.error)

    @cached_property
    def error(self) -> Floats:
        return np.asarray(self.gap.std(axis=1))

    def widened(self, by: Floats) -> "Contrast":
        centre = self.size[:, None]
        return replace(self, gap=centre + by[:, None] * (self.gap - centre))
