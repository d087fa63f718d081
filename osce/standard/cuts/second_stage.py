"""What a sequential exam's first stage says about its second, which only the weaker candidates take."""

import math
from dataclasses import dataclass

import numpy as np

from osce.exam.grouping import Floats
from osce.standard.cuts.regression import least_squares
from osce.standard.scoring.scores import Scores

FEWEST_STATIONS = 3


@dataclass(frozen=True)
class Selection:
    """How much too low a cut is, in points, when it is regressed on only those who were recalled."""

    points: float
    se: float


def selection_effect(scores: Scores, cuts: Floats, borderline: float) -> Selection | None:
    """A weak candidate scores less than a strong one with the same grade, so a weak group's line lies low.

    Each station of the first stage shows by how much. Its line is drawn for everyone, and for those whom the other
    stations would have recalled, who are chosen without regard to this one, just as they are for the second stage.
    """
    first, seating = scores.first_stage, scores.seating
    above = np.nan_to_num(np.where(first.due, scores.above(cuts), 0) * first.shares(first.due))
    came_back, ranked = np.asarray((scores.due & seating.second).any(axis=1)), np.flatnonzero(first.is_complete)
    if came_back[ranked].all():
        return Selection(0, 0) if len(ranked) else None
    places = np.flatnonzero(came_back[ranked[np.argsort(above[ranked].sum(axis=1), kind="stable")]])
    points = scores.ratings.dropna(subset=["percent", "grade"])
    (row, _), label = seating.cells(points), points["station"].cat.codes.to_numpy()
    grades, percents, gaps = points["grade"].to_numpy(), points["percent"].to_numpy(), []
    for n, station in enumerate(seating.station_of):
        if not seating.second[station]:
            others = (above.sum(axis=1) - above[:, station])[ranked]
            here, chosen = label == n, np.isin(row, ranked[np.argsort(others, kind="stable")[places]])
            whole, part = (least_squares(grades[some], percents[some]) for some in (here, here & chosen))
            if whole and part and part.n > 2:
                gaps.append((whole.at(borderline) - part.at(borderline), part.n))
    if len(gaps) < FEWEST_STATIONS:
        return None
    sizes, weights = np.array(gaps).T
    mean = float(np.average(sizes, weights=weights))
    return Selection(mean, math.sqrt(np.average((sizes - mean) ** 2, weights=weights) / (len(gaps) - 1)))


def lengthening(scores: Scores) -> float:
    """What the first stage's SEM is multiplied by for both stages, if the second's stations are as exact."""
    on_form = scores.seating.on_form
    both, first = (
        np.nanmean((scores.shares(of) ** 2).sum(axis=1)) for of in (on_form, on_form & ~scores.seating.second)
    )
    return math.sqrt(both / first)
