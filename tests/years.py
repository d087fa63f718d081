"""Simulated sittings that share stations and raters, with their truth. It shares no code with the product's model."""

import datetime
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

from osce.results.standard import StationCut
from osce.series.digest import Digest, Marks, Sat, Used
from osce.standard.cuts.regression import jackknife_variance, least_squares

MOST = 40


@dataclass(frozen=True)
class Years:
    """Spreads are in percentage points."""

    sittings: int = 8
    candidates: int = 120
    stations: int = 12
    circuits: int = 4
    bank: int = 30
    pool: int = 90
    cohort_sd: float = 2.5
    circuit_sd: float = 0
    use_sd: float = 1.5
    post_sd: float = 2
    mixed: bool = True
    """Whether candidates are regrouped at each station. If not, circuits are unlinked."""
    curved: bool = False
    """Whether marks follow a logistic curve and are binomial, so that nothing is as additive as the model has it."""
    shifts: dict = field(default_factory=dict)
    """By (sitting, station or rater), points that are added to the marks there."""
    seed: int = 0


def simulate_years(**options):
    """A table of station totals for each sitting, and the true cohorts, raters, stations and cuts, in points."""
    plan = Years(**options)
    rng = np.random.default_rng(plan.seed)
    ease = pd.Series(rng.normal(62, 7, plan.bank), [f"Station {n + 1}" for n in range(plan.bank)])
    leniency = pd.Series(rng.normal(0, 5.5, plan.pool), [f"Rater {n + 1}" for n in range(plan.pool)])
    cohorts = rng.normal(0, plan.cohort_sd, plan.sittings)
    tables = [_sitting(plan, n, cohort, ease, leniency, rng) for n, cohort in enumerate(cohorts)]
    scale = np.mean([table["slope"].mean() for table in tables])
    truth = {"cohort": scale * (cohorts - cohorts.mean()), "rater": scale * leniency, "station": ease}
    return [table.drop(columns="slope") for table in tables], truth


def _sitting(plan, number, cohort, ease, leniency, rng):
    circuit = np.arange(plan.candidates) % plan.circuits
    apart = rng.normal(0, plan.circuit_sd, plan.circuits)
    ability = rng.normal(cohort + (apart - apart.mean())[circuit], 7)
    raters, tables = rng.permutation(leniency.index)[: plan.stations * plan.circuits].reshape(plan.stations, -1), []
    for station, own in zip(rng.permutation(ease.index), raters, strict=False):
        place, shown = rng.permutation(circuit) if plan.mixed else circuit, rng.normal(ability, 9)
        lenient = rng.normal(leniency[own], plan.post_sd)
        moved = np.array([plan.shifts.get((number, rater), 0) + plan.shifts.get((number, station), 0) for rater in own])
        level = rng.normal(ease[station], plan.use_sd) + (lenient + moved)[place] + shown
        share = expit((level - 50) / 25)
        percent = 100 * rng.binomial(MOST, share) / MOST if plan.curved else rng.normal(level, 5).clip(0, 100)
        grade = np.digitize(rng.normal(shown + lenient[place] / 2, 5), (-17, -8, 3, 13)) + 1
        columns = {
            "candidate": [f"{number}-{n:04d}" for n in range(plan.candidates)],
            "station": station,
            "rater": own[place],
            "score": (percent * MOST / 100).round().astype(int),
            "max": MOST,
            "global": grade,
            "slope": 4 * share * (1 - share) if plan.curved else (level < 100).astype(float),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def as_sat(table, number, told=None, with_cuts=True, items=None):
    """Straight from a table, which is far quicker than reading and analysing it."""
    rated = table.assign(
        percent=100 * table["score"] / table["max"], is_video=table["candidate"].str.startswith("Video")
    )
    stations = [
        Used(
            label=name,
            station=name,
            items=(items or {}).get(name, {"": MOST}),
            line=_line(name, own) if with_cuts else None,
        )
        for name, own in rated.groupby("station")
    ]
    marks = Marks.of(rated.assign(counts=~rated["is_video"]))
    digest = Digest(marks=marks, stations=stations, told=told or {}, length=len(stations), sem=4)
    return Sat(number + 1, datetime.date(2020, 6, 1) + datetime.timedelta(number * 7), 1, digest)


def _line(name, rated):
    grades, percents, raters = rated["global"].to_numpy(), rated["percent"].to_numpy(), pd.factorize(rated["rater"])[0]
    line, jackknife = least_squares(grades, percents), jackknife_variance(grades, percents, raters, 2)
    known = {"station": name, "n": line.n, "raters": raters.max() + 1, "mean": line.mean_score, "r2": line.r2}
    known |= {"cut": line.at(2), "se": (se := line.standard_error(2))}
    known["se_with_raters"] = jackknife and max(jackknife**0.5, se)
    return StationCut(**{name: None for name, each in StationCut.model_fields.items() if each.is_required()} | known)
