"""`osce analyse` on whole exams: `python -m benchmarks.scale FOLDER [TIMES...]`.

Each has so many times the usual candidates and circuits. Its scores and result stay in FOLDER, for `benchmarks.pages`.
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.exams import make_exam
from benchmarks.study import against_truth, covered, measured, print_headings, print_row
from tests.system.server import OSCE


def main(folder, *times):
    subprocess.run([*OSCE, "prepare"], check=True)
    print_headings(
        "scores", "time", "CPU time", "peak memory", "R-hat", "ESS", "divergences", "covered: ability", "severity"
    )
    for scale in map(int, times or (1, 10)):
        scores, truth = make_exam(candidates=300 * scale, circuits=6 * scale)
        (own := Path(folder, str(scale))).mkdir(parents=True, exist_ok=True)
        scores.to_csv(own / "scores.csv", index=False)
        with (own / "result.json").open("w") as result:
            seconds, cpu, peak = measured([*OSCE, "analyse", own / "scores.csv", "--json"], stdout=result)
        model = json.loads((own / "result.json").read_text())["rater_model"]
        assert model["converged"]
        costs = (f"{seconds:,.0f} s", f"{cpu:,.0f} s", f"{peak / 2**30:.1f} GB")
        checks = (f"{model['rhat_max']:.3f}", f"{model['ess_min']:,.0f}", model["divergences"])
        print_row(
            f"{len(scores):,}", *costs, *checks, *(f"{covered(t):.1%}" for t in against_truth(scores, truth, model))
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
