"""Uto et al.'s published figures beside ours: `python -m benchmarks.reproduce [DATA]`. Exits 1 if any is off."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.study import PUBLISHED, fit, print_headings, print_row, quietly
from osce.irt.comparison import compare_models
from tests.support import on_disk, read

# The paper prints 383.9, which has lost a digit.
GMFRM_WAIC = 3830
# The accuracies that an independent implementation gets. The paper's for gmfrm and mfrm seem to be swapped.
ACCURACIES = {
    "interaction": (0.891, 0.956),
    "additive": (0.865, 0.945),
    "no-item-steps": (0.876, 0.946),
    "gmfrm": (0.827, 0.920),
    "mfrm": (0.842, 0.931),
    "averaging": (0.809, 0.912),
}
# What the paper reads from its figures, as a finding's code, the rater if any, and the items.
READINGS = [
    ("item_category_overused", None, "3 5 21 26"),
    ("item_weakly_discriminating", None, "11 22"),
    ("item_too_easy", None, "3 5 15 16"),
    ("item_too_hard", None, "8 11"),
    ("rater_severe_on_items", "1", "11 17 22"),
    ("rater_severe_on_items", "5", "11 17 22"),
    ("rater_severe_on_items", "2", "5 24 25 26 27"),
    ("rater_lenient_on_items", "2", "16 17 22"),
]


def table_3(folder, scores):
    start = time.perf_counter()
    compared = quietly(compare_models, read(scores), "interaction")
    seconds = time.perf_counter() - start
    published = pd.read_csv(folder / "table3-models.csv", index_col="model")
    print_headings("model", "WAIC", "WBIC", "LOO", "accuracy, 20 scores", "accuracy, 40 scores", "p, 20 and 40")
    pooled, *papers = compared.comparison
    criteria = (f"{value:.1f}" for value in (pooled.waic, pooled.wbic, pooled.loo))
    print_row("`pooled`", *criteria, f"{pooled.accuracy_20:.3f}", f"{pooled.accuracy_40:.3f}", "")
    yield "pooled has a lower WAIC than the paper's best", pooled.waic < published["waic"]["interaction"]
    for ours in papers:
        paper, criteria = published.loc[ours.model], ["", "", ""]
        if ours.model != "averaging":
            criteria = [f"{paper.waic} / {ours.waic:.1f}", f"{paper.wbic} / {ours.wbic:.1f}", f"{ours.loo:.1f}"]
            yield f"{ours.model} WAIC", abs(ours.waic - (GMFRM_WAIC if ours.model == "gmfrm" else paper.waic)) <= 12
            yield f"{ours.model} WBIC", abs(ours.wbic - paper.wbic) <= 45
        means = [f"{paper[f'accuracy_{a.scores}']:.3f} / {a.mean:.3f}" for a in ours.accuracies]
        print_row(
            f"`{ours.model}`",
            *criteria,
            *means,
            ", ".join(f"{a.p_value:.3f}" for a in ours.accuracies if a.p_value is not None),
        )
        off = np.abs(np.subtract([ours.accuracy_20, ours.accuracy_40], ACCURACIES[ours.model]))
        yield f"{ours.model} accuracy", all(off <= [0.025, 0.012])
    accuracies = np.array([[row.accuracy_20, row.accuracy_40] for row in papers])
    yield "interaction the most accurate", not accuracies.argmax(axis=0).any()
    print(f"\n{compared.findings[0].message}\nThe comparison took {seconds:.0f} s.")


def tables_4_and_5(folder, model):
    raters, items = pd.read_csv(folder / "table4-raters.csv"), pd.read_csv(folder / "table5-items.csv")
    print_headings("parameter", "values", "largest difference", "allowed")
    for name, published, ours, allowed in (
        ("rater severity", raters["severity"], [row.severity for row in model.raters], 0.06),
        ("rater consistency", raters["consistency"], [row.consistency for row in model.raters], 0.06),
        ("rater steps", raters.filter(like="step"), [row.steps for row in model.raters], 0.12),
        ("item difficulty", items["difficulty"], [row.difficulty for row in model.items], 0.06),
        ("item discrimination", items["discrimination"], [row.discrimination for row in model.items], 0.06),
        ("item steps", items.filter(like="step"), [row.steps for row in model.items], 0.12),
        ("βᵢᵣ", items.filter(like="beta"), [row.severity for row in model.pairs], 0.12),
    ):
        worst = np.abs(np.ravel(published) - np.ravel(ours)).max()
        print_row(name, published.size, f"{worst:.3f}", allowed)
        yield name, worst <= allowed
    ability = pd.Series([row.ability for row in model.candidates]).describe()
    print_headings("figure", "paper", "ours")
    for name, published in (("min", -0.91), ("max", 0.70), ("mean", 0.12), ("std", 0.39)):
        print_row(f"ability, {name}", published, f"{ability[name]:.2f}")
        yield f"ability {name}", abs(ability[name] - published) <= 0.04
    print_row("PPP", 0.55, f"{model.ppp:.2f}")


def readings(findings):
    print_headings("finding", "rater", "the paper's items", "ours")
    for code, rater, items in READINGS:
        ours = [item for f in findings if f.code == code and rater in (None, f.subject) for item in f.items]
        print_row(f"`{code}`", rater or "", items.replace(" ", ", "), ", ".join(sorted(ours, key=int)) or "none")
    known = {(code, rater) for code, rater, _ in READINGS}
    print(
        "\nOthers:",
        [(f.code, f.subject, f.items) for f in findings if f.topic == "rater" and (f.code, f.subject) not in known],
    )


def essays(path):
    print_headings("model", "R-hat", "ESS", "divergences", "seconds")
    for name in ("mfrm", "interaction"):
        start = time.perf_counter()
        model = fit(pd.read_csv(path).drop(columns="language"), name=name).rater_model
        seconds = round(time.perf_counter() - start)
        print_row(f"`{name}`", f"{model.rhat_max:.3f}", f"{model.ess_min:.0f}", model.divergences, seconds)
        yield f"essays under {name}", model.converged


def main(data=PUBLISHED):
    folder = Path(data) / "uto2024"
    (scores,) = on_disk(folder / "scores.csv")
    found = fit(scores)
    checks = [*tables_4_and_5(folder, found.rater_model), *table_3(folder, scores)]
    readings(found.findings)
    checks += essays(Path(data) / "writing" / "scores.csv")
    off = [name for name, passed in checks if not passed]
    print(f"\n{len(checks) - len(off)} of {len(checks)} checks hold.", *off, sep="\n")
    return bool(off)


if __name__ == "__main__":
    sys.exit(int(main(*sys.argv[1:])))
