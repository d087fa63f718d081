"""The model of a series: a rating is cohort + circuit + candidate + station + use + rater + post + noise.

A `use` is how far a station is from its usual difficulty in one sitting, and a `post` the same for a rater. All that
belongs to one sitting is eliminated there, so only cohorts, stations and returning raters are solved for together.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack, lu_factor, lu_solve
from scipy.optimize import minimize
from scipy.sparse import csr_array

from osce.exam.grouping import Floats, Indices, Sparse, membership
from osce.series.reduction import FLAT

USUAL_SDS = {"use": 2.0, "post": 2.0, "rater": 5.0, "circuit": 2.0}
"""In percentage points. They are the middles of the priors, which matter only while a series is short."""
_LOG_SD_DOUBT = 0.8
Variances = dict[str, float]


@dataclass(frozen=True, eq=False)
class Block:
    """One sitting. Its columns are its posts and circuits."""

    products: Floats
    totals: Floats
    own: dict[str, Sparse]
    """By term, which columns share an effect that is this sitting's alone."""
    shared: Indices
    """The numbers of the series' effects that it has."""
    design: Sparse
    """Columns by those effects."""

    def covariance(self, variances: Variances, terms: Collection[str] = USUAL_SDS) -> Sparse:
        return sum((variances[t] * self.own[t] for t in terms if t in self.own), csr_array(self.products.shape))


class _Eliminated:
    """A block, once its own effects are taken as part of its noise."""

    def __init__(self, block: Block, variances: Variances) -> None:
        covariance = block.covariance(variances)
        growth = np.eye(len(block.totals)) + block.products @ covariance
        factor = lu_factor(growth, overwrite_a=True, check_finite=False)
        self.block = block
        self.precision, self.totals = (lu_solve(factor, b, check_finite=False) for b in (block.products, block.totals))
        self.deviance = np.log(np.abs(np.diag(factor[0]))).sum() - block.totals @ covariance @ self.totals
        self.reach: Floats = np.asarray(self.precision @ block.design)


