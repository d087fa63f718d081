"""Whether the paper's models hold the truth over several stations: `python -m benchmarks.coverage`."""

from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.study import fit, print_headings, print_row
from osce.irt.estimates.widening import widened
from osce.planning.simulate import Plan, simulate_exam

EXAMS = 5
SIZE = {"candidates": 60, "stations": 5, "items": 8}
STUDIES = {
    "no luck": ("interaction", {}),
    "luck 0.5": ("interaction", {"luck": 0.5}),
    "luck 1": ("interaction", {"luck": 1}),
    "luck 0.7, double marked": ("interaction", {"luck": 0.7, "marked_by": 2}),
    "luck 0.7, two stations of 12 items": ("interaction", {"luck": 0.7, "stations": 2, "items": 12}),
    "luck 0.7, `mfrm`": ("mfrm", {"luck": 0.7}),
}
PARAMETERS = {
    "ability": ("candidates", "ability", ["candidate"]),
    "severity": ("raters", "severity", ["rater"]),
    "consistency": ("raters", "consistency", ["rater"]),
    "βᵢᵣ": ("pairs", "severity", ["station", "item", "rater"]),
    "difficulty": ("items", "difficulty", ["station", "item"]),
    "discrimination": ("items", "discrimination", ["station", "item"]),
}


def beside_truth(model, truth, part, name, keys):
    found = pd.DataFrame([dict(row) for row in getattr(model, part)])
    if part != "candidates":
        found[["low", "high"]] = found[f"{name}_interval"].tolist()
    true = pd.DataFrame(truth[part]).rename(columns={name: "truth"})[[*keys, "truth"]]
    return found.rename(columns={name: "estimate"}).merge(true, on=keys)[["estimate", "low", "high", "truth"]]


def held(model, truth):
    """The share of each kind of interval that holds the truth, once that has the model's origin and unit."""
    tables = {label: beside_truth(model, truth, *where) for label, where in PARAMETERS.items()}
    # The unit is taken from the items, so that no error in the abilities can hide in it.
    unit = np.polyfit(tables["difficulty"]["truth"], tables["difficulty"]["estimate"], 1)[0]
    shares = {}
    # Only `interaction` has the parameters that the exam was drawn with. Ability is the same in every model.
    for label in PARAMETERS if model.model == "interaction" else ["ability"]:
        table, scale = (
            (np.log(tables[label]), 1) if label in ("consistency", "discrimination") else (tables[label], unit)
        )
        true = table["estimate"].mean() + scale * (table["truth"] - table["truth"].mean())
        shares[label] = true.between(table["low"], table["high"]).mean()
    return shares


def before_and_after(name, plan):
    exam = simulate_exam(plan)
    with patch("osce.irt.estimates.widening.widened", lambda model: model):
        model = fit(exam.scores, name=name).rater_model
    assert model.converged
    return held(model, exam.truth), held(widened(model), exam.truth)


def main():
    print_headings("exams", *PARAMETERS)
    for title, (name, options) in STUDIES.items():
        runs = [before_and_after(name, Plan(**SIZE | options, seed=seed)) for seed in range(11, 11 + EXAMS)]
        before, after = (pd.DataFrame(shares).mean() for shares in zip(*runs, strict=True))
        cells = (
            dict.fromkeys(f"{each[label]:.0%}" for each in (before, after) if label in each) for label in PARAMETERS
        )
        print_row(title, *map(" → ".join, cells))


if __name__ == "__main__":
    main()
