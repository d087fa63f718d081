"""How well a series recovers simulated truth: `python -m benchmarks.years [SERIES]`.

`--speed [RSCRIPT]` times a long one beside lme4, which needs R, and then times its pages.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from app.config import Config
from app.store import database
from app.store.series import VERSION
from app.store.tables import Exam, Revision, StoredDigest
from benchmarks import exams
from benchmarks.beside_lme4 import by_lme4
from benchmarks.office import Office
from benchmarks.study import print_headings, print_row
from osce.series.joining import join
from osce.series.lending import borrowed_cuts
from tests.support import eventually
from tests.years import Years, as_sat, simulate_years

DESIGNS = {
    "checklists, as in the other studies": None,
    "totals, with raters who differ less and move more": {},
    "those on a logistic curve": {"curved": True},
    "unlinked, unequal circuits": {"mixed": False, "circuit_sd": 3},
    "one rater at each station": {"circuits": 1, "candidates": 40, "pool": 30},
    "nothing moves between sittings": {"use_sd": 0, "post_sd": 0},
    "two sittings": {"sittings": 2, "bank": 18},
}
COHORT_SD = 0.1
"""In logits: a third of how far candidates differ."""
LONG = {"sittings": 442, "candidates": 39, "stations": 18, "circuits": 1, "bank": 390, "pool": 862}


def from_checklists(seed, plan=Years()):  # noqa: B008
    """With the stations, raters and candidates of `benchmarks.exams`. The truths are expected percentages."""
    rng, exam = np.random.default_rng(seed), exams.Exam(circuits=1)
    slopes = rng.lognormal(-0.1, 0.3, (plan.bank, 1, exam.items))
    bank = [exams.Station.drawn(exam, rng, np.array([""]), np.zeros(1), each) for each in slopes]
    severity, cohorts = rng.normal(0, exam.severity_sd, plan.pool), rng.normal(0, COHORT_SD, plan.sittings)
    names, tables = np.array([f"Rater {n + 1}" for n in range(plan.pool)]), []
    for year, cohort in enumerate(cohorts):
        ability, raters = rng.normal(cohort, exams.ABILITY_SD, plan.candidates), rng.permutation(plan.pool)
        marked = []
        for n, own in zip(
            rng.permutation(plan.bank), np.split(raters[: plan.stations * plan.circuits], plan.stations), strict=False
        ):
            location = rng.normal(bank[n].location + severity[own, None], exams.INTERACTION_SD)
            each = [np.repeat(part, plan.circuits, axis=0) for part in (bank[n].slopes, bank[n].steps)]
            station = exams.Station(names[own], each[0], location, each[1], severity[own] / 2)
            seen = {"candidate": [f"{year}-{c}" for c in range(plan.candidates)], "circuit": 0}
            seen |= {
                "shown": rng.normal(ability, exams.LUCK_SD),
                "place": rng.permutation(plan.candidates) % plan.circuits,
            }
            totals = station.marked(pd.DataFrame(seen), rng).groupby(["candidate", "rater", "global"])["score"].sum()
            marked.append(totals.reset_index().assign(station=f"Station {n + 1}", max=2 * exam.items))
        tables.append(pd.concat(marked, ignore_index=True))
    grid = np.linspace(-3, 3, 121)
    curve = np.mean([station.expected(grid, 0)[0] for station in bank], axis=0)

    def expected(shifts, *sds):
        return softmax(-0.5 * ((grid - shifts[:, None]) / np.hypot.reduce(sds)) ** 2, axis=1) @ curve

    others = exams.ABILITY_SD, exams.LUCK_SD, exams.INTERACTION_SD
    cohort, overall = (
        expected(cohorts, *others, exam.severity_sd),
        expected(cohorts.mean(keepdims=True), *others, exam.severity_sd),
    )
    return tables, {
        "cohort": cohort - cohort.mean(),
        "rater": pd.Series(expected(cohorts.mean() - severity, *others) - overall, names),
    }


def against(gaps, truth):
    rows = [
        (gap.points, true, gap.interval[0] <= true <= gap.interval[1])
        for gap, true in zip(gaps, truth, strict=True)
        if gap
    ]
    return np.array(rows).reshape(-1, 3)


def recovered(seed, design):
    tables, truth = from_checklists(seed) if design is None else simulate_years(seed=seed, **design)
    series = join([as_sat(table, n) for n, table in enumerate(tables)])
    means = np.array([sitting.mean for sitting in series.sittings])
    marked = truth["rater"][[rater.rater for rater in series.raters]]
    return {
        "cohorts": against([sitting.cohort for sitting in series.sittings], truth["cohort"]),
        "raw": np.column_stack([means - means.mean(), truth["cohort"]]),
        "raters": against([rater.gap for rater in series.raters], marked - marked.mean()),
        "flags": np.array([(sum(f.level == "warning" for f in series.findings), len(series.stations))]),
    }


def recovery(repeats):
    of_each = ("cohorts correlate", "raw means do", "their intervals hold", "raters correlate", "their intervals hold")
    print_headings("design", *of_each, "steady stations flagged")
    for name, design in DESIGNS.items():
        runs = [recovered(seed, design) for seed in range(1000, 1000 + repeats)]
        cohorts, raw, raters, flags = (np.concatenate([run[part] for run in runs]) for part in runs[0])
        of_cohorts, of_raw, of_raters = (f"{np.corrcoef(each[:, :2].T)[0, 1]:.3f}" for each in (cohorts, raw, raters))
        held = (f"{each[:, 2].mean():.1%}" for each in (cohorts, raters))
        print_row(name, of_cohorts, of_raw, next(held), of_raters, next(held), f"{np.divide(*flags.sum(axis=0)):.1%}")


def changes(repeats):
    """A rater's change after a letter, and the cut that a resit borrows, each against the truth."""
    rows = {"a change of 6 points after a letter": [], "no change after a letter": [], "a borrowed standard": []}
    rows["the same, with equally able cohorts"] = []
    for seed in range(2000, 2000 + repeats):
        tables, _ = simulate_years(seed=seed, sittings=6, bank=16, pool=60)
        sittings = [as_sat(table, n) for n, table in enumerate(tables)]
        # Those who look most severe so far are told, so some of them were only unlucky.
        so_far = sorted((r.gap.points, r.rater) for r in join(sittings[1:2]).raters if r.gap)[:8]
        told, mended = {name: "severe" for _, name in so_far}, [name for _, name in so_far[::2]]
        shifts = {(n, name): 6 for n in range(2, 6) for name in mended}
        later, _ = simulate_years(seed=seed, sittings=6, bank=16, pool=60, shifts=shifts)
        series = join([as_sat(table, n, told if n == 1 else None, with_cuts=False) for n, table in enumerate(later)])
        for row, truth in zip(list(rows.values())[:2], (6, 0), strict=True):
            gaps = [
                r.sittings[-1].since_letter
                for r in series.raters
                if r.rater in told and (r.rater in mended) == bool(truth)
            ]
            row.extend(against(gaps, [truth] * len(gaps)))
        rows["a borrowed standard"].append(borrowed(seed))
        rows["the same, with equally able cohorts"].append(borrowed(seed, cohort_sd=0))
    print_headings("estimate", "bias", "its interval holds")
    for name, found in rows.items():
        estimate, truth, held = np.array(found).T
        print_row(name, f"{(estimate - truth).mean():+.2f}", f"{held.mean():.1%}")


