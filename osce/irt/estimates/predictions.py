"""What a fitted model expects of each score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from osce.exam.grouping import Floats
from osce.irt.curves import category_moments, draw_categories, log_probabilities
from osce.irt.design import Design
from osce.irt.posterior import Draws

_CHUNK = 250
_TINY = 1e-12


@dataclass(frozen=True)
class Chunk:
    pair: int
    scores: slice
    logs: Floats
    """Log probabilities: categories by scores by draws."""
    log_likelihood: Floats
    """Of the score that was given: scores by draws."""


def chunks(design: Design, draws: Draws) -> Iterator[Chunk]:
    """A few scores at a time: every score's likelihood in every draw would not fit in memory."""
    for pair, run in enumerate(design.pair_score_slices):
        curve = draws.curve(design, pair)
        for start in range(run.start, run.stop, _CHUNK):
            scores = slice(start, min(start + _CHUNK, run.stop))
            logs = log_probabilities(draws.seen(design, design.pair_item[pair], design.performance[scores]), *curve)
            yield Chunk(pair, scores, logs, logs[design.category[scores], np.arange(logs.shape[1])])


def pointwise_waic(log_likelihood: Floats) -> Floats:
    """On the deviance scale (Watanabe 2010)."""
    top = log_likelihood.max(axis=1)
    log_mean = top + np.log(np.exp(log_likelihood - top[:, None]).mean(axis=1))
    return np.asarray(-2 * (log_mean - log_likelihood.var(axis=1, ddof=1)))


@dataclass(frozen=True)
class Predictions:
    """Over the posterior. Arrays have a value for each score, unless they say otherwise."""

    probability: Floats
    residual: Floats
    """In categories, like `variance`."""
    variance: Floats
    expected_mark: Floats
    expected_counts: Floats
    """Pairs by categories."""
    waic: float
    ppp: float
    """The paper's posterior predictive p-value, for the mean standardised residual."""

    @classmethod
    def of(cls, design: Design, draws: Draws, seed: int) -> "Predictions":
        rng = np.random.default_rng(seed)
        probability, mean, variance, mark, waic = np.empty((5, len(design.category)))
        counts, excess = np.zeros_like(design.pair_counts, dtype=float), np.zeros(draws.count)
        for chunk in chunks(design, draws):
            scores, given, by_draw = chunk.scores, design.category[chunk.scores], np.exp(chunk.logs)
            chances = by_draw.mean(axis=2)
            probability[scores] = chances[given, np.arange(len(given))]
            mean[scores], variance[scores] = category_moments(chances)
            mark[scores] = design.marks(chunk.pair) @ chances
            counts[chunk.pair, : len(chances)] += chances.sum(axis=1)
            waic[scores] = pointwise_waic(chunk.log_likelihood)
            # The expected score is the same for the replicate and the observation, so it cancels.
            deviation = np.sqrt(np.maximum(category_moments(by_draw)[1], _TINY))
            excess += ((draw_categories(by_draw, rng) - given[:, None]) / deviation).sum(axis=0)
        residual, variance = design.category - mean, np.maximum(variance, _TINY)
        return cls(probability, residual, variance, mark, counts, float(waic.sum()), float((excess >= 0).mean()))
