"""A station's lasting cut, from the cuts of its uses. Each is off by its ratings, its raters and its day."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri

from osce.exam.grouping import Floats
from osce.results.series import PooledCut
from osce.results.standard import StationCut

_WIDEST_MOVE = 50
_LEAST_ERROR = 0.1


def is_own(line: StationCut | None) -> bool:
    """A borrowed cut would be counted twice, and one that the board gave was given in place of what the marks said."""
    return line is not None and line.source == "regression" and line.cut is not None and line.se is not None


@dataclass(frozen=True)
class Spread:
    """Variances that the whole series shares, since one use has too few raters to tell its own."""

    of_a_rater: float
    of_a_move: float = 0

    @classmethod
    def of(cls, stations: Sequence[Sequence[StationCut]], of_severity: float) -> "Spread":
        """From each station's own cuts. With one rater at every station, their variance in marks stands in."""
        known = [(line.raters, line.se or 0, line.se_with_raters) for each in stations for line in each]
        excess = [(raters - 1, raters * (whole**2 - se**2)) for raters, se, whole in known if whole is not None]
        freedom, variances = np.array(excess).reshape(-1, 2).T
        of_a_rater = float(np.average(variances, weights=freedom)) if freedom.sum() else of_severity
        still = cls(of_a_rater)
        repeated = [
            np.array([(line.cut, still.error(line) ** 2) for line in each]) for each in stations if len(each) > 1
        ]

        def beyond_chance(sd: float) -> float:
            """By the median, so that the one cut that jumps is not taken for how all of them behave."""
            squares = [surprises(each[:, 0], each[:, 1] + sd**2)[1] ** 2 for each in repeated]
            return float(np.median(np.concatenate(squares)) - chdtri(1, 0.5))

        if not repeated or beyond_chance(0) <= 0:
            return still
        moves = brentq(beyond_chance, 0, _WIDEST_MOVE, xtol=0.01) if beyond_chance(_WIDEST_MOVE) < 0 else _WIDEST_MOVE
        return cls(of_a_rater, moves**2)

    def error(self, line: StationCut) -> float:
        own = (line.se or 0) ** 2 + (line.raised_by_se or 0) ** 2
        return max(math.sqrt(own + self.of_a_rater / max(line.raters, 1) + self.of_a_move), _LEAST_ERROR)


def surprises(cuts: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """For each cut, the pooled cut of the others, and how many standard errors it lies above that."""
    weights = 1 / variances
    rest = weights.sum() - weights
    others = (weights @ cuts - weights * cuts) / rest
    return others, (cuts - others) / np.sqrt(variances + 1 / rest)


class Pool:
    """The mean of some uses' cuts, each weighted by its precision. A rater who comes back adds no new opinion."""

    def __init__(self, spread: Spread) -> None:
        self._spread, self._by_rater = spread, defaultdict[object, float](float)
        self._weight = self._total = self._variance = 0.0

    def add(self, line: StationCut, raters: Collection[int]) -> None:
        """`raters` are their numbers in the series. With none, they are taken to be new."""
        weight = self._spread.error(line) ** -2
        self._weight, self._total, self._variance = (
            self._weight + weight,
            self._total + weight * (line.cut or 0),
            self._variance + weight,
        )
        for rater in raters:
            share = weight / max(len(raters), line.raters)
            self._variance += 2 * self._spread.of_a_rater * share * self._by_rater[rater]
            self._by_rater[rater] += share

    @property
    def cut(self) -> PooledCut | None:
        if not self._weight:
            return None
        return PooledCut(cut=self._total / self._weight, error=math.sqrt(self._variance) / self._weight)
