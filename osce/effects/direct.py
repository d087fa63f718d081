"""What the marks alone say of each post: least squares on the ratings, with an effect for each candidate.

A model always prints a difference between two raters. Where few candidates link them it comes mostly from the
priors, so which differences can be known, and how well, is settled here with no prior at all.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, eye_array

from osce.effects.posts import Posts
from osce.exam.grouping import Floats, Indices, Sparse, averaging, combinations, membership

THIN_LINK = 0.02
"""The share of their ratings' information below which the candidates who join two sets of posts tell nothing."""
_FEWEST_DOUBLE_MARKED = 10
_ROUNDING = 1e-9


@dataclass(frozen=True)
class _LeastSquares:
    information: Floats
    totals: Floats
    squares: float
    """Left once each subject's effect is taken off."""
    weights: Floats
    subjects: int

    @classmethod
    def of(cls, post: Sparse, subject: Sparse, scores: Floats) -> "_LeastSquares":
        """No rating has two subjects, so theirs are the effects that are cheap to eliminate."""
        unit = subject @ diags_array(subject.power(2).sum(axis=0) ** -0.5)
        met, within = unit.T @ post, scores - unit @ (unit.T @ scores)
        information = (post.T @ post - met.T @ met).toarray()
        return cls(information, post.T @ within, within @ within, post.power(2).sum(axis=0), subject.shape[1])

    @cached_property
    def _solved(self) -> tuple[Floats, int]:
        inverse, rank = scipy.linalg.pinvh(self.information, atol=1e-8, return_rank=True)
        return np.asarray(inverse, float), rank

    @property
    def inverse(self) -> Floats:
        return self._solved[0]

    def residual(self, ratings: int) -> tuple[float, int]:
        """Its sum of squares, and their degrees of freedom."""
        squares = max(0, self.squares - float(self.totals @ self.inverse @ self.totals))
        return squares, ratings - self.subjects - self._solved[1]


def can_be_judged(knowable: Floats, raters: Floats | Indices) -> NDArray[np.bool_]:
    """For each post, from the share of its value that can be known and the number of raters in its panel.

    With two stations and no link, a severe rater at one cannot be told from a lenient one at the other.
    """
    return np.asarray(knowable > 0.5 * (1 - 1 / raters) + _ROUNDING)


def mean_over_posts(posts: Posts, judged: NDArray[np.bool_]) -> Floats:
    """Takes each rater's mean over their judged posts, by the marks available."""
    weights = membership(posts.rater).T.toarray() * posts.available * judged
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), _ROUNDING))


class Direct:
    def __init__(self, posts: Posts) -> None:
        self.posts = posts

    @cached_property
    def _fit(self) -> _LeastSquares:
        """Raters who saw one performance share its luck. Their ratings are weighted to allow for that."""
        posts = self.posts
        post, candidate = membership(posts.rating_post), membership(posts.rating_candidate)
        plain, performance = _LeastSquares.of(post, candidate, posts.rating_score), posts.rating_performance
        raters = np.bincount(performance)
        if (raters - 1).sum() < _FEWEST_DOUBLE_MARKED or len(posts.stations) == 1:
            return plain
        paired = _LeastSquares.of(post, membership(performance), posts.rating_score)
        (within, few), (overall, many) = (fit.residual(len(performance)) for fit in (paired, plain))
        if few < _FEWEST_DOUBLE_MARKED or many <= few:
            return plain
        # The ratio of two mean squares: between raters of a performance, and between a candidate's performances.
        shared = max(0, (overall - within) / (many - few) / max(within / few, _ROUNDING) - 1) / raters.mean()
        taken_off = 1 - (1 + raters * min(shared, 20)) ** -0.5
        whiten = eye_array(len(performance)) - membership(performance) @ diags_array(taken_off) @ averaging(performance)
        return _LeastSquares.of(csr_array(whiten @ post), csr_array(whiten @ candidate), whiten @ posts.rating_score)

    @cached_property
    def cluster(self) -> Indices:
        """The linked groups, split further where a link is too thin to say anything. Each has an unknown level."""
        scale, group = self._fit.weights**-0.5, self.posts.group
        normalised = scale[:, None] * self._fit.information * scale
        # LAPACK's routines for only some eigenvalues can fail where several are equal, as in identical circuits.
        strengths, directions = scipy.linalg.eigh(normalised, driver="evd")
        directions = directions[:, strengths <= THIN_LINK]
        if directions.shape[1] <= group.max() + 1:
            return group
        # Spectral clustering by pivoted QR (Damle et al. 2019), which needs no starting values.
        pivots = scipy.linalg.qr(directions.T, mode="r", pivoting=True)[1][: directions.shape[1]]
        rotation = scipy.linalg.polar(directions[pivots].T)[0]
        cluster = combinations(group, np.abs(directions @ rotation).argmax(axis=1))[0]
        return np.asarray(np.argsort(np.argsort(np.unique(cluster, return_index=True)[1]))[cluster])

    @cached_property
    def candidate_cluster(self) -> Indices:
        """The one that saw most of them."""
        posts = self.posts
        seen = membership(posts.rating_candidate).T @ membership(self.cluster[posts.rating_post])
        return np.unique(seen.argmax(axis=1), return_inverse=True)[1]

    @cached_property
    def knowable(self) -> Floats:
        """Takes off posts' values whatever a panel or a cluster shares: that may be its items, or its candidates."""
        shared = scipy.linalg.orth(
            np.hstack([membership(self.posts.panel).toarray(), membership(self.cluster).toarray()])
        )
        return np.asarray(np.eye(len(shared)) - shared @ shared.T)

    @cached_property
    def over_posts(self) -> Floats:
        """Takes each rater's mean over those of their posts that the design lets one judge."""
        raters = np.bincount(self.posts.panel)[self.posts.panel]
        return mean_over_posts(self.posts, can_be_judged(np.diag(self.knowable), raters))

    def estimate(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """Of contrasts between posts, in percentage points, with their standard errors."""
        fit, scores = self._fit, self.posts.rating_score
        squares, freedom = fit.residual(len(scores))
        # One more rating, as scattered as they all are, keeps the error honest where there are few to spare.
        variance, weighted = (squares + scores.var()) / (freedom + 1), contrasts @ fit.inverse
        return weighted @ fit.totals, np.sqrt(variance * np.maximum((weighted * contrasts).sum(axis=1), 0))
