"""Share each station's raters among the circuits so that the circuits' totals are as alike as they can be."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from osce.exam.grouping import Floats, Indices

_MOST_ROUNDS = 30


def balanced(loads: Floats) -> Indices:
    """`loads` is seats by raters by the things to balance. For each seat, the rater who takes it in each circuit.

    Each seat in turn gets the best assignment given all the others, until none improves.
    """
    seats, circuits, _ = loads.shape
    loads = loads - loads.mean(axis=1, keepdims=True)
    order, totals = np.tile(np.arange(circuits), (seats, 1)), loads.sum(axis=0)
    for _ in range(_MOST_ROUNDS):
        before = (totals**2).sum()
        for seat in np.argsort(-(loads**2).sum(axis=(1, 2)), kind="stable"):
            others = totals - loads[seat, order[seat]]
            order[seat] = linear_sum_assignment(others @ loads[seat].T)[1]
            totals = others + loads[seat, order[seat]]
        if (totals**2).sum() > before - 1e-9:
            break
    return order
