"""Partial centring, as stan/pooling.stan does it, for every draw at once."""

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack
from scipy.special import ndtr, ndtri

from osce.exam.grouping import Floats, Indices, Sparse, membership


def spreads(normal_scores: Floats, scale: float) -> Floats:
    return np.asarray(-scale * ndtri(0.5 * ndtr(-normal_scores)))


def width(spread: Floats, information: Floats | float) -> Floats:
    return np.asarray((spread**-2 + information) ** -0.5)


def pooled(raw: Floats, unseen: Sparse, spread: Floats, information: Floats | float) -> Floats:
    narrow = width(spread, information)
    return np.asarray(narrow * raw + unseen.T @ ((spread - narrow) * (unseen @ raw)))


def centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


def levels(group: Indices, groups: int | None = None) -> Sparse:
    """Orthonormal rows, each of which moves one group's members together."""
    members = membership(group, groups)
    return csr_array(diags_array(np.maximum(members.sum(axis=0), 1) ** -0.5) @ members.T)


def unseen_severity(panel: Indices, cluster_means: Sparse) -> Sparse:
    """What a panel's raters share goes into its items, and what a cluster's share into its candidates."""
    cluster = np.unique(cluster_means.argmax(axis=0), return_inverse=True)[1]
    # Whichever are more stay sparse. The others add only what is new, which takes a dense row each.
    few, many = sorted((levels(cluster), levels(panel)), key=lambda rows: rows.shape[0])
    _, sizes, directions = np.linalg.svd(few.toarray() - (few @ many.T).toarray() @ many, full_matrices=False)
    return csr_array(vstack([many, csr_array(directions[sizes > 1e-8])]))
