"""How well a series recovers simulated truth: `python -m benchmarks.years [SERIES]`. `--speed [RSCRIPT]` times it.

The timing needs R with lme4, which the product and its tests do not.
"""

import sys
import time

import numpy as np
import pandas as pd

from benchmarks.beside_lme4 import by_lme4
from benchmarks.study import print_headings, print_row
from osce.series.joining import join
from tests.years import as_sat, simulate_years

DESIGNS = {
    "eight sittings of 120": {},
    "marks on a curve": {"curved": True},
    "unlinked, unequal circuits": {"mixed": False, "circuit_sd": 3},
    "one rater at each station": {"circuits": 1, "candidates": 40, "pool": 30},
    "nothing moves between sittings": {"use_sd": 0, "post_sd": 0},
    "two sittings": {"sittings": 2, "bank": 18},
}
LONG = {"sittings": 442, "candidates": 39, "stations": 18, "circuits": 1, "bank": 390, "pool": 862}


def against(gaps, truth):
    rows = [
        (gap.points, true, gap.interval[0] <= true <= gap.interval[1])
        for gap, true in zip(gaps, truth, strict=True)
        if gap
    ]
    return np.array(rows).reshape(-1, 3)


def recovered(seed, design):
    tables, truth = simulate_years(seed=seed, **design)
    series = join([as_sat(table, n) for n, table in enumerate(tables)])
    means = np.array([sitting.mean for sitting in series.sittings])
    return {
        "cohorts": against([sitting.cohort for sitting in series.sittings], truth["cohort"]),
        "raw": np.column_stack([means - means.mean(), truth["cohort"]]),
        "raters": against([rater.gap for rater in series.raters], truth["rater"][[r.rater for r in series.raters]]),
        "flags": np.array([(sum(f.level == "warning" for f in series.findings), len(series.stations))]),
    }


def recovery(repeats):
    of_each = ("cohorts correlate", "raw means do", "their intervals hold", "raters correlate", "their intervals hold")
    print_headings("design", *of_each, "steady stations flagged")
    for name, design in DESIGNS.items():
        runs = [recovered(seed, design) for seed in range(1000, 1000 + repeats)]
        cohorts, raw, raters, flags = (np.concatenate([run[part] for run in runs]) for part in runs[0])
        of_cohorts, of_raw, of_raters = (f"{np.corrcoef(each[:, :2].T)[0, 1]:.3f}" for each in (cohorts, raw, raters))
        held = (f"{each[:, 2].mean():.1%}" for each in (cohorts, raters))
        print_row(name, of_cohorts, of_raw, next(held), of_raters, next(held), f"{np.divide(*flags.sum(axis=0)):.1%}")


def speed(rscript="Rscript"):
    tables, _ = simulate_years(**LONG)
    start = time.process_time()
    sittings = [as_sat(table, n) for n, table in enumerate(tables)]
    digested = time.process_time()
    join(sittings)
    own = time.process_time() - digested
    whole = pd.concat(table.assign(sitting=f"Y{n}") for n, table in enumerate(tables))
    theirs = by_lme4(whole.assign(percent=100 * whole["score"] / whole["max"]), rscript).loc["seconds", "percent"]
    print_headings("ratings", "lme4", "the series", "over lme4", "every sitting's digest, made once")
    print_row(f"{len(whole):,}", f"{theirs:.1f} s", f"{own:.1f} s", f"{own / theirs:.2f}", f"{digested - start:.1f} s")


if __name__ == "__main__":
    speed(*sys.argv[2:]) if sys.argv[1:2] == ["--speed"] else recovery(int(sys.argv[1]) if sys.argv[1:] else 100)
