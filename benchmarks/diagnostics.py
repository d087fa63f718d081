"""What arviz-stats would add to a fit, if it computed R-hat and ESS: `python -m benchmarks.diagnostics FILE...`."""

import os
import sys
from pathlib import Path
from unittest import mock

import numpy as np
from arviz_stats.base import array_stats

from app.config import Config
from benchmarks.study import print_headings, print_row
from osce.irt.choice import choose
from osce.irt.fitting import fit_rater_model
from osce.irt.sampling import diagnostics
from osce.irt.sampling.inference import Sampler
from tests.support import on_disk, read


def timed(function, *arguments):
    """Its result and its CPU seconds, with those of its child processes."""
    start = sum(os.times()[:4])
    return function(*arguments), sum(os.times()[:4]) - start


def by_arviz(values):
    return array_stats.rhat(values), array_stats.ess(values), array_stats.ess(values, method="tail", prob=(0.05, 0.95))


def measure(path):
    choice, sampler = choose(read(*on_disk(path)), "auto"), Sampler(1, Config().cache_dir, lambda _: None)
    with mock.patch.object(diagnostics, "rhat_and_ess", wraps=diagnostics.rhat_and_ess) as spy:
        fitted, whole = timed(fit_rater_model, choice, sampler)
    batches, model = [call.args[0] for call in spy.call_args_list], fitted.rater_model
    (ours, our_time), (theirs, their_time) = (
        timed(lambda f: np.hstack([f(b) for b in batches]), f) for f in (diagnostics.rhat_and_ess, by_arviz)
    )
    times = (f"{seconds:.2f} s" for seconds in (whole, our_time, their_time))
    print_row(path.name, f"{ours.shape[1]:,}", *times, f"{(their_time - our_time) / whole:.1%}")
    for name, (rhat, bulk, tail) in {"ours": ours, "arviz-stats": theirs}.items():
        print(f"{name}: R-hat {rhat.max():.4f}, ESS {bulk.min():.0f}, tail ESS {tail.min():.0f}", file=sys.stderr)
    assert model.converged


if __name__ == "__main__":
    print_headings("exam", "parameters", "whole fit", "our checks", "arviz-stats", "it would add")
    for name in sys.argv[1:]:
        measure(Path(name))
