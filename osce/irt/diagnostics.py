"""Whether the chains can be believed (Vehtari et al. 2021)."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from osce.irt.grouping import Floats

MAX_RHAT = 1.02
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.005


@dataclass(frozen=True)
class Convergence:
    rhat_max: float | None
    ess_min: float | None
    divergences: int
    draws: int

    @property
    def faults(self) -> list[str]:
        if self.rhat_max is None or self.ess_min is None:
            return ["a chain never moved"]
        checks = (
            (self.rhat_max < MAX_RHAT, f"R-hat reached {self.rhat_max:.3f} (it must be under {MAX_RHAT})"),
            (self.ess_min >= MIN_ESS, f"the effective sample size fell to {self.ess_min:.0f} (it must be {MIN_ESS})"),
            (
                self.divergences < MAX_DIVERGENT_SHARE * self.draws,
                f"{self.divergences:,} of {self.draws:,} draws diverged (under {MAX_DIVERGENT_SHARE:.1%} may)",
            ),
        )
        return [fault for passed, fault in checks if not passed]


def convergence(reported: list[Floats], chains: int, divergences: int) -> Convergence:
    values = np.concatenate(reported)
    draws = values.shape[1]
    # A yes/no item's step and a lone rater's consistency are fixed by their constraints.
    free = values[np.ptp(values, axis=1) > 0].reshape(-1, chains, draws // chains)
    if len(free) == 0 or (np.ptp(free, axis=2) == 0).any():
        return Convergence(None, None, divergences, draws)
    return Convergence(float(array_stats.rhat(free).max()), float(array_stats.ess(free).min()), divergences, draws)
