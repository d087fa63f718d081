"""Fit a list of terms, and read off their effects."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array

from osce.effects.mixed.equations import Equations, Solution
from osce.effects.mixed.integration import DRAWS, integrated, with_few_levels
from osce.effects.mixed.terms import NOISE, Covariances, Term, product
from osce.effects.mixed.variances import WEAK_PRIOR, likeliest
from osce.exam.grouping import Floats

_SEED = 0
_VALUES_AT_ONCE = 2_000_000


def fit(
    outcomes: Floats,
    terms: list[Term],
    weights: Floats | None = None,
    *,
    covariances: Covariances | None = None,
    prior: float = WEAK_PRIOR,
) -> "Posterior":
    """`outcomes` is ratings by outcomes, with NaN for what is missing. The same input always gives the same answer.

    Each outcome's mean is taken off, so some fixed term should cover every rating. A rating's noise has the noise's
    covariance divided by its weight. If `covariances` are given they are taken as known, and nothing is integrated.
    """
    if len({NOISE, *(term.name for term in terms)}) <= len(terms):
        raise ValueError("Each term needs a name of its own.")
    if any((np.diff(term.matrix.indptr) != 1).any() for term in terms if term.kind == "nested"):
        raise ValueError("Every rating needs one level of a nested term.")
    root = np.ones(len(outcomes)) if weights is None else np.sqrt(weights)
    centred = outcomes - np.nanmean(outcomes, axis=0)
    spread = np.nanstd(centred, axis=0)
    unit = np.where(spread > 1e-9, spread, 1)
    weighted = [replace(term, matrix=csr_array(diags_array(root) @ term.matrix)) for term in terms if term.levels]
    equations = Equations(centred / unit * root[:, None], weighted)
    if covariances is None:
        return Posterior(centred, terms, unit, *likeliest(equations, prior))
    known = {name: covariance / np.outer(unit, unit) for name, covariance in covariances.items()}
    return Posterior(centred, terms, unit, Solution(equations, known), None)


class Posterior:
    """Everything is in the outcomes' own units. Effects are levels by outcomes, and their draws have a third axis."""

    def __init__(
        self,
        centred: Floats,
        terms: list[Term],
        unit: Floats,
        solution: Solution,
        freedom: float | None,
        flat: bool = False,
    ) -> None:
        self.terms = {term.name: term for term in terms}
        self._centred, self._solution, self._unit = centred, solution, unit
        self._equations = solution.equations
        self._nested = {term.name: term.matrix for term in solution.equations.terms if term.kind == "nested"}
        self._freedom, self._flat = freedom, flat

    @cached_property
    def _sampled(self) -> tuple[Floats, Covariances]:
        return integrated(self._solution, self._freedom, np.random.default_rng(_SEED), self._flat)

    @cached_property
    def cautious(self) -> "Posterior":
        """Under a flat prior on the variances of terms with few levels.

        The usual prior gives the better estimates where levels hardly differ. Where they do differ it draws them too
        far together, and only this one's intervals hold.
        """
        if not with_few_levels(self._equations.crossed):
            return self
        return Posterior(self._centred, list(self.terms.values()), self._unit, self._solution, self._freedom, True)

    @cached_property
    def _means(self) -> Floats:
        return np.asarray(self._sampled[0].mean(axis=2))

    @property
    def likeliest_covariances(self) -> Covariances:
        return {name: each * np.outer(self._unit, self._unit) for name, each in self._solution.covariances.items()}

    @property
    def covariances(self) -> Covariances:
        """The likeliest ones, except that a term with few levels has the middle of its posterior."""
        sampled = {name: each * np.outer(self._unit, self._unit) for name, each in self._sampled[1].items()}
        return self.likeliest_covariances | sampled

    def means(self, name: str) -> Floats:
        if name not in self._nested:
            return self._means[self._equations.columns.get(name, slice(0))] * self._unit
        pulls = self._solution.weighted(self._equations.outcomes - self._equations.design @ self._means)
        return np.asarray(self._nested[name].T @ pulls @ self._solution.covariances[name] * self._unit)

    def draws(self, name: str) -> Floats:
        """Draws of different terms go together, so their sums and contrasts have the right error."""
        if name not in self._nested:
            return self._sampled[0][self._equations.columns.get(name, slice(0))] * self._unit[:, None]
        rng, half = np.random.default_rng([_SEED, 1]), DRAWS // 2
        batches = np.array_split(np.arange(half), min(half, 1 + self._centred.size * half // _VALUES_AT_ONCE))
        found = np.empty((self.terms[name].levels, len(self._unit), DRAWS))
        for batch in batches:
            scatter = self._nested_scatter(name, len(batch), rng)
            for at, sign in ((batch, 1), (batch + half, -1)):
                left = self._equations.outcomes[..., None] - product(self._equations.design, self._sampled[0][..., at])
                found[..., at] = self._nested_means(name, left) + sign * scatter
        return found * self._unit[:, None]

    def _nested_means(self, name: str, left: Floats) -> Floats:
        totals = product(csr_array(self._nested[name].T), self._solution.weighted(left))
        return np.asarray(self._solution.covariances[name] @ totals)

    def _nested_scatter(self, name: str, draws: int, rng: np.random.Generator) -> Floats:
        """Errors of estimation, found by simulating effects and ratings and then estimating the one from the other."""

        def simulated(term: str, levels: int) -> Floats:
            root = np.linalg.cholesky(self._solution.covariances[term])
            return np.asarray(root @ rng.normal(size=(levels, len(root), draws)))

        effects = {term: simulated(term, matrix.shape[1]) for term, matrix in self._nested.items()}
        ratings = simulated(NOISE, len(self._centred))
        for term, matrix in self._nested.items():
            ratings += product(matrix, effects[term])
        return effects[name] - self._nested_means(name, ratings)

    def part(self, *names: str) -> Floats:
        """What these terms add to each rating, as ratings by outcomes."""
        return sum(
            (product(self.terms[name].matrix, self.means(name)) for name in names), np.zeros(self._centred.shape)
        )

    @cached_property
    def residuals(self) -> Floats:
        """Ratings by outcomes, with NaN where an outcome is missing."""
        return self._centred - self.part(*self.terms)
