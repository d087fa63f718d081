"""Sparse matrices for values that fall into numbered groups."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import block_diag, csr_array, hstack

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Sparse = csr_array[np.float64, tuple[int, int]]


def membership(group: Indices, groups: int | None = None) -> Sparse:
    """A row for each member, with a 1 in its group's column."""
    shape = (len(group), int(group.max(initial=-1)) + 1 if groups is None else groups)
    return csr_array((np.ones(len(group)), (np.arange(len(group)), group)), shape=shape)


def group_sums(rows: Floats, group: Indices) -> Floats:
    return np.asarray(membership(group).T @ rows)


def group_means(rows: Floats, group: Indices) -> Floats:
    return group_sums(rows, group) / np.bincount(group)[:, None]


def contrasts(group: Indices) -> Sparse:
    """An orthonormal basis of the values that sum to zero in each group, so it adds no correlation."""
    if len(group) == 0:
        return csr_array((0, 0))
    by_group = csr_array(block_diag([_halves(size) for size in np.bincount(group).tolist()]))
    return by_group[np.argsort(np.argsort(group, kind="stable"))]


@cache
def _halves(size: int) -> Sparse:
    """Haar's basis: one half against the other, and so on within each. Helmert's would take size² entries."""
    if size < 2:
        return csr_array((size, 0))
    left, right = size // 2, size - size // 2
    contrast = np.repeat([1 / left, -1 / right], [left, right])
    within = block_diag([_halves(left), _halves(right)])
    return csr_array(hstack([csr_array(contrast[:, None] / np.linalg.norm(contrast)), within]))
