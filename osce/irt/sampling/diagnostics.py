"""Whether the chains can be believed (Vehtari et al. 2021).

A whole exam reports thousands of parameters. These take them many at a time, where ArviZ takes ten times as long.
Arrays are parameters by chains by draws.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.special import ndtri

from osce.exam.grouping import Floats

MAX_RHAT = 1.02
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.005
_AT_ONCE = 100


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
    draws, found = reported[0].shape[1], []
    for values in (rows[n : n + _AT_ONCE] for rows in reported for n in range(0, len(rows), _AT_ONCE)):
        # A yes/no item's step and a lone rater's consistency are fixed by their constraints.
        free = values[np.ptp(values, axis=1) > 1e-9].reshape(-1, chains, draws // chains)
        if (np.ptp(free, axis=2) == 0).any():
            return Convergence(None, None, divergences, draws)
        if len(free):
            found.append(rhat_and_ess(free))
    if not found:
        return Convergence(None, None, divergences, draws)
    rhat, ess = np.concatenate(found, axis=1)
    return Convergence(float(rhat.max()), float(ess.min()), divergences, draws)


def rhat_and_ess(values: Floats) -> tuple[Floats, Floats]:
    """Rank-normalised split R-hat, the worse of the bulk's and the tails', and the bulk effective sample size."""
    half = values.shape[2] // 2
    split = np.concatenate([values[..., :half], values[..., -half:]], axis=1)
    bulk, tails = _normal_scores(split), _normal_scores(np.abs(split - np.median(split, axis=(1, 2), keepdims=True)))
    return np.maximum(_rhat(bulk), _rhat(tails)), _ess(bulk)


def _normal_scores(values: Floats) -> Floats:
    flat = values.reshape(len(values), -1)
    scores, count = np.empty_like(flat), flat.shape[1]
    np.put_along_axis(scores, np.argsort(flat), ndtri((np.arange(count) + 5 / 8) / (count + 1 / 4))[None], axis=1)
    return scores.reshape(values.shape)


def _variances(values: Floats) -> tuple[Floats, Floats]:
    """Within chains, and over all of them."""
    within = values.var(axis=2, ddof=1).mean(axis=1)
    return within, within * (1 - 1 / values.shape[2]) + values.mean(axis=2).var(axis=1, ddof=1)


def _rhat(values: Floats) -> Floats:
    within, overall = _variances(values)
    return np.asarray(np.sqrt(overall / within))


def _ess(values: Floats) -> Floats:
    """Autocorrelations are summed in pairs, while those stay positive and keep falling (Geyer 1992)."""
    (_, chains, draws), (within, overall) = values.shape, _variances(values)
    size = fft.next_fast_len(2 * draws, real=True)
    power = np.abs(fft.rfft(values - values.mean(axis=2, keepdims=True), size)) ** 2
    covariance = fft.irfft(power.mean(axis=1), size)[:, : draws - draws % 2] / draws
    correlation = 1 - (within[:, None] - covariance) / overall[:, None]
    correlation[:, 0] = 1
    pairs = np.maximum(np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1), 0)
    # The first correlation left out still counts if it is positive, which steadies the sum for antithetic chains.
    last = np.take_along_axis(correlation[:, ::2], pairs.argmin(axis=1)[:, None], axis=1)[:, 0]
    time = 2 * pairs.sum(axis=1) - 1 + np.maximum(last, 0)
    return np.asarray(chains * draws / np.maximum(time, 1 / np.log10(chains * draws)))
