"""`osce analyse` on whole exams, beside the first release: `python -m benchmarks.scale FOLDER [TIMES...]`.

Each has so many times the usual candidates and circuits. Its scores are written to FOLDER.
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.earlier import checkout, using
from benchmarks.exams import make_exam
from benchmarks.study import against_truth, covered, measured, print_headings, print_row
from tests.support import ROOT
from tests.system.server import OSCE


def fitted(tree, folder):
    """The rater model, then what it cost."""
    with (folder / "result.json").open("w") as result:
        costs = measured([*OSCE, "analyse", folder / "scores.csv", "--json"], stdout=result, **using(tree))
    return json.loads((folder / "result.json").read_text())["rater_model"], *costs


def main(folder, *times):
    trees = {"today": ROOT, "first release": checkout()}
    for tree in trees.values():
        subprocess.run([*OSCE, "prepare"], check=True, **using(tree))
    print_headings(
        "scores", "", "time", "CPU time", "memory", "R-hat", "ESS", "divergences", "covered: ability, severity"
    )
    for scale in map(int, times or (1, 10)):
        scores, truth = make_exam(candidates=300 * scale, circuits=6 * scale, seed=78)
        (own := Path(folder, str(scale)).resolve()).mkdir(parents=True, exist_ok=True)
        scores.to_csv(own / "scores.csv", index=False)
        for name, tree in trees.items():
            model, seconds, cpu, peak = fitted(tree, own)
            assert model["converged"]
            costs = (f"{seconds:,.1f} s", f"{cpu:,.1f} s", f"{peak / 2**30:.1f} GB")
            checks = (f"{model['rhat_max']:.3f}", f"{model['ess_min']:,.0f}", model["divergences"])
            held = ", ".join(f"{covered(table):.1%}" for table in against_truth(scores, truth, model))
            print_row(f"{len(scores):,}", name, *costs, *checks, held)


if __name__ == "__main__":
    main(*sys.argv[1:])
