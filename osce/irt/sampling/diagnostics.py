"""Whether the chains can be believed (Vehtari et al. 2021).

A whole exam reports thousands of parameters. These functions take many at a time, which arviz-stats does not:
docs/performance.md has what it would add to a fit. Arrays are parameters by chains by draws.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import fft
from scipy.special import ndtri

from osce.exam.grouping import Floats, Indices
from osce.findings.about_sampling import MAX_RHAT, MIN_ESS, Convergence, Parameter
from osce.runtime.cores import on_every_core

_AT_ONCE = 100


def convergence(
    reported: dict[str, Floats], chains: int, divergences: int, parameter: Callable[[str, int], Parameter]
) -> Convergence:
    """`parameter` says what a row of one of the reported arrays is."""
    checks = partial(Convergence, divergences=divergences, draws=next(iter(reported.values())).shape[1])
    batches = list(_free_rows(reported))
    places = [(name, row) for name, rows in batches for row in rows.tolist()]

    def by_chain(batch: tuple[str, Indices]) -> Floats:
        return reported[batch[0]][batch[1]].reshape(len(batch[1]), chains, -1)

    if not batches:
        return checks()
    stuck = np.concatenate([(np.ptp(by_chain(batch), axis=2) == 0).any(axis=1) for batch in batches])
    if stuck.any():
        return checks(worst=parameter(*places[stuck.argmax()]))
    rhat, bulk, tail = np.concatenate(on_every_core(lambda batch: rhat_and_ess(by_chain(batch)), batches), axis=1)
    failed = rhat.argmax() if rhat.max() >= MAX_RHAT else bulk.argmin() if bulk.min() < MIN_ESS else None
    worst = None if failed is None else parameter(*places[failed])
    return checks(rhat_max=rhat.max(), ess_min=bulk.min(), ess_tail_min=tail.min(), worst=worst)


def _free_rows(reported: dict[str, Floats]) -> Iterator[tuple[str, Indices]]:
    """The rows that vary, a few at a time. Constraints fix a yes/no item's step and a lone rater's consistency."""
    for name, values in reported.items():
        free = np.flatnonzero(np.ptp(values, axis=1) > 1e-9)
        for start in range(0, len(free), _AT_ONCE):
            yield name, free[start : start + _AT_ONCE]


def rhat_and_ess(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Rank-normalised split R-hat, the worse of the bulk's and the tails', then the bulk ESS and the tail ESS."""
    half = values.shape[2] // 2
    split = np.concatenate([values[..., :half], values[..., -half:]], axis=1)
    low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=(1, 2), keepdims=True)
    bulk, folded = _normal_scores(split), _normal_scores(np.abs(split - median))
    tails = [_ess(beyond.astype(values.dtype)) for beyond in (split <= low, split > high)]
    return np.maximum(_rhat(bulk), _rhat(folded)), _ess(bulk), np.fmin(*tails)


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