def borrowed(seed, **design):
    """From three sittings. The truth is the mean of the same stations' cuts over twenty more."""
    tables, _ = simulate_years(seed=seed, sittings=24, stations=6, bank=6, pool=300, **design)
    change = borrowed_cuts(join([as_sat(table, n) for n, table in enumerate(tables[:4])]), 4)
    lines = [
        np.polyfit(own["global"], 100 * own["score"] / own["max"], 1)
        for table in tables[4:]
        for _, own in table.groupby("station")
    ]
    cut, truth = np.mean(list(change.cuts.values())), np.mean(np.array(lines) @ [2, 1])
    # The truth has an error of its own, from its twenty sittings.
    error = np.hypot.reduce(list(change.errors.values())) / 6 * np.sqrt(1 + 3 / 20)
    return cut, truth, abs(cut - truth) < 1.96 * error


def speed(rscript="Rscript"):
    tables, _ = simulate_years(**LONG)
    start = time.process_time()
    sittings = [as_sat(table, n) for n, table in enumerate(tables)]
    digested = time.process_time()
    join(sittings)
    own = time.process_time() - digested
    whole = pd.concat(table.assign(sitting=f"Y{n}") for n, table in enumerate(tables))
    theirs = by_lme4(whole.assign(percent=100 * whole["score"] / whole["max"]), rscript).loc["seconds", "percent"]
    print_headings("ratings", "lme4", "the series", "over lme4", "every sitting's digest, made once")
    print_row(f"{len(whole):,}", f"{theirs:.1f} s", f"{own:.1f} s", f"{own / theirs:.2f}", f"{digested - start:.1f} s")
    pages(tables[-1], sittings)


def pages(latest, sittings):
    """The latest sitting is uploaded. The others are put in place with their digests, which is all that is read."""
    settings = {"exam": {"series": "Long", "date": "2030-01-01"}, "model": {"name": "none"}}
    with tempfile.TemporaryDirectory() as name, Office(Path(name)) as server:
        server.result(exam := server.post(latest, settings=json.dumps(settings)))
        with database.sessions(Config(data_dir=Path(name, "data"))).begin() as db:
            like = db.get(Revision, 1)
            copied = {
                name: getattr(like, name)
                for name in ("number", "who", "reason", "settings", "problems", "marks_id", "result")
            }
            for sat in sittings[:-1]:
                other = Exam(
                    name=f"Sitting {sat.exam}", simulated=True, series="Long", series_key="long", sat_on=sat.date
                )
                db.add(revision := Revision(exam=other, **copied))
                db.flush()
                db.add(
                    StoredDigest(revision_id=revision.id, stamp=f"{VERSION} False", digest=sat.digest.model_dump_json())
                )
        start = time.perf_counter()
        eventually(lambda: server.api.get("/series/Long").status_code == 200)
        print_headings("what", "seconds")
        print_row("the job, and the API's first answer", f"{time.perf_counter() - start:.1f}")
        for page in ("", "years", "bank", "bank/1", "raters-over-time", "raters-over-time/1", "matches", "raters/1"):
            print_row(page or "overview", f"{server.cost(f'/exams/{exam}/{page}').seconds:.2f}")
        print_row("the API again", f"{server.cost('/api/v1/series/Long').seconds:.2f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--speed"]:
        speed(*sys.argv[2:])
    else:
        recovery(repeats := int(sys.argv[1]) if sys.argv[1:] else 100)
        changes(repeats)
