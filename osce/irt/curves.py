"""Category probabilities and what follows from them. The plain form of the likelihood in stan/."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from osce.exam.grouping import Floats
from osce.results.model import Curve, PairEstimate, RaterModel

D = 1.7


def log_probabilities(ability: ArrayLike, slope: ArrayLike, thresholds: ArrayLike) -> Floats:
    """Equation 4 of Uto et al. Categories, like `thresholds`, run along the first axis; the rest broadcast."""
    gains = np.asarray(slope) * (np.asarray(ability) - np.asarray(thresholds))
    logits = np.zeros((len(gains) + 1, *gains.shape[1:]), dtype=gains.dtype)
    for step, gain in enumerate(gains):
        logits[step + 1] = logits[step] + gain
    logits -= logits.max(axis=0)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=0)))


def category_probabilities(ability: ArrayLike, slope: ArrayLike, thresholds: ArrayLike) -> Floats:
    return np.exp(log_probabilities(ability, slope, thresholds))


def category_moments(probabilities: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of the category."""
    categories = np.arange(len(probabilities), dtype=probabilities.dtype).reshape(-1, *[1] * (probabilities.ndim - 1))
    mean = (categories * probabilities).sum(axis=0)
    return mean, ((categories - mean) ** 2 * probabilities).sum(axis=0)


def draw_categories(probabilities: Floats, rng: np.random.Generator) -> Floats:
    left = rng.random(probabilities.shape[1:], dtype=np.float32)
    category = np.zeros(left.shape)
    for probability in probabilities[:-1]:
        left -= probability
        category += left >= 0
    return category


def fisher_information(probabilities: Floats, slope: float) -> Floats:
    """Equation 7 of Uto et al."""
    return slope**2 * category_moments(probabilities)[1]


def standard_error(information: Floats) -> Floats:
    return np.asarray(np.maximum(information, 1e-12) ** -0.5)


def ability_grid(abilities: ArrayLike, points: int = 121) -> Floats:
    """From −3 to 3, as in the paper's figures, or further if any candidate is."""
    reach = max(3.0, np.ceil(np.abs(abilities).max()))
    return np.linspace(-reach, reach, points)


def ability_density(abilities: Floats) -> Curve | None:
    """A Gaussian kernel estimate, with Scott's bandwidth."""
    if len(abilities) < 2 or (width := abilities.std(ddof=1) * len(abilities) ** -0.2) < 1e-6:
        return None
    grid = np.linspace(abilities.min() - 3 * width, abilities.max() + 3 * width, 121)
    kernels = np.exp(-0.5 * ((grid[:, None] - abilities) / width) ** 2) / (width * np.sqrt(2 * np.pi))
    return Curve(ability=grid.tolist(), value=kernels.mean(axis=1).tolist())


@dataclass(frozen=True)
class Curves:
    marks: list[float]
    ability: Floats
    probabilities: Floats
    standard_error: Floats


def pair_curves(model: RaterModel, pair: PairEstimate, points: int = 121) -> Curves:
    """One rater's curves on one item, at the posterior means, as in the paper's figures."""
    item = next(item for item in model.items if (item.station, item.item) == (pair.station, pair.item))
    rater = next(rater for rater in model.raters if rater.rater == pair.rater)
    rater_steps = next(scale.steps for scale in rater.scales if scale.marks == item.marks)
    # A yes/no item has no steps: its one threshold is the location.
    thresholds = pair.severity + np.add(item.steps or [0.0], rater_steps or [0.0])
    slope = D * (pair.slope or item.discrimination * (rater.consistency or 1))
    ability = ability_grid(model.ability_range or 0, points)
    probabilities = category_probabilities(ability, slope, thresholds[:, None])
    return Curves(item.marks, ability, probabilities, standard_error(fisher_information(probabilities, slope)))
