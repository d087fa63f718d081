"""How `pooled` samples the mean abilities of clusters of candidates. This has no effect on the posterior."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from osce.exam.grouping import Floats, Sparse, averaging, components, contrasts, membership
from osce.irt.design import Design

_RATING_VARIANCE, _PRIOR_VARIANCE = 0.2, 0.1


@dataclass(frozen=True)
class Clusters:
    posts: Sparse
    """A row for each cluster, which averages over the posts that marked it."""
    at_stations: Sparse
    """A row for each station, which averages over the clusters that took it."""
    basis: Sparse
    """Of the values that sum to zero over the clusters."""
    variances: Floats
    """A first guess, for each column of the basis."""

    @classmethod
    def of(cls, design: Design) -> "Clusters":
        """Clusters that share stations are compared closely. Sittings that share none have only the prior."""
        post = design.posts.rating_post
        cluster, station = design.links.candidate_cluster[design.posts.rating_candidate], design.posts.station[post]
        sitting = components(cluster, station)[0]
        within, between = contrasts(sitting), averaging(sitting).T @ contrasts(np.zeros(sitting.max() + 1, np.intp))
        guesses = [_RATING_VARIANCE * len(sitting) / len(post), _PRIOR_VARIANCE * np.bincount(sitting).mean() ** 2]
        return cls(
            posts=averaging(cluster) @ membership(post),
            at_stations=averaging(station) @ membership(cluster),
            basis=csr_array(hstack([within, between])),
            variances=np.repeat(guesses, [within.shape[1], between.shape[1]]),
        )
