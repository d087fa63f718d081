"""How often raters are flagged, rightly and wrongly: `python -m benchmarks.flags [MAKE_EXAM.py]`.

The exams come from a simulator that is independent of the product's, in which a candidate does better at some
stations than others. The paper's models do not know that, so this is the hard case for them.
"""

import runpy
import sys

import pandas as pd

from benchmarks.study import fit, print_headings, print_row
from tests.support import ROOT

SIZE = {"candidates": 120, "stations": 8, "items": 10, "circuits": 4}
EXAMS = 6
FAR_OUT = 0.4
"""In logits from the station's mean, which here is about 15 percentage points from colleagues."""


def raters(simulate, seed, **options):
    scores, truth = simulate(**SIZE, seed=seed, **options)
    if options.get("design") == "circuits":
        # At the first station, two candidates of each circuit go to the next circuit's rater.
        moved = scores["candidate"].isin(scores.drop_duplicates("candidate").groupby("circuit").head(2)["candidate"])
        scores.loc[moved & (scores["station"] == "S01"), "rater"] = scores["circuit"].map(lambda c: f"R{c % 4 + 1:03d}")
    table = scores.groupby("rater")[["station"]].first().assign(severity=pd.Series(truth["severity"]))
    table["severity"] -= table.groupby("station")["severity"].transform("mean")
    found = fit(scores)
    table["gap"] = pd.Series({rater.rater: rater.gap.points for rater in found.rater_model.raters})
    for code in ("rater_severe", "rater_lenient", "rater_inconsistent", "rater_restricted_range"):
        table[code] = table.index.isin([finding.subject for finding in found.findings if finding.code == code])
    return table


def main(make_exam=ROOT.parent / "shared" / "tools" / "make_exam.py"):
    simulate = runpy.run_path(make_exam)["simulate"]
    alike, thin, differing = (
        pd.concat(raters(simulate, seed, **options) for seed in range(EXAMS))
        for options in ({"severity_sd": 0}, {"severity_sd": 0, "design": "circuits", "circuit_sd": 0.3}, {})
    )
    far_out = differing[differing["severity"].abs() > FAR_OUT]
    print_headings(
        "raters", "number", "severe or lenient", "in the wrong direction", "inconsistent", "restricted range"
    )
    for name, table in (
        ("equally severe", alike),
        ("the same, in unequal circuits that barely mix", thin),
        ("differing", differing),
        ("of those, far out", far_out),
    ):
        wrong = table.eval("rater_severe and severity < 0 or rater_lenient and severity > 0")
        shares = (
            table.eval("rater_severe or rater_lenient"),
            wrong,
            table["rater_inconsistent"],
            table["rater_restricted_range"],
        )
        print_row(name, len(table), *(f"{share.mean():.1%}" for share in shares))
    print(f"\nPoints for each logit: {-differing['gap'].cov(differing['severity']) / differing['severity'].var():.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
