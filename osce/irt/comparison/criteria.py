"""Information criteria: WAIC, WBIC (Watanabe 2013) and PSIS-LOO (Vehtari et al. 2017)."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from osce.exam.grouping import Floats, Indices
from osce.irt.design import Design
from osce.irt.estimates.predictions import chunks, pointwise_waic
from osce.irt.posterior import Draws


@dataclass(frozen=True)
class Criteria:
    waic: float
    loo: Floats
    """Each score's part, on the deviance scale."""
    pareto_k_max: float | None
    pareto_k_high: int

    @classmethod
    def of(cls, design: Design, draws: Draws) -> "Criteria":
        waic, loo, pareto_k = np.empty((3, len(design.category)))
        for chunk in chunks(design, draws):
            waic[chunk.scores] = pointwise_waic(chunk.log_likelihood)
            loo[chunk.scores], pareto_k[chunk.scores] = pointwise_loo(chunk.log_likelihood.astype(float))
        # The limit of Vehtari et al. (2024), which is stricter than 0.7 below 2,200 draws.
        limit = min(0.7, 1 - 1 / np.log10(draws.count))
        largest = float(pareto_k.max()) if np.isfinite(pareto_k.max()) else None
        return cls(float(waic.sum()), loo, largest, int((~(pareto_k <= limit)).sum()))


def pointwise_loo(log_likelihood: Floats) -> tuple[Floats, Floats]:
    """Each score's deviance when it is left out, and its Pareto k. A score that is certain has no tail to fit."""
    elpd, pareto_k = log_likelihood.mean(axis=1), np.zeros(len(log_likelihood))
    if (varies := log_likelihood.std(axis=1) > 1e-6).any():
        elpd[varies], pareto_k[varies], _ = array_stats.loo(log_likelihood[varies, None, :])
    return -2 * elpd, pareto_k


def wbic_temperature(design: Design) -> float:
    return min(1.0, 1 / float(np.log(len(design.category))))


def log_likelihoods(design: Design, draws: Draws) -> Floats:
    """Of all the scores, in each draw."""
    return np.asarray(sum(chunk.log_likelihood.sum(axis=0, dtype=float) for chunk in chunks(design, draws)))


def difference_error(differences: Floats, candidate: Indices) -> float:
    """Of a summed difference: over scores or, if that is larger, over candidates, whose scores are not independent."""
    return max(
        float(np.sqrt(len(parts) * parts.var(ddof=1))) for parts in (differences, np.bincount(candidate, differences))
    )
