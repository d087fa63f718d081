"""One sitting's ratings, reduced to what they say of its posts and circuits. Its candidates are eliminated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from osce.effects.model import noise_weights
from osce.exam.grouping import Floats, Indices, Sparse, combinations, means_of, membership
from osce.series.digest import VIDEO, Marks

FLAT = 1e5
"""The variance that stands in for no prior, on percentages."""
_LEAST_VARIANCE = 1
_MOST_LUCK = 0.9
_BORROWED = 10
"""How many candidates' worth of the series' variances each sitting takes, which steadies a resit's."""


@dataclass(frozen=True)
class Scatter:
    """How ratings vary, and vary together, about their posts' means."""

    candidates: int
    products: Floats
    """Sums of products, and under them their counts: of a rating with itself, with another of the same performance,
    and with another of the same candidate."""

    @classmethod
    def pooled(cls, each: list["Scatter"]) -> "Scatter":
        return cls(sum(s.candidates for s in each), np.sum([s.products for s in each], axis=0))

    def variances(self, series: "Scatter") -> tuple[float, float, float]:
        """Of candidates, of their luck at a station, and of what is left."""
        (sums, counts), usual = self.products, series.products[0] / np.maximum(series.products[1], 1e-9)
        borrowed = _BORROWED * np.maximum(counts / self.candidates, 1)
        total, performance, candidate = ((sums + borrowed * usual) / (counts + borrowed)).tolist()
        candidate = max(min(candidate, _MOST_LUCK * total), _LEAST_VARIANCE)
        rest = max(total - candidate, _LEAST_VARIANCE)
        luck = float(np.clip(performance - candidate, 0, _MOST_LUCK * rest))
        return candidate, luck, rest - luck


class Reduction:
    """Its columns are the sitting's posts, and then its circuits."""

    def __init__(self, marks: Marks) -> None:
        self.post, self.candidate = (np.array(each, dtype=np.intp) for each in (marks.post, marks.candidate))
        self.percent, self.counts = np.array(marks.percent), np.array(marks.counts)
        self.station: Indices = np.unique([label for label, _ in marks.posts], return_inverse=True)[1]
        """Of each post."""
        circuit = np.array(marks.circuit)
        self._is_video, self.live = circuit == VIDEO, circuit[self.candidate] != VIDEO
        self._circuit: Indices = np.unique(np.where(self._is_video, circuit.max(), circuit), return_inverse=True)[1]
        self._performance, self._whose, self._where = combinations(self.candidate, self.station[self.post])
        self.posts, self.circuits = len(marks.posts), int(self._circuit.max()) + 1

    @property
    def mean(self) -> float:
        return float(self.percent[self.counts].mean())

    @property
    def candidates(self) -> int:
        return len(np.unique(self.candidate[self.live]))

    @cached_property
    def shares(self) -> Floats:
        """Each column's share of the ratings that `mean` is of."""
        return np.bincount(self.post, self.counts, self.posts + self.circuits) / float(self.counts.sum())

    @property
    def circuit_shares(self) -> Floats:
        return np.bincount(self._circuit[self.candidate], self.counts, self.circuits) / float(self.counts.sum())

    @cached_property
    def scatter(self) -> Scatter:
        post, performance, candidate = (each[self.live] for each in (self.post, self._performance, self.candidate))
        post = np.unique(post, return_inverse=True)[1]
        left = self.percent[self.live] - means_of(self.percent[self.live], post)[post]
        # A mean takes a share of each of its ratings with it.
        kept = np.sqrt(1 - 1 / np.bincount(post))[post]
        own, same, whole = (
            np.array([np.square(np.bincount(group, values)).sum() for values in (left, kept)])
            for group in (np.arange(len(post)), performance, candidate)
        )
        return Scatter(self.candidates, np.column_stack([own, same - own, whole - same]))

    def equations(self, series: Scatter, centre: float) -> tuple[Floats, Floats]:
        """X'WX and X'Wy, where W is the precision of the ratings given their posts and circuits."""
        of_candidates, of_luck, of_noise = self.scatter.variances(series)
        station = self.station[self.post]
        weights = noise_weights(self.percent, self.post, self.candidate, station, self.live)
        # A video is no member of the cohort, so it only sets its own raters against each other.
        luck = np.where(self._is_video[self._whose], FLAT, of_luck / means_of(weights, station)[self._where])
        columns = [membership(self.post), membership(self._circuit[self.candidate]), (self.percent - centre)[:, None]]
        design = csr_array(hstack([csr_array(each) for each in columns]))
        weights = weights / of_noise
        products = (design.T @ diags_array(weights) @ design).toarray()
        for level, variance in ((self._performance, luck), (self._whose, of_candidates)):
            taken, design, weights = _eliminated(design, weights, level, variance)
            products -= taken
        return products[:-1, :-1], products[:-1, -1]


def _eliminated(
    design: Sparse, weights: Floats, level: Indices, variance: Floats | float
) -> tuple[Floats, Sparse, Floats]:
    """By Woodbury's identity: what a nested effect takes from the products, and its levels' means and weights."""
    totals = np.bincount(level, weights)
    means = csr_array(csr_array((weights / totals[level], (level, np.arange(len(level))))) @ design)
    left = totals / (1 + variance * totals)
    return (means.T @ diags_array(totals - left) @ means).toarray(), means, left
