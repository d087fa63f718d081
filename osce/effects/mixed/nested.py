"""The precision of the ratings, once the nested terms are taken as part of the noise.

A candidate touches only their own ratings, so by Woodbury's identity that precision is `sums.T @ blocks @ sums`. The
sums add up like ratings of one candidate or performance. The blocks, of outcomes by outcomes, join two sums. Only they
depend on the variances, and few of them differ, since most candidates were marked in the same pattern.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import bsr_array, csr_array, eye_array, vstack

from osce.effects.mixed.terms import NOISE, Covariances, Term, product
from osce.exam.grouping import Floats, Indices, Sparse, combinations, membership


@dataclass(frozen=True)
class _Layer:
    """One nested term. Ratings of one sort have the same precision before it is eliminated."""

    name: str
    patterns: Floats
    """For each pattern of level, the weight of its ratings of each sort."""
    levels: Indices
    """How many have each pattern."""
    pattern: Indices
    sort: Indices
    """With `pattern`, what makes each of the sorts that are left after it."""
    left: Indices
    right: Indices
    """With `left`, the two of those sorts that each different block joins."""


class Nested:
    def __init__(self, observed: NDArray[np.bool_], terms: list[Term]) -> None:
        """`observed` says which outcomes each rating has."""
        codes = observed @ 2 ** np.arange(observed.shape[1])
        _, first, sort, self._ratings = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
        self._seen = observed[first, :, None] & observed[first, None, :]
        self._layers: list[_Layer] = []
        self.sums: Sparse = csr_array(eye_array(len(observed)))
        # Each link joins a left and a right sum by one of the blocks.
        self.left, self.right, self.block = np.arange(len(sort)), np.arange(len(sort)), sort
        for term in terms:
            sort = self._eliminate(term, sort)
        self._back = csr_array(self.sums.T)

    def _eliminate(self, term: Term, sort: Indices) -> Indices:
        level, loading = term.matrix.indices.astype(np.intp), term.matrix.data
        weights = csr_array((loading**2, (level, sort))).toarray()
        alike = pd.DataFrame(weights.round(10)).groupby(list(range(weights.shape[1])))
        pattern = alike.ngroup().to_numpy().astype(np.intp)
        _, first, levels = np.unique(pattern, return_index=True, return_counts=True)
        rating_sum, sum_level, sum_sort = combinations(level, sort)
        next_sort, of_pattern, of_sort = combinations(pattern[sum_level], sum_sort)
        together = csr_array(membership(sum_level) @ membership(sum_level).T).sorted_indices().tocoo()
        block, left, right = combinations(next_sort[together.row], next_sort[together.col])
        self._layers.append(_Layer(term.name, weights[first], levels, of_pattern, of_sort, left, right))
        self.left = np.append(self.left, together.row + self.sums.shape[0])
        self.right = np.append(self.right, together.col + self.sums.shape[0])
        self.block = np.append(self.block, block + self.block.max() + 1)
        self.sums = csr_array(vstack([self.sums, csr_array((loading, (rating_sum, np.arange(len(level)))))]))
        return next_sort[rating_sum]

    def blocks(self, covariances: Covariances) -> tuple[Floats, float]:
        """With the log determinant of the ratings' covariance. Complex values pass through, to give derivatives."""
        identity = np.eye(self._seen.shape[1])
        noise = np.where(self._seen, covariances[NOISE], identity)
        precision = np.linalg.inv(noise) * self._seen
        blocks, log_determinant = [precision], self._ratings @ np.log(np.linalg.det(noise))
        for layer in self._layers:
            information = np.tensordot(layer.patterns, precision, 1)
            growth = identity + information @ covariances[layer.name]
            doubt = covariances[layer.name] @ np.linalg.inv(growth)
            log_determinant = log_determinant + layer.levels @ np.log(np.linalg.det(growth))
            precision = precision[layer.sort]
            pull = precision @ doubt[layer.pattern]
            blocks.append(-pull[layer.left] @ precision[layer.right].mT)
            precision = precision - pull @ information[layer.pattern]
        return np.concatenate(blocks), log_determinant

    def times(self, blocks: Floats, values: Floats) -> Floats:
        """The precision times some values, which are ratings by outcomes by anything."""
        starts = np.append(0, np.bincount(self.left).cumsum())
        summed = product(self.sums, values)
        joined = bsr_array((blocks[self.block], self.right, starts)) @ summed.reshape(len(summed) * blocks.shape[1], -1)
        return product(self._back, joined.reshape(summed.shape))

    def pairs(self, design: Sparse) -> Sparse:
        """How much of each block goes to each pair of the design's columns. It is blocks by columns squared."""
        summed, size = csr_array(self.sums @ design), design.shape[1]
        left = summed[self.left].tocoo()
        row, block, column = combinations(self.block[left.row], left.col.astype(np.intp))
        met = (csr_array((left.data, (row, left.row)), shape=(len(block), len(self.left))) @ summed[self.right]).tocoo()
        blocks = self.block.max() + 1
        starts = np.append(0, np.bincount(block[met.row], minlength=blocks).cumsum())
        return csr_array((met.data, column[met.row] * size + met.col, starts), shape=(blocks, size**2))
