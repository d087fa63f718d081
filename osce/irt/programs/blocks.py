"""Scores as stan/partial_credit.hpp takes them: blocks of pairs that have one post and as many steps."""

from typing import Any

import numpy as np

from osce.exam.grouping import Indices, Sparse, laid_out
from osce.irt.design import Design, run_starts

BLOCK_PAIRS = 8


def score_data(design: Design, seen: Indices, sums: Sparse, temperature: float) -> dict[str, Any]:
    """The data of stan/scores.stan. `seen` is the candidate or the rating that each score is of."""
    steps = design.pair_steps
    kind = np.cumsum((np.diff(design.pair_post, prepend=-1) != 0) | (np.diff(steps, prepend=-1) != 0)) - 1
    lane = (np.arange(len(kind)) - run_starts(np.bincount(kind))[kind]) % BLOCK_PAIRS
    block, width = np.cumsum(lane == 0) - 1, seen.max() + 1
    rows, score_row = np.unique(block[design.pair] * width + seen, return_inverse=True)
    scores = np.full((len(rows), BLOCK_PAIRS), -1)
    scores[score_row, lane[design.pair]] = design.category
    shapes = np.column_stack([np.bincount(block), steps[lane == 0], np.bincount(rows // width)])

    at_least = np.cumsum(design.pair_counts[:, ::-1], axis=1)[:, -2::-1]
    reached = at_least[np.arange(at_least.shape[1]) < steps[:, None]]
    sizes = {"C": len(steps), "T": len(reached), "blocks": len(shapes), "block_rows": len(rows)}
    sizes |= {"sum_rows": sums.shape[0], "sum_terms": sums.nnz}
    blocks = (shapes, rows % width, scores.ravel(), reached)
    return sizes | {"scores": blocks, "sums": laid_out(sums), "temperature": temperature}
