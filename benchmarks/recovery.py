"""Table 2 of Uto et al. (2024): how well known parameters are recovered. `python -m benchmarks.recovery`"""

import argparse
import sys

import numpy as np

from benchmarks.study import fit, print_headings, print_row
from osce.planning.simulate import Plan, simulate_exam

# Candidates, items and raters, and the paper's RMSE of ability.
DESIGNS = {
    (30, 10, 5): 0.175,
    (30, 10, 10): 0.141,
    (30, 30, 5): 0.111,
    (30, 30, 10): 0.081,
    (50, 10, 5): 0.172,
    (50, 10, 10): 0.127,
    (50, 30, 5): 0.112,
    (50, 30, 10): 0.085,
}
PARAMETERS = {
    "θ": ("candidates", "ability"),
    "αᵣ": ("raters", "consistency"),
    "αᵢ": ("items", "discrimination"),
    "βᵢᵣ": ("pairs", "severity"),
    "dᵢₖ": ("items", "steps"),
    "dᵣₖ": ("raters", "steps"),
}


def errors(candidates, items, raters, repeat):
    """The RMSE and the bias of each kind of parameter, or None if the fit was withheld."""
    seed = int(f"{candidates}{items}{raters:02d}{repeat:03d}")
    sizes = {"candidates": candidates, "items": items, "raters": raters, "marked_by": raters}
    exam = simulate_exam(Plan(stations=1, values="priors", seed=seed, **sizes))
    found = fit(exam.scores.drop(columns="global"), name="interaction").rater_model.model_dump()
    if not found["converged"]:
        return None
    differences = [
        np.subtract([row[name] for row in found[part]], [row[name] for row in exam.truth[part]])
        for part, name in PARAMETERS.values()
    ]
    return [[np.sqrt((d**2).mean()) for d in differences], [d.mean() for d in differences]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10, help="for each design; the paper has 50")
    repeats = parser.parse_args().repeats
    print_headings("J, I, R", "converged", "paper's θ", *(f"{name} RMSE (bias)" for name in PARAMETERS))
    ratios = []
    for design, published in DESIGNS.items():
        found = list(filter(None, (errors(*design, repeat) for repeat in range(repeats))))
        rmse, bias = np.mean(found, axis=0)
        cells = (f"{r:.3f} ({b:+z.3f})" for r, b in zip(rmse, bias, strict=True))
        print_row(", ".join(map(str, design)), f"{len(found)} of {repeats}", f"{published:.3f}", *cells)
        ratios.append(rmse[0] / published)
    print(f"\nAbility RMSE is on average {np.mean(ratios):.2f} times the paper's. It should be within 20%.")
    return abs(np.mean(ratios) - 1) > 0.2


if __name__ == "__main__":
    sys.exit(int(main()))
