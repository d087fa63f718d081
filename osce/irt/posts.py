"""A post is one rater at one station. Which posts can be compared, and what the marks alone say of them.

A model always prints a difference between two raters. Where few candidates link them it comes mostly from the
prior that all circuits are alike, so each difference is checked here with no prior at all.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from osce.irt.design import Design
from osce.irt.grouping import Floats, membership
from osce.irt.linking import components

_THIN = 5
"""How many times the variance that a difference would have if every candidate's ability were known."""


class Posts:
    def __init__(self, design: Design) -> None:
        self.design = design
        stations, item_station = np.unique([station for station, _ in design.items], return_inverse=True)
        keys = np.column_stack([design.pair_rater, item_station[design.pair_item]])
        posts, self.of_pair = np.unique(keys, axis=0, return_inverse=True)
        self.rater, self.stations = posts[:, 0], stations[posts[:, 1]].tolist()
        # A rater may be severe at one station and not another, so moving between stations links nothing.
        self.group, self.candidate_group = components(self.of_pair[design.pair], design.candidate)
        keys = np.column_stack([design.pair_item, self.group[self.of_pair]])
        self.pair_peers = np.unique(keys, axis=0, return_inverse=True)[1]
        self.panel = components(self.of_pair, self.pair_peers)[0]
        ratings = self.of_pair[design.pair] * len(design.candidates) + design.candidate
        ratings, self.score_rating = np.unique(ratings, return_inverse=True)
        self.rating_post, self.rating_candidate = np.divmod(ratings, len(design.candidates))

    def colleagues(self, rater: int) -> list[int]:
        return sorted(set(self.rater[np.isin(self.panel, self.panel[self.rater == rater])].tolist()) - {rater})


@dataclass(frozen=True)
class Direct:
    """Differences from colleagues, in percentage points, from comparing each candidate with themselves."""

    gap: Floats
    error: Floats
    thinly_linked: NDArray[np.bool_]


def direct_gaps(posts: Posts) -> tuple[Direct, Direct]:
    """For posts, and for raters. It is least squares on the ratings, with an effect for each candidate and post."""
    design, candidate, post = posts.design, posts.rating_candidate, posts.rating_post
    score, taken, seen = _rating_scores(posts), np.bincount(candidate), np.bincount(post)
    within = score - (np.bincount(candidate, score) / taken)[candidate]
    met = csr_array((taken[candidate] ** -0.5, (candidate, post)))
    # Each group's level cannot be known. Pinning it makes the matrix invertible, and changes no difference.
    inverse = np.linalg.inv(np.diag(seen) - (met.T @ met).toarray() + np.equal.outer(posts.group, posts.group))
    totals = np.bincount(post, within)
    effects, freedom = inverse @ totals, len(score) - len(taken) - len(seen) + posts.group.max() + 1
    # One more rating, as scattered as they all are, keeps the error honest where there are few to spare.
    variance = (max(0, within @ within - effects @ totals) + score.var()) / (freedom + 1)

    together = np.equal.outer(posts.panel, posts.panel) - np.eye(len(seen))
    others = together.sum(axis=1, keepdims=True)
    by_post = (others > 0) * np.eye(len(seen)) - together / np.maximum(others, 1)
    available = np.bincount(posts.of_pair, design.pair_maxima) * (others[:, 0] > 0)
    weights = available / np.maximum(np.bincount(posts.rater, available), 1e-9)[posts.rater]

    def direct(contrasts: Floats) -> Direct:
        spread = ((contrasts @ inverse) * contrasts).sum(axis=1)
        return Direct(contrasts @ effects, np.sqrt(variance * spread), spread > _THIN * (contrasts**2 @ (1 / seen)))

    return direct(by_post), direct(np.asarray(membership(posts.rater).T @ (weights[:, None] * by_post)))


def _rating_scores(posts: Posts) -> Floats:
    """Percentages, against each item's mean so that a blank item does not count as an easy or a hard one."""
    design = posts.design
    item = design.pair_item[design.pair]
    above = design.given - (np.bincount(item, design.given) / np.bincount(item))[item]
    return (
        100 * np.bincount(posts.score_rating, above) / np.bincount(posts.score_rating, design.pair_maxima[design.pair])
    )
