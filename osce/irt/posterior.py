"""Draws of the paper's parameters, and the quantities that are reported from them."""

import io
from dataclasses import dataclass, fields

import numpy as np
from scipy.sparse import csr_array

from osce.irt.curves import D, Floats
from osce.irt.design import Design
from osce.irt.linking import Indices


@dataclass(frozen=True)
class Draws:
    """Each array has a row for each parameter and a column for each draw, one chain after another."""

    ability: Floats
    location: Floats
    log_discrimination: Floats
    log_consistency: Floats
    item_step: Floats
    rater_step: Floats

    @property
    def count(self) -> int:
        return int(self.ability.shape[1])

    def thinned(self, most: int) -> "Draws":
        every = -(-self.count // most)
        return Draws(**{name: np.ascontiguousarray(values[:, ::every]) for name, values in vars(self).items()})

    def to_bytes(self) -> bytes:
        """As NumPy's .npz, in single precision."""
        buffer = io.BytesIO()
        np.savez(buffer, **{name: values.astype(np.float32) for name, values in vars(self).items()})
        return buffer.getvalue()

    def severity(self, design: Design) -> Floats:
        """Equation 6 of Uto et al., over the items that the rater marked."""
        return group_means(self.location, design.pair_rater)

    def difficulty(self, design: Design) -> Floats:
        """Equation 8 of Uto et al., over the raters who marked the item."""
        return group_means(self.location, design.pair_item)

    def reported(self, design: Design) -> list[Floats]:
        return [*vars(self).values(), self.severity(design), self.difficulty(design)]

    def curve(self, design: Design, pair: int) -> tuple[Floats, Floats]:
        """A pair's slope and thresholds, shaped to broadcast against abilities by draws."""
        item = design.pair_item[pair]
        slope = D * np.exp(self.log_discrimination[item] + self.log_consistency[design.pair_rater[pair]])
        item_steps = self.item_step[design.item_step_slices[item]]
        rater_steps = self.rater_step[design.use_step_slices[design.pair_use[pair]]]
        return slope, (self.location[pair] + item_steps + rater_steps)[:, None, :]


PARAMETERS = [field.name for field in fields(Draws)]


def group_sums(rows: Floats, group: Indices) -> Floats:
    return np.asarray(csr_array((np.ones(len(group)), (group, np.arange(len(group))))) @ rows)


def group_means(rows: Floats, group: Indices) -> Floats:
    return group_sums(rows, group) / np.bincount(group)[:, None]
