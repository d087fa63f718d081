"""How often ordinary exams need Stan's second run: `python -m benchmarks.convergence [COUNT [FIRST_SEED]]`."""

import os
import sys

import numpy as np
import pandas as pd

from app.config import Config
from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from osce.irt.choice import choose
from osce.irt.fitting import fit_rater_model
from osce.irt.sampling.inference import Sampler
from tests.support import read


def varied_exam(seed):
    """What kind of exam it is, and its scores."""
    rng = np.random.default_rng(seed)

    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    circuits = one_of(1, 2, 2, 3, 4, 6)
    options = {
        "candidates": circuits * one_of(8, 12, 20, 30, 40) + 4,
        "circuits": circuits,
        "stations": one_of(4, 6, 8, 10, 12, 16),
        "items": one_of(4, 6, 8, 12, 16),
        "categories": one_of(2, 3, 3, 4, 5),
        "severity_sd": one_of(0, 0.15, 0.3, 0.45),
        "difficulty": one_of(0, -0.4, -0.4, -0.9),
    }
    kinds = {
        "mixed circuits": {},
        "unlinked circuits": {"design": "circuits", "circuit_sd": 0.2},
        "linked by videos": {"design": "circuits", "circuit_sd": 0.2, "videos": 2},
        "double marking": {"marked_by": min(2, circuits)},
        "three domains": {"correlations": ((1, 0.7, 0.7), (0.7, 1, 0.7), (0.7, 0.7, 1))},
        "new stations on a second day": {},
    }
    kind = list(kinds)[seed % len(kinds)]
    scores = make_exam(**options, **kinds[kind], seed=seed)[0]
    if "second day" in kind:
        second = make_exam(**options, seed=seed + 10_000)[0]
        renamed = {name: second[name].str.replace("0", "5", n=1) for name in ("candidate", "rater")}
        renamed["station"] = second["station"].str.replace("S", "T")
        scores = pd.concat([scores, second.assign(**renamed)])
    return kind, scores.assign(linking_only=scores["candidate"].str.startswith("Video"))


def main(count=50, first_seed=1000):
    print_headings("seed", "exam", "scores", "runs", "converged", "R-hat", "worst ESS", "divergences", "CPU seconds")
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        (kind, scores), stages, before = varied_exam(seed), [], sum(os.times()[:4])
        sampler = Sampler(1, Config().cache_dir, stages.append)
        model = fit_rater_model(choose(read(scores), "auto"), sampler).rater_model
        runs = sum(progress.stage == "Checking convergence" for progress in stages)
        checks = f"{model.rhat_max:.3f}", f"{model.ess_min:,.0f}", model.divergences
        print_row(seed, kind, f"{len(scores):,}", runs, model.converged, *checks, f"{sum(os.times()[:4]) - before:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