class Solution:
    """The exact posterior, given the variances. `terms` has the term of each of the series' effects."""

    def __init__(self, blocks: Sequence[Block], terms: np.ndarray, variances: Variances) -> None:
        self.variances, self._terms = variances, terms
        self._sittings = [_Eliminated(block, variances) for block in blocks]
        priors = np.where(terms == "rater", variances["rater"], FLAT)
        precision, totals = np.diag(1 / priors), np.zeros(len(terms))
        for each in self._sittings:
            shared, design = each.block.shared, each.block.design
            precision[shared[:, None], shared] += np.asarray(design.T @ each.reach)
            totals[shared] += np.asarray(each.totals @ design)
        self._factor = cho_factor(precision.T, lower=True, overwrite_a=True, check_finite=False)
        self.effects: Floats = cho_solve(self._factor, totals, check_finite=False)
        determinants = 2 * np.log(np.diag(self._factor[0])).sum() + np.log(priors).sum()
        self.deviance = float(sum(each.deviance for each in self._sittings) + determinants - totals @ self.effects)
        self._pulls = [each.totals - each.reach @ self.effects[each.block.shared] for each in self._sittings]

    @cached_property
    def covariance(self) -> Floats:
        lower = np.tril(lapack.dpotri(self._factor[0], lower=True, overwrite_c=True)[0])
        return np.asarray(lower + np.tril(lower, -1).T)

    def slopes(self) -> Floats:
        """Of the deviance, along the log of each variance."""
        found = dict.fromkeys(self.variances, 0.0)
        for each, pulls in zip(self._sittings, self._pulls, strict=True):
            doubt = self.covariance[each.block.shared[:, None], each.block.shared]
            excess = each.precision - each.reach @ doubt @ each.reach.T - np.outer(pulls, pulls)
            for term, sharing in each.block.own.items():
                found[term] += self.variances[term] * float((sharing * excess).sum())
        squares = (np.diag(self.covariance) + self.effects**2)[self._terms == "rater"]
        found["rater"] += len(squares) - squares.sum() / self.variances["rater"]
        return np.array(list(found.values()))

    def mean_parts(self, shares: Sequence[Floats], *terms: str) -> tuple[Floats, Floats]:
        """What these terms add to each sitting, averaged over its columns by `shares`, and the covariance of that."""
        loadings = np.zeros((len(shares), len(self.effects)))
        means, own_doubt = np.zeros(len(shares)), np.zeros(len(shares))
        for n, (each, share) in enumerate(zip(self._sittings, shares, strict=True)):
            block, own = each.block, np.asarray(each.block.covariance(self.variances, terms) @ share)
            wanted = np.isin(self._terms[block.shared], terms)
            loadings[n, block.shared] = wanted * np.asarray(share @ block.design) - own @ each.reach
            means[n], own_doubt[n] = own @ each.totals, share @ own - own @ each.precision @ own
        sparse = csr_array(loadings)
        return means + loadings @ self.effects, sparse @ (sparse @ self.covariance).T + np.diag(own_doubt)

    def evidence(self, owners: Sequence[Indices]) -> dict[int, tuple[Floats, Floats]]:
        """What the marks say of each rater or station in each of its sittings: X'PX and X'Py, in the usual letters.

        `owners` numbers the owner of each block's columns, with -1 for none. X has a column for each of an owner's
        sittings, in order, and P is the precision of the whole model.
        """
        present = [np.unique(owner[owner >= 0]) for owner in owners]
        columns = [(owner[:, None] == own).astype(float) for owner, own in zip(owners, present, strict=True)]
        if not len(whose := np.concatenate(present)):
            return {}
        pairs = csr_array(membership(whose) @ membership(whose).T).sorted_indices()
        pairs.data = np.concatenate(list(self._between_sittings(columns, pairs)))
        pulls = np.concatenate([x.T @ each for x, each in zip(columns, self._pulls, strict=True)])
        rows, by_owner = np.split(pairs.data, pairs.indptr[1:-1]), np.argsort(whose, kind="stable")
        return {
            int(whose[own[0]]): (np.array([rows[row] for row in own]), pulls[own])
            for own in np.split(by_owner, np.flatnonzero(np.diff(whose[by_owner])) + 1)
        }

    def _between_sittings(self, columns: list[Floats], pairs: csr_array) -> Iterator[Floats]:
        """The entries of X'PX that `pairs` has, a sitting's rows at a time."""
        reaches = [x.T @ each.reach for x, each in zip(columns, self._sittings, strict=True)]
        shared = [np.tile(each.block.shared, len(reach)) for each, reach in zip(self._sittings, reaches, strict=True)]
        widths = np.concatenate([np.full(*reach.shape) for reach in reaches])
        values = np.concatenate([reach.ravel() for reach in reaches])
        every = csr_array(
            (values, np.concatenate(shared), np.append(0, widths.cumsum())), (len(widths), len(self.effects))
        )
        start = 0
        for each, x, reach in zip(self._sittings, columns, reaches, strict=True):
            own = pairs[start : start + len(reach)].tocoo()
            others, through = every[own.col].tocoo(), reach @ self.covariance[each.block.shared]
            explained = np.bincount(others.row, others.data * through[own.row[others.row], others.col], own.nnz)
            yield (own.col == start + own.row) * (each.precision @ x * x).sum(axis=0)[own.row] - explained
            start += len(reach)


def fit(blocks: Sequence[Block], terms: np.ndarray) -> Solution:
    """At the likeliest variances, by restricted maximum likelihood with a log-normal prior on each."""
    usual = 2 * np.log(list(USUAL_SDS.values()))
    # The deviance is steeper for a term with more effects. In these units it is about as steep for each.
    effects = [sum((block.own[term].diagonal() > 0).sum() for block in blocks) for term in ("post", "circuit")]
    units = 1 / np.sqrt(1 + np.array([effects[0] / 16, effects[0] / 8, effects[0] / 16, effects[1] / 8]))

    @lru_cache(maxsize=1)
    def solved(*point: float) -> Solution:
        return Solution(blocks, terms, dict(zip(USUAL_SDS, np.exp(usual + units * point).tolist(), strict=True)))

    def objective(point: Floats) -> tuple[float, Floats]:
        solution, away = solved(*point), units * point / (2 * _LOG_SD_DOUBT)
        return solution.deviance + away @ away, units * (solution.slopes() + away / _LOG_SD_DOUBT)

    bounds = [(-8 / unit, 5 / unit) for unit in units]
    best = minimize(objective, 0 * usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 0.1, "ftol": 0})
    return solved(*best.x)
