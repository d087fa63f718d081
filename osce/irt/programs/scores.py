"""Scores as stan/partial_credit.hpp takes them: a byte each, and for each pair a row over its post's ratings."""

from typing import Any

import numpy as np

from osce.exam.grouping import Floats, Sparse, for_stan
from osce.irt.design import Design, run_starts

WORDS = 16
"""Scores come in batches of this many 4-byte words. The words' lowest bytes hold the first scores, and so on."""
_BATCH = 4 * WORDS


def score_data(design: Design, sums: Sparse, temperature: float, loadings: Floats | None = None) -> dict[str, Any]:
    """The data of stan/scores.stan. `loadings` has a row for each pair, and a column for each contrast of domains."""
    posts, steps = design.posts, design.pair_steps
    ratings = np.bincount(posts.rating_post)
    rows = (-(-ratings // _BATCH) * _BATCH)[design.pair_post]
    place = posts.score_rating - run_starts(ratings)[design.pair_post[design.pair]]
    scores = np.full(rows.sum(), -1, np.int8)
    scores[run_starts(rows)[design.pair] + place] = design.category
    words = np.ascontiguousarray(scores.reshape(-1, 4, WORDS).mT).view("<i4").ravel()

    at_least = np.cumsum(design.pair_counts[:, ::-1], axis=1)[:, -2::-1]
    reached = at_least[np.arange(at_least.shape[1]) < steps[:, None]]
    loadings = np.empty((len(steps), 0)) if loadings is None else loadings
    sizes = {"Q": len(posts), "C": len(steps), "T": len(reached), "words": len(words), "contrasts": loadings.shape[1]}
    laid_out = (np.bincount(design.pair_post), ratings, steps, words, reached, loadings.T)
    return sizes | {"scores": laid_out, "temperature": temperature} | for_stan({"sums": sums})
