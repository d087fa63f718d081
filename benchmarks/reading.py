"""How many simulated exams are read with no question, and whether any is misread: `python -m benchmarks.reading`."""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from benchmarks.study import print_headings, print_row
from tests.offices import random_plan
from tests.offices.judging import outcome
from tests.offices.traps import TRAPS

VERDICTS = ("right", "asked", "wrong")


def main(exams=1000, first_seed=100_000):
    seeds, traps = range(int(first_seed), int(first_seed) + int(exams)), list(TRAPS)
    studies = {
        "ordinary": [random_plan(seed) for seed in seeds],
        "each with one trap": [random_plan(seed, trap=traps[seed % len(traps)]) for seed in seeds],
    }
    print_headings("exams", "right, with no question", "asked about", "wrong")
    wrong = []
    with ProcessPoolExecutor() as pool:
        for name, plans in studies.items():
            verdicts = [verdict for verdict, _ in pool.map(outcome, plans, chunksize=20)]
            print_row(name, *(f"{Counter(verdicts)[verdict]:,}" for verdict in VERDICTS))
            wrong += [plan for plan, verdict in zip(plans, verdicts, strict=True) if verdict == "wrong"]
    for plan in wrong:
        print(f"Misread: {plan}")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(int(main(*sys.argv[1:])))
