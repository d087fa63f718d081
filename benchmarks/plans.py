"""How near a plan comes to simulated exams of its design: `python -m benchmarks.plans [EXAMS]`.

Each plan is made from one exam, and is set against the mean result of other exams that have the planned design.
"""

import sys
import time
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from osce import analysis
from osce.exam.choices.settings import Settings
from osce.planning.allocation import plan_raters
from osce.planning.designs import plan_design
from osce.planning.from_exam import basis_of
from osce.planning.questions import DesignQuestion, RatersQuestion, StationsQuestion
from osce.planning.stations import plan_stations
from tests.support import modelled, read

FINALS = {"stations": 16, "circuits": 6, "candidates": 300}
HALF = {"stations": 8, "circuits": 3, "candidates": 300}
SMALL = {"stations": 8, "circuits": 3, "candidates": 90}
LONG = {"stations": 24, "circuits": 12, "candidates": 600}
TWO_CIRCUITS = {"stations": 12, "circuits": 2, "candidates": 60}
DOUBLED = {"stations": 8, "circuits": 3, "candidates": 150, "raters": 2}
CASES = [
    ("as usual", {}, FINALS, [HALF, TWO_CIRCUITS, LONG, DOUBLED]),
    ("as usual", {}, SMALL, [FINALS]),
    ("1 SEM added, and a minimum of stations", {"strict": True}, FINALS, [HALF]),
    ("unlinked circuits", {"design": "circuits", "circuit_sd": 0.15}, FINALS, [HALF]),
    ("raters nearly alike", {"severity_sd": 0.05}, FINALS, [HALF, TWO_CIRCUITS]),
    ("a ceiling", {"difficulty": -1.5}, FINALS, [HALF]),
    ("3 videos a station", {"videos": 3}, FINALS, [DOUBLED]),
    ("double marking", {}, DOUBLED, [HALF]),
]
SITTINGS, BANKS = 25, 3


def simulated(seed, raters=1, **options):
    """Station totals, and the truth."""
    options |= {"circuits": options["circuits"] * raters} | ({"marked_by": raters} if raters > 1 else {})
    marks, truth = make_exam(seed=seed, items=10, **options)
    keys = ["candidate", "circuit", "station", "rater", "global"]
    totals = marks.groupby(keys, as_index=False)[["score", "max"]].sum()
    return totals.assign(linking_only=np.where(totals["candidate"].str.startswith("Video"), "yes", "")), truth


@cache
def result_of(seed, strict=False, **options):
    settings = Settings(rule={"sem_added": 1, "minimum_stations": "derived"} if strict else {})
    ratings = read(simulated(seed, **options)[0], standard={"grades": [1, 2, 3, 4, 5], "borderline_grade": 2})
    return analysis.analyse(ratings, settings).with_fit(analysis.model_precision(ratings, settings))


def standard_of(totals):
    """By plain least squares, apart from the product's code."""
    lines = (np.polyfit(own["global"], 100 * own["score"] / own["max"], 1) for _, own in totals.groupby("station"))
    return np.mean([np.polyval(line, 2) for line in lines])


