"""The model of ratings beside lme4, on the same ratings: `python -m benchmarks.beside_lme4 [RSCRIPT]`.

It needs R with lme4, which the product and its tests do not. It fails if the two disagree.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from benchmarks.without_raters import CORRELATED, as_ratings, settings_for
from osce import analysis
from osce.effects.fitting import model_of
from osce.effects.mixed import NOISE, Term, fit
from osce.exam.choices.settings import Settings

SIZES = ((300, 6), (3000, 60))
OUTCOMES = ("percent", "grade")
NAMES = {"rater": "rater", "candidate": "candidate", NOISE: "Residual"}


def by_lme4(table, rscript):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder, "ratings.csv"), index=False)
        command, env = [rscript, Path(__file__).with_name("lme4.R"), path], os.environ | {"OMP_NUM_THREADS": "1"}
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, env=env).stdout
    return pd.read_csv(io.StringIO(printed)).pivot(index="name", columns="outcome", values="value")


def terms_of(table):
    kinds = {"station": "fixed", "rater": "random", "candidate": "nested"}
    return [Term.of(name, pd.factorize(table[name], sort=True)[0], kind) for name, kind in kinds.items()]


def disagreement(table, theirs):
    """For each outcome alone and with no prior: in the variances as a share, and in raters' effects in their SDs."""
    for outcome in OUTCOMES:
        values, terms, other = table[[outcome]].to_numpy(float), terms_of(table), theirs[outcome]
        variances = fit(values, terms, prior=1e-4).likeliest_covariances
        raters = fit(values, terms, covariances=variances).means("rater")[:, 0]
        yield (
            max(abs(variances[name].item() / other[called] - 1) for name, called in NAMES.items()),
            np.abs(raters - other[sorted(set(table["rater"]))]).max() / raters.std(),
        )


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compared(candidates, circuits, rscript):
    given = settings_for()
    ratings = as_ratings(make_exam(candidates=candidates, circuits=circuits, **CORRELATED)[0], given)
    table, settings = (
        ratings.percentages("no_decision")[["candidate", "station", "rater", *OUTCOMES]],
        Settings(**given),
    )
    theirs = by_lme4(table, rscript)
    variances, effects = np.max(list(disagreement(table, theirs)), axis=0)
    assert variances < 0.005 and effects < 0.005, (variances, effects)
    seconds = (
        theirs.loc["seconds"].sum(),
        cpu_seconds(lambda: fit(table[list(OUTCOMES)].to_numpy(float), terms_of(table)).draws("rater")),
        cpu_seconds(lambda: model_of(ratings, settings).levels),
        cpu_seconds(lambda: analysis.model_ratings(ratings, settings)),
    )
    times = (f"{each:.2f} s" for each in seconds)
    return f"{len(table):,}", *times, f"{seconds[1] / seconds[0]:.2f}", f"{variances:.3%}", f"{effects:.4f}"


def main(rscript="Rscript"):
    rows = [compared(*size, rscript) for size in SIZES]
    times = ("lme4, each outcome in turn", "both together, with draws", "with the exam's links", "the whole job")
    print_headings("ratings", *times, "both together, over lme4", "variances differ by", "raters' effects, in SDs")
    for row in rows:
        print_row(*row)


if __name__ == "__main__":
    main(*sys.argv[1:])
