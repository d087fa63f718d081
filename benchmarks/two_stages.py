"""How near a second stage's cuts come to a whole cohort's: `python -m benchmarks.two_stages [EXAMS]`.

Everyone is simulated at both stages. The second stage is then taken away from those who would not have been recalled.
"""

import sys

import numpy as np

from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from osce.exam.choices.settings import Settings
from osce.sheets import Upload
from osce.sheets.acceptance import accept
from osce.standard.deciding import decide

DESIGNS = [
    {"candidates": 300, "first": 8, "second": 8, "recall_sems": 2},
    {"candidates": 300, "first": 12, "second": 6, "recall_sems": 1},
    {"candidates": 120, "first": 8, "second": 8, "recall_sems": 2},
]


def one_exam(seed, candidates, first, second, recall_sems):
    """The share recalled, and the mean error of the second stage's cuts, corrected and not."""
    marks, _ = make_exam(candidates=candidates, stations=first + second, items=10, seed=seed)
    keys = ["candidate", "station", "rater", "global"]
    totals = marks.groupby(keys, as_index=False)[["score", "max"]].sum()
    totals["stage"] = 1 + (totals["station"] > f"S{first:02d}")
    settings = Settings(rule={"recall_sems": recall_sems})
    ratings = accept([Upload("simulated.csv", totals.to_csv(index=False).encode())], settings)
    whole = decide(ratings, settings)
    recalled, context = [row.candidate for row in whole.candidates if row.on_both_stages], ratings.context
    came = ~context["station"].isin(ratings.blueprint.second_stage) | context["candidate"].isin(recalled)
    pairs = zip(decide(ratings.keeping(came), settings).standard.stations, whole.standard.stations, strict=True)
    errors = [(own.cut - of_all.cut, own.raised_by) for own, of_all in list(pairs)[first:] if own.cut is not None]
    error, raised = np.mean(errors, axis=0)
    return len(recalled) / candidates, error, error - raised


def main(exams=200):
    print_headings(
        "candidates", "stations", "recalled", "bias, corrected", "uncorrected", "SD, corrected", "uncorrected"
    )
    for design in DESIGNS:
        recalled, corrected, plain = np.array([one_exam(seed, **design) for seed in range(exams)]).T
        cells = [
            design["candidates"],
            f"{design['first']} + {design['second']}",
            f"{recalled.mean():.0%}",
            f"{corrected.mean():+.2f} ± {corrected.std() / exams**0.5:.2f}",
            f"{plain.mean():+.2f}",
            f"{corrected.std():.2f}",
            f"{plain.std():.2f}",
        ]
        print_row(*cells)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