def true_error(design, options):
    """The SD of the standard over sittings of the same stations, each with new raters and candidates."""
    variances = []
    for seed in range(BANKS):
        many = {name: design[name] * SITTINGS for name in ("circuits", "candidates")}
        totals, _ = simulated(500 + seed, **options | design | many | {"design": "circuits"})
        sittings = totals.groupby((totals["circuit"] - 1) // design["circuits"])
        variances.append(np.var([standard_of(own) for _, own in sittings], ddof=1))
    return np.sqrt(np.mean(variances))


def in_words(design):
    return f"{design['stations']} × {design['circuits']} × {design['candidates']}{', doubled' * ('raters' in design)}"


def designs(exams, cases):
    print_headings(
        "exam", "from", "to", "SEM: plan, exams", "worst", "standard's error: plan, exams", "worst", "its true SD",
        "right decisions: plan, exams",
    )  # fmt: skip
    for name, options, start, targets in cases:
        bases = [basis_of(result_of(seed, **options | start)) for seed in range(exams)]
        for design in targets:
            like = {key: value for key, value in options.items() if key != "videos"}
            plans = [plan_design(basis, DesignQuestion(**{"raters": 1} | design)) for basis in bases]
            sat = [result_of(100 + seed, **like | design).standard for seed in range(2 * exams)]
            foreseen, found = (
                np.array([(each.sem, each.se_with_raters, each.accuracy) for each in rows]) for rows in (plans, sat)
            )
            worst, foreseen, found = np.abs(foreseen / found.mean(0) - 1).max(0), foreseen.mean(0), found.mean(0)
            errors = [cell for n in (0, 1) for cell in (f"{foreseen[n]:.2f}, {found[n]:.2f}", f"{worst[n]:.0%}")]
            true = "" if "raters" in design or "strict" in like else f"{true_error(design, like):.2f}"
            print_row(name, in_words(start), in_words(design), *errors, true, f"{foreseen[2]:.1%}, {found[2]:.1%}")


def allocations(exams):
    """The true severities of the same raters, placed by the plan and by lots within each station."""
    print_headings("raters", "spread, balanced over by lots", "worst exam", "as the plan foresaw it")
    cases = {"linked": ({}, 0), "unlinked": ({"design": "circuits"}, 0), "linked, a tenth new": ({}, 0.1)}
    for name, (options, new) in cases.items():
        spreads = np.array([_spreads(seed, options, new) for seed in range(exams)])
        balanced, by_lots, foreseen, foreseen_by_lots = np.sqrt((spreads**2).mean(axis=0))
        worst = (spreads[:, 0] / spreads[:, 1]).max()
        print_row(name, f"{balanced / by_lots:.2f}", f"{worst:.2f}", f"{foreseen / foreseen_by_lots:.2f}")


def _severities(truth):
    """With each rater's own view of the items, which goes with them to any circuit."""
    return {
        name: own.mean() for each in truth["stations"] for name, own in zip(each.raters, each.location, strict=True)
    }


def _spreads(seed, options, new):
    totals, truth = simulated(seed, **FINALS | options)
    stations = totals.groupby("rater")["station"].first()
    is_new = np.random.default_rng(seed).random(len(stations)) < new
    typed = {f"{'New ' * strange}{name}": name for name, strange in zip(stations.index, is_new.tolist(), strict=True)}
    names = "\n".join(f"{shown}, {stations[name]}" for shown, name in typed.items())
    plan = plan_raters(basis_of(modelled(totals)), RatersQuestion(names=names))
    places = pd.DataFrame([dict(place) for place in plan.places])
    severity = places["rater"].map(typed).map(_severities(truth))
    by_lots = np.sqrt(severity.groupby(places["station"]).var().sum()) / plan.stations
    return severity.groupby(places["circuit"]).mean().std(), by_lots, plan.spread, plan.spread_by_lots


def chosen_stations(exams):
    """Half of an exam's stations are chosen, and then sat by new candidates with new raters."""
    rows = []
    for seed in range(exams):
        totals, _ = simulated(seed, stations=16, circuits=36, candidates=1800, design="circuits")
        (_, first), *later = totals.groupby((totals["circuit"] - 1) // 6)
        chosen = [f"S{n:02d}" for n in range(1, 9)]
        plan = plan_stations(basis_of(modelled(first)), StationsQuestion(station=chosen))
        for sitting in (own[own["station"].isin(chosen)] for _, own in later):
            cut, scores = standard_of(sitting), 100 * sitting["score"] / sitting["max"]
            rate = (scores.groupby(sitting["candidate"]).mean() >= cut).mean()
            holds = [
                low <= x <= high for x, (low, high) in ((cut, plan.pass_mark_interval), (rate, plan.pass_rate_interval))
            ]
            rows.append((plan.pass_mark - cut, 100 * (plan.pass_rate - rate), *holds))
    found = np.array(rows)
    print_headings("foreseen", "bias, points", "RMSE", "95% intervals that hold")
    for n, name in enumerate(("pass mark", "pass rate")):
        errors = found[:, n]
        print_row(name, f"{errors.mean():+.2f}", f"{np.sqrt((errors**2).mean()):.2f}", f"{found[:, n + 2].mean():.0%}")


def times():
    print_headings("exam", "another design, CPU s", "stations", "raters")
    for design in (FINALS, {"stations": 16, "circuits": 60, "candidates": 3000}):
        result = modelled(simulated(0, **design)[0])
        names = "\n".join(row.rater for row in result.raters)
        asked = {
            plan_design: DesignQuestion(target_accuracy=0.999),
            plan_stations: StationsQuestion(),
            plan_raters: RatersQuestion(names=names),
        }
        print_row(in_words(design), *(f"{_seconds(plan, result, question):.2f}" for plan, question in asked.items()))


def _seconds(plan, result, question):
    start = time.process_time()
    plan(basis_of(result), question)
    return time.process_time() - start


def main(exams=10):
    designs(exams, CASES)
    allocations(exams)
    chosen_stations(2 * exams)
    times()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
