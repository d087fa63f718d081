"""Score averaging, the paper's baseline: a candidate's ability is their mean mark, whoever gave it."""

import numpy as np
from scipy.special import stdtrit

from osce.exam.grouping import Floats
from osce.irt.design import Design
from osce.results.model import Ability, RaterModel


def percentages(design: Design) -> Floats:
    """Each score, as a percentage of its item's maximum."""
    return 100 * design.given / design.pair_maxima[design.pair]


def average(design: Design, seed: int) -> RaterModel:
    """Intervals are Student's, on the scatter of scores about each candidate's mean, pooled over candidates."""
    scores, counts = percentages(design), np.bincount(design.candidate)
    means, freedom = np.bincount(design.candidate, scores) / counts, len(scores) - len(counts)
    scatter = np.sqrt(((scores - means[design.candidate]) ** 2).sum() / freedom) if freedom else scores.std(ddof=1)
    errors, t = scatter / np.sqrt(counts), stdtrit(freedom or len(scores) - 1, 0.975)
    candidates = [
        Ability(
            candidate=name, ability=mean, sd=sd, low=max(0, mean - t * sd), high=min(100, mean + t * sd), group=g + 1
        )
        for name, mean, sd, g in zip(design.candidates, means, errors, design.links.candidate_cluster, strict=True)
    ]
    no_sampling: dict[str, object] = {
        "rhat_max": None,
        "ess_min": None,
        "divergences": 0,
        "draws": 0,
        "seed": seed,
        "software": {},
    }
    found = {"ability_range": (means.min(), means.max()), "candidates": candidates}
    return RaterModel.model_validate({"model": "averaging", "converged": True} | no_sampling | found)
