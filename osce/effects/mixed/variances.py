"""The likeliest variances: restricted maximum likelihood (REML), with a weak prior that keeps them off zero.

Each step is Newton's with the average information (Gilmour et al. 1995), so a large exam needs only two or three.
The prior is a Wishart (Chung et al. 2015), on outcomes whose variance is 1. The noise also gets a little more
scatter than the ratings have, since in a tiny exam the effects could otherwise explain every mark.
"""

import numpy as np
from scipy.linalg import block_diag

from osce.effects.mixed.equations import Equations, Solution
from osce.effects.mixed.terms import NOISE, Covariances
from osce.exam.grouping import Floats

WEAK_PRIOR = 0.5
_LEAST_START = 1e-3
_MOST_STEPS, _MOST_HALVINGS = 60, 30
_CLOSE_ENOUGH = 0.04
"""The gain in deviance, for each unit of the prior's weight, that is not worth another step."""


def likeliest(equations: Equations, prior: float = WEAK_PRIOR) -> tuple[Solution, float]:
    """With Satterthwaite's degrees of freedom for the first outcome's noise. As `prior` goes to zero, it is REML."""
    start = _by_analysis_of_variance(equations)
    space = _Space(list(start), equations.width)
    point = space.point(start)
    solution = Solution(equations, space.covariances(point))
    for _ in range(_MOST_STEPS):
        slope, curvature = _slope_and_curvature(solution, space)
        step, gain = space.best_step(point, slope, curvature, prior)
        before = solution.deviance + space.penalty(point, prior)
        for _ in range(_MOST_HALVINGS):
            solution = Solution(equations, space.covariances(point + step))
            shortfall = solution.deviance + space.penalty(point + step, prior) - before
            if shortfall < 0 or gain < _CLOSE_ENOUGH * prior:
                break
            step /= 2
        point = point + step
        # Where the step gained what was foreseen, the deviance is quadratic and its least value has been reached.
        if shortfall >= 0 or min(gain, 4 * abs(gain + shortfall)) < _CLOSE_ENOUGH * prior:
            break
    doubt = np.linalg.inv(curvature + prior * space.penalty_derivatives(point)[1])
    return solution, float(point[0] ** 2 / doubt[0, 0])


def _by_analysis_of_variance(equations: Equations) -> Covariances:
    """A start: each term in turn takes its means off what the others have left."""
    seen, left, found = equations.observed, equations.outcomes, {}
    together = np.maximum(seen.T @ seen.astype(float), 1) / len(seen)
    noise = np.eye(equations.width)
    for term in sorted(equations.terms, key=lambda term: (term.kind != "fixed", term.levels)):
        weights = term.matrix.power(2).T @ seen
        rest = left - seen * (term.matrix @ (term.matrix.T @ left / np.maximum(weights, 1e-12)))
        if len(seen) - term.levels < 2:
            found[term.name] = noise = noise / 2
            continue
        noise = rest.T @ rest / together / (len(seen) - term.levels)
        between = (left.T @ left - rest.T @ rest) / together - term.levels * noise
        found[term.name], left = between / max(weights.max(axis=1).sum(), 1), rest
    random = [term.name for term in equations.terms if term.kind != "fixed"]
    return {name: _positive(each) for name, each in [(NOISE, noise), *((name, found[name]) for name in random)]}


def _positive(covariance: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(covariance)
    return np.asarray(directions * np.maximum(sizes, _LEAST_START) @ directions.T)


class _Space:
    """The covariances as one vector of their different entries. The noise comes first."""

    def __init__(self, names: list[str], width: int) -> None:
        self.names, self._entries = names, np.triu_indices(width)
        one_sided = np.eye(width)[self._entries[0], :, None] * np.eye(width)[self._entries[1], None, :]
        self.basis = np.maximum(one_sided, one_sided.mT)

    def point(self, covariances: Covariances) -> Floats:
        return np.concatenate([covariances[name][self._entries] for name in self.names])

    def _matrices(self, point: Floats) -> Floats:
        return np.tensordot(point.reshape(len(self.names), -1), self.basis, 1)

    def covariances(self, point: Floats) -> Covariances:
        return dict(zip(self.names, self._matrices(point), strict=True))

    def penalty(self, point: Floats, prior: float) -> float:
        """Minus twice the log prior, which is infinite for what is not a covariance."""
        sizes = np.linalg.eigvalsh(self._matrices(point))
        return float(prior * ((sizes - np.log(sizes)).sum() + (1 / sizes[0]).sum())) if sizes.min() > 0 else np.inf

    def best_step(self, point: Floats, slope: Floats, curvature: Floats, prior: float) -> tuple[Floats, float]:
        """To the least value of a quadratic deviance plus the exact penalty, with the gain that this foresees."""

        def value(step: Floats, weight: float) -> float:
            return float(slope @ step + step @ curvature @ step / 2 + self.penalty(point + step, weight))

        step = np.zeros_like(point)
        # A stronger prior first keeps the path away from the edge, along which Newton's method would crawl.
        for weight in np.geomspace(max(prior, 10), prior, 1 + int(np.log10(max(10 / prior, 1)))):
            for _ in range(_MOST_STEPS):
                own_slope, own_curvature = self.penalty_derivatives(point + step)
                downhill = -(slope + curvature @ step + weight * own_slope)
                move, before = np.linalg.solve(curvature + weight * own_curvature, downhill), value(step, weight)
                if downhill @ move < 1e-6 * weight:
                    break
                moves = (move / 2**halvings for halvings in range(_MOST_HALVINGS))
                step = step + next((each for each in moves if value(step + each, weight) < before), 0)
        return step, value(0 * step, prior) - value(step, prior)

    def penalty_derivatives(self, point: Floats) -> tuple[Floats, Floats]:
        inverses = np.linalg.inv(self._matrices(point))
        turned = inverses[:, None] @ self.basis
        slope, curvature = np.trace(self.basis - turned, axis1=2, axis2=3), np.einsum("taij,tbji->tab", turned, turned)
        slope[0] -= np.einsum("aij,ji->a", turned[0], inverses[0])
        curvature[0] += 2 * np.einsum("aij,bjk,ki->ab", turned[0], turned[0], inverses[0])
        return slope.ravel(), block_diag(*curvature)


def _slope_and_curvature(solution: Solution, space: _Space) -> tuple[Floats, Floats]:
    """Of the deviance. The curvature is the mean of the observed and the expected, which needs no more traces."""
    pulls, matrices = solution.pulls, {term.name: term.matrix for term in solution.equations.terms}
    spread = [pulls if name == NOISE else matrices[name] @ (matrices[name].T @ pulls) for name in space.names]
    moved = np.stack([each @ direction for each in spread for direction in space.basis], axis=2)
    traces = solution.traces([(name, direction) for name in space.names for direction in space.basis])
    flat = moved.reshape(pulls.size, -1)
    return traces - pulls.ravel() @ flat, flat.T @ solution.projected(moved).reshape(flat.shape)
