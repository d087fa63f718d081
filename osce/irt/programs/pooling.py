"""Pooled effects: the data of stan/terms.stan, and the partial centring of stan/pooling.stan for every draw at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import block_diag, csr_array, diags_array, vstack
from scipy.special import ndtr, ndtri

from osce.exam.grouping import Floats, Indices, Sparse, averaging, for_stan, membership, times


@dataclass(frozen=True)
class Pool:
    """The effects of one term in one exam."""

    unseen: Sparse
    """Orthonormal directions that the scores cannot see. It has a column for each effect."""
    error_variance: float
    """A rough guess, for one effect as the scores alone would estimate it."""
    centred_in: Indices | None = None
    """The group of each effect, if the effects of a group must sum to zero."""


class Pools:
    """Every term's effects, end to end in the one vector that Stan samples."""

    def __init__(self, pools: dict[str, Pool]) -> None:
        self._names = list(pools)
        directions, self.sizes = np.array([pool.unseen.shape for pool in pools.values()]).T
        self.term, self._unseen_term = (np.repeat(np.arange(len(pools)), n) for n in (self.sizes, directions))
        self.unseen = csr_array(block_diag([pool.unseen for pool in pools.values()]))
        self._error_variance = np.array([pool.error_variance for pool in pools.values()])
        group = np.full(len(self.term), -1)
        for number, pool in enumerate(pools.values()):
            if pool.centred_in is not None:
                group[self.term == number] = pool.centred_in + group.max() + 1
        self._centred, self._group = np.flatnonzero(group >= 0), group[group >= 0]
        self._group_means = averaging(self._group)

    def stan_data(self) -> dict[str, Any]:
        data = {
            "K": len(self.sizes),
            "N": len(self.term),
            "H": len(self._unseen_term),
            "Z": len(self._centred),
            "term_size": self.sizes,
            "error_variance": self._error_variance,
            "unseen_term": self._unseen_term + 1,
            "centred": self._centred + 1,
            "centred_group": self._group + 1,
        }
        return data | for_stan({"unseen": self.unseen, "group_means": self._group_means})

    def effects(self, raw: Floats, spread: Floats, more_error: Floats | float = 0) -> Floats:
        """The effects that `raw` stands for. `spread` and `more_error`, a variance, have a row for each term."""
        narrow = width(spread, 1 / (self._error_variance[:, None] + more_error))
        effects = narrow[self.term] * raw + self.unseen.T @ ((spread - narrow)[self._unseen_term] * (self.unseen @ raw))
        effects[self._centred] -= times(self._group_means, effects[self._centred])[self._group]
        return np.asarray(effects)

    def by_name(self, effects: Floats) -> dict[str, Floats]:
        return dict(zip(self._names, np.split(effects, np.cumsum(self.sizes)[:-1]), strict=True))


def spreads(normal_scores: Floats, scale: float) -> Floats:
    return np.asarray(-scale * ndtri(0.5 * ndtr(-normal_scores)))


def width(spread: Floats, information: Floats | float) -> Floats:
    return np.asarray((spread**-2 + information) ** -0.5)


def centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


def levels(group: Indices, groups: int | None = None) -> Sparse:
    """Orthonormal rows, each of which moves one group's members together."""
    members = membership(group, groups)
    return csr_array(diags_array(np.maximum(members.sum(axis=0), 1) ** -0.5) @ members.T)


def unseen_severity(panel: Indices, cluster_means: Sparse) -> Sparse:
    """The directions in which a panel's raters move against its items, or a cluster's raters with its candidates."""
    cluster = np.unique(cluster_means.argmax(axis=0), return_inverse=True)[1]
    # Whichever are more stay sparse. The others add only what is new, which takes a dense row each.
    few, many = sorted((levels(cluster), levels(panel)), key=lambda rows: rows.shape[0])
    _, sizes, directions = np.linalg.svd(few.toarray() - (few @ many.T).toarray() @ many, full_matrices=False)
    return csr_array(vstack([many, csr_array(directions[sizes > 1e-8])]))
