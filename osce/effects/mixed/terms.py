"""A term is a set of effects, and a sparse matrix that says which ratings each one touches."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from osce.exam.grouping import Floats, Indices, Sparse

Kind = Literal["fixed", "random", "nested"]
Covariances = dict[str, Floats]
"""Of the outcomes, for `NOISE` and for each term that is not fixed."""
NOISE = "noise"


@dataclass(frozen=True, eq=False)
class Term:
    """Each of its levels has one effect on each outcome."""

    name: str
    matrix: Sparse
    """Ratings by levels."""
    kind: Kind = "random"
    """The effects of a `random` term are drawn from one normal distribution, whose covariance is estimated.

    Those of a `fixed` term have no prior. Where fixed terms overlap, only what the ratings can tell apart has meaning.
    A `nested` term is a random one with very many levels, such as candidates, which are eliminated first. Every
    rating has one level of it. If there are several, each level of one lies within a level of the next in the list,
    and over its ratings the two matrices' entries are in proportion.
    """

    @classmethod
    def of(cls, name: str, level: Indices, kind: Kind = "random", times: Floats | None = None) -> "Term":
        """From each rating's level, counted from 0, or -1 for none. With `times`, the effects are slopes on it."""
        rows = np.flatnonzero(level >= 0)
        values = np.ones(len(rows)) if times is None else times[rows]
        shape = len(level), int(level.max(initial=-1)) + 1
        return cls(name, csr_array((values, (rows, level[rows])), shape=shape), kind)

    @property
    def levels(self) -> int:
        return self.matrix.shape[1]


def product(matrix: Sparse, values: Floats) -> Floats:
    """The matrix times the first axis of the values, however many others they have."""
    flat = values.reshape(len(values), int(np.prod(values.shape[1:])))
    return np.asarray(matrix @ flat).reshape(matrix.shape[0], *values.shape[1:])
