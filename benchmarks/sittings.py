"""How often the standard's 95% intervals hold the true standard: `python -m benchmarks.sittings`.

The same stations are sat again and again, by new candidates with new raters. The truth is the mean over sittings.
"""

import numpy as np

from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from osce.exam.choices.settings import Settings
from osce.standard import deciding
from tests.support import read

SITTINGS, STATIONS, CANDIDATES_OF_A_RATER = 200, 8, 50
SETTINGS = {"standard": {"grades": [1, 2, 3, 4, 5]}}


def standards(raters, sittings=SITTINGS):
    circuits = raters * sittings
    scores, _ = make_exam(
        candidates=CANDIDATES_OF_A_RATER * circuits, stations=STATIONS, circuits=circuits, design="circuits"
    )
    totals = scores.groupby(["candidate", "circuit", "station", "rater", "global"], as_index=False)[
        ["score", "max"]
    ].sum()
    for _, sitting in totals.groupby((totals["circuit"] - 1) // raters):
        yield deciding.decide(read(sitting, **SETTINGS), Settings(**SETTINGS)).standard


def main():
    print_headings("raters a station", "true SD", "SE with raters", "its interval holds", "RMSE", "± 1.96 RMSE holds")
    for raters in (2, 6):
        cut, error, rmse, low, high = np.array(
            [(s.cut, s.se_with_raters, s.rmse, *s.interval) for s in standards(raters)]
        ).T
        held, held_by_rmse = (low < cut.mean()) & (cut.mean() < high), np.abs(cut - cut.mean()) < 1.96 * rmse
        print_row(
            raters,
            f"{cut.std(ddof=1):.2f}",
            f"{error.mean():.2f}",
            f"{held.mean():.1%}",
            f"{rmse.mean():.2f}",
            f"{held_by_rmse.mean():.1%}",
        )


if __name__ == "__main__":
    main()
