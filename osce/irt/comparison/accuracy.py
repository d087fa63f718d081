"""The accuracy experiment of Uto et al.: how well a few of each candidate's scores recover the ability from all."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from scipy.stats import dunnett

from osce.exam.grouping import Floats, Indices, group_sums, times
from osce.irt.averaging import percentages
from osce.irt.curves import log_probabilities
from osce.irt.design import Design, run_starts
from osce.irt.posterior import Draws
from osce.results.comparison import Accuracy

REPEATS = 50
SIZES = (20, 40)
CONTROL = "interaction"
_GRID = np.linspace(-5, 5, 401)


@dataclass(frozen=True)
class Estimator:
    from_all: Floats
    from_some: Callable[[Indices], Floats]


def by_model(design: Design, means: Draws) -> Estimator:
    """The posterior mean with everything but the candidate fixed at its estimate."""
    curves = (means.curve(design, pair) for pair in range(len(design.pair_item)))
    logs = np.concatenate([log_probabilities(_GRID, slope, thresholds[:, 0]) for slope, thresholds in curves])
    row = run_starts(design.pair_steps + 1)[design.pair] + design.category
    spread, luck = means.spreads[:2, 0] if len(means.spreads) else (1, 0)
    blur = softmax(-0.5 * ((_GRID[:, None] - _GRID) / max(luck, 1e-3)) ** 2, axis=0)

    def from_some(scores: Indices) -> Floats:
        seen, performance = np.unique(design.performance[scores], return_inverse=True)
        given = csr_array((np.ones(len(scores)), (performance, row[scores])), shape=(len(seen), len(logs)))
        found = times(given, logs)
        if len(means.performance):
            found = np.log(softmax(found, axis=1) @ blur + 1e-300)
        found = group_sums(found, design.posts.performance_candidate[seen])
        return np.asarray(softmax(found - (_GRID / spread) ** 2 / 2, axis=1) @ _GRID)

    return Estimator(means.ability[:, 0], from_some)


def by_averaging(design: Design) -> Estimator:
    marks = percentages(design)

    def from_some(scores: Indices) -> Floats:
        return np.bincount(design.candidate[scores], marks[scores]) / np.bincount(design.candidate[scores])

    return Estimator(from_some(np.arange(len(marks))), from_some)


def sample_sizes(design: Design) -> list[int]:
    """At most a quarter and a half of the usual candidate's scores, so that most of the yardstick is other scores."""
    usual = int(np.median(np.bincount(design.candidate)))
    return [min(SIZES[0], usual // 4), min(SIZES[1], usual // 2)] if usual >= 4 and len(design.candidates) > 2 else []


def experiment(design: Design, estimators: dict[str, Estimator], seed: int) -> dict[str, list[Accuracy]]:
    """Every estimator sees the same random scores. One that cannot tell any candidates apart is left out."""
    rng, sizes = np.random.default_rng(seed), sample_sizes(design)
    correlations = {name: np.empty((len(sizes), REPEATS)) for name in estimators}
    for at in np.ndindex(len(sizes), REPEATS):
        scores = random_scores(design.candidate, sizes[at[0]], rng)
        for name, estimator in estimators.items():
            correlations[name][at] = _correlation(estimator.from_some(scores), estimator.from_all)
    found = {name: values for name, values in correlations.items() if np.isfinite(values).all()}
    p_values = [_against_control({name: values[n] for name, values in found.items()}, rng) for n in range(len(sizes))]
    return {
        name: [
            Accuracy(scores=size, mean=repeats.mean(), sd=repeats.std(ddof=1), p_value=p.get(name))
            for size, repeats, p in zip(sizes, values, p_values, strict=True)
        ]
        for name, values in found.items()
    }


def random_scores(candidate: Indices, size: int, rng: np.random.Generator) -> Indices:
    """That many of each candidate's scores, or all of them if they have fewer."""
    shuffled = np.argsort(candidate + rng.random(len(candidate)))
    place = np.arange(len(candidate)) - run_starts(np.bincount(candidate))[candidate[shuffled]]
    return shuffled[place < size]


def _correlation(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if min(np.ptp(x), np.ptp(y)) > 1e-9 else np.nan


def _against_control(repeats: dict[str, Floats], rng: np.random.Generator) -> dict[str, float]:
    others = {name: values for name, values in repeats.items() if name != CONTROL}
    if CONTROL not in repeats or not others or np.ptp(repeats[CONTROL]) < 1e-12:
        return {}
    return dict(zip(others, dunnett(*others.values(), control=repeats[CONTROL], rng=rng).pvalue.tolist(), strict=True))
