"""Whether `pooled` tells the truth, and blames only those it should: `python -m benchmarks.whole_exams`."""

import numpy as np
import pandas as pd

from benchmarks.exams import make_exam
from benchmarks.study import against_truth, covered, fit, print_headings, print_row

SIZE = {"candidates": 160, "stations": 8, "items": 10, "circuits": 4}
UNEQUAL_CIRCUITS = {"design": "circuits", "circuit_sd": 0.4}
FAR_OUT = 10


def exam(seed, totals=False, thin=False, **options):
    scores, truth = make_exam(**SIZE, seed=seed, **options)
    if thin:
        # At the first station, two candidates of each circuit go to the next circuit's rater.
        moved = scores["candidate"].isin(scores.drop_duplicates("candidate").groupby("circuit").head(2)["candidate"])
        scores.loc[moved & (scores["station"] == "S01"), "rater"] = scores["circuit"].map(lambda c: f"R{c % 4 + 1:03d}")
    summed = scores.groupby(["candidate", "station", "rater"], as_index=False)[["score", "max"]].sum()
    found = fit(summed if totals else scores)
    assert found.rater_model.converged
    candidates, raters = against_truth(scores, truth, found.rater_model.model_dump())
    for code in ("rater_severe", "rater_lenient", "rater_inconsistent"):
        raters[code] = raters.index.isin([finding.subject for finding in found.findings if finding.code == code])
    return candidates, raters


def exams(count, **options):
    return [pd.concat(tables) for tables in zip(*(exam(seed, **options) for seed in range(1, count + 1)), strict=True)]


def recovery(tables):
    print_headings(
        "", "number", "95% intervals hold the truth", "correlation with it", "raw means'", "RMSE", "raw means'"
    )
    for name, table in zip(("ability", "severity"), tables, strict=True):
        # Raw means are on another scale, so they are given the best straight line there is.
        raw = np.polyval(np.polyfit(table["raw"], table["truth"], 1), table["raw"])
        estimates = (table["estimate"].to_numpy(float), raw)
        correlations = (f"{np.corrcoef(each, table['truth'])[0, 1]:.3f}" for each in estimates)
        errors = (f"{np.sqrt(((each - table['truth']) ** 2).mean()):.3f}" for each in estimates)
        print_row(name, f"{len(table):,}", f"{covered(table):.1%}", *correlations, *errors)


def flags(name, raters):
    wrong = raters.eval("rater_severe and truth < 0 or rater_lenient and truth > 0")
    shares = (raters.eval("rater_severe or rater_lenient"), wrong, raters["rater_inconsistent"])
    print_row(name, len(raters), *(f"{share.mean():.1%}" for share in shares))


def main():
    candidates, differing = exams(12)
    recovery((candidates, differing))
    # From a station's mean to the mean of the others, and from logits to points by the raw marks.
    points = 50 * np.polyfit(differing["truth"], differing["raw"], 1)[0] * SIZE["circuits"] / (SIZE["circuits"] - 1)

    def far_out(raters):
        return raters[points * raters["truth"].abs() > FAR_OUT]

    print_headings("raters", "number", "severe or lenient", "in the wrong direction", "inconsistent")
    flags("differing", differing)
    flags(f"of those, over {FAR_OUT} points out", far_out(differing))
    flags("equally severe", exams(6, severity_sd=0)[1])
    flags("equally severe, in unlinked circuits of unequal ability", exams(6, severity_sd=0, **UNEQUAL_CIRCUITS)[1])
    flags("the same, with two candidates of each swapped", exams(3, severity_sd=0, thin=True, **UNEQUAL_CIRCUITS)[1])
    flags(f"over {FAR_OUT} points out, in unlinked circuits", far_out(exams(3, **UNEQUAL_CIRCUITS)[1]))
    flags(f"from totals: over {FAR_OUT} points out", far_out(exams(6, totals=True)[1]))
    flags(
        "from totals: equally severe, in unlinked circuits", exams(6, totals=True, severity_sd=0, **UNEQUAL_CIRCUITS)[1]
    )


if __name__ == "__main__":
    main()
