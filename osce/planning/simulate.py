"""Simulated exams with their true values, drawn from the `interaction` model."""

from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, model_validator

from osce.exam.choices.anchors import MAX_CATEGORIES
from osce.exam.grouping import Floats
from osce.irt.curves import D, category_probabilities, draw_categories

MAX_SIMULATED_SCORES = 2_000_000
_STATIONS = ("Chest pain history", "Knee examination", "Explaining a diagnosis", "Wound closure", "Basic life support")
_GRADE_BOUNDS = (-1.5, -0.75, 0.2, 1.1)


class Plan(BaseModel, frozen=True):
    candidates: int = Field(default=90, ge=2)
    stations: int = Field(default=5, ge=1)
    items: int = Field(default=8, ge=1, description="At each station.")
    raters: int = Field(default=3, ge=1, description="At each station.")
    marked_by: int = Field(default=1, ge=1, description="How many of a station's raters mark each candidate.")
    categories: int = Field(default=4, ge=2, le=MAX_CATEGORIES)
    values: Literal["typical", "priors"] = "typical"
    luck: float = Field(default=0, ge=0, le=5, description="The SD of a performance about the ability.")
    seed: int = Field(default=4, ge=0)

    @model_validator(mode="after")
    def _possible(self) -> "Plan":
        if not self.marked_by <= self.raters <= self.candidates:
            raise ValueError(
                "a station needs at least as many raters as mark each candidate, and no more than candidates"
            )
        if self.candidates * self.stations * self.items * self.marked_by > MAX_SIMULATED_SCORES:
            raise ValueError(f"an exam may have at most {MAX_SIMULATED_SCORES:,} scores")
        return self


@dataclass(frozen=True)
class _Spread:
    """Means and standard deviations of the true values."""

    ability: float
    log_discrimination: tuple[float, float]
    log_consistency: float
    difficulty: tuple[float, float]
    severity: float
    interaction: float
    step_reach: float
    item_step: float
    rater_step: float


_SPREADS = {
    "typical": _Spread(0.8, (-0.4, 0.3), 0.15, (-0.8, 0.5), 0.25, 0.15, 0.8, 0.25, 0.1),
    # Equation 5 of Uto et al., as in their recovery experiment.
    "priors": _Spread(1, (0, 0.5), 0.5, (0, 0), 0, 1, 0, 1, 1),
}


@dataclass(frozen=True)
class Simulated:
    scores: pd.DataFrame
    """In the plain layout."""
    truth: dict[str, Any]
    """Named as in a result's `rater_model`."""


def simulate_exam(plan: Plan, years_ago: int = 0, cohort: float = 0) -> Simulated:
    """An earlier year has the same stations, with the raters moved about, and candidates of mean ability `cohort`."""
    rng, spread = np.random.default_rng(plan.seed), _SPREADS[plan.values]
    names = np.array([f"SIM{n + 1:03d}" for n in range(plan.candidates)])
    ability = rng.normal(0, spread.ability, plan.candidates)
    consistency = np.exp(_centred(rng.normal(0, spread.log_consistency, plan.stations * plan.raters)))
    stations = [_Station(plan, number, own, rng) for number, own in enumerate(np.split(consistency, plan.stations))]
    if years_ago:
        rng = np.random.default_rng([plan.seed, years_ago])
        ability = rng.normal(cohort, spread.ability, plan.candidates)
        stations = [station.restaffed(stations, n, years_ago) for n, station in enumerate(stations)]
    truth = {
        "simulated": plan.model_dump(),
        "candidates": pd.DataFrame({"candidate": names, "ability": ability}).to_dict("records"),
        "raters": [row for station in stations for row in station.true_raters()],
        "items": [row for station in stations for row in station.true_items()],
        "pairs": [row for station in stations for row in station.true_pairs()],
    }
    return Simulated(pd.concat([station.mark(names, ability, rng) for station in stations], ignore_index=True), truth)


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=-1, keepdims=True))


class _Station:
    def __init__(self, plan: Plan, number: int, consistency: Floats, rng: np.random.Generator) -> None:
        spread, steps = _SPREADS[plan.values], plan.categories - 1
        self.plan, self.consistency = plan, consistency
        self.name = _STATIONS[number] if plan.stations <= len(_STATIONS) else f"Station {number + 1}"
        self.raters = np.array([f"Rater {number * plan.raters + r + 1:02d}" for r in range(plan.raters)])
        self.items = [f"Q{i + 1}" for i in range(plan.items)]
        self.discrimination = rng.lognormal(*spread.log_discrimination, plan.items)
        self.harshness = rng.normal(0, spread.severity, plan.raters)
        difficulty = rng.normal(*spread.difficulty, (plan.items, 1))
        self.location = difficulty + self.harshness + rng.normal(0, spread.interaction, (plan.items, plan.raters))
        rising = spread.step_reach * np.linspace(-1, 1, steps)
        self.item_steps = _centred(rng.normal(rising, spread.item_step, (plan.items, steps)))
        self.rater_steps = _centred(rng.normal(0, spread.rater_step, (plan.raters, steps)))

    def restaffed(self, stations: list["_Station"], number: int, step: int) -> "_Station":
        """Each place is taken by the rater who has it at a station further on, and the later places go further."""
        moved, sources = copy(self), [stations[(number + step * r) % len(stations)] for r in range(self.plan.raters)]
        for habit in ("raters", "harshness", "consistency", "rater_steps"):
            setattr(moved, habit, np.array([getattr(source, habit)[r] for r, source in enumerate(sources)]))
        moved.location = self.location - self.harshness + moved.harshness
        return moved

    def mark(self, names: np.ndarray, ability: Floats, rng: np.random.Generator) -> pd.DataFrame:
        """Candidates are regrouped at each station, which links the raters."""
        plan = self.plan
        rater = ((rng.permutation(plan.candidates)[:, None] + np.arange(plan.marked_by)) % plan.raters).ravel()
        seen = np.repeat(rng.normal(ability, plan.luck) if plan.luck else ability, plan.marked_by)
        impression = seen - 0.5 * self.harshness[rater] + rng.normal(0, 0.35, len(seen))
        rating = {"candidate": np.repeat(names, plan.marked_by), "station": self.name, "rater": self.raters[rater]}
        frames = []
        for i, item in enumerate(self.items):
            thresholds = self.location[i, rater] + (self.item_steps[i] + self.rater_steps[rater]).T
            slope = D * self.discrimination[i] * self.consistency[rater]
            score = draw_categories(category_probabilities(seen, slope, thresholds), rng).astype(int)
            marks = {"item": item, "score": score, "max": plan.categories - 1}
            frames.append(pd.DataFrame(rating | marks | {"global": np.digitize(impression, _GRADE_BOUNDS) + 1}))
        return pd.concat(frames)

    def true_raters(self) -> list[dict[str, Any]]:
        rows = zip(self.raters, self.location.mean(axis=0), self.consistency, self.rater_steps.tolist(), strict=True)
        return [dict(zip(("rater", "severity", "consistency", "steps"), row, strict=True)) for row in rows]

    def true_items(self) -> list[dict[str, Any]]:
        rows = zip(self.items, self.location.mean(axis=1), self.discrimination, self.item_steps.tolist(), strict=True)
        fields = ("item", "difficulty", "discrimination", "steps")
        return [{"station": self.name} | dict(zip(fields, row, strict=True)) for row in rows]

    def true_pairs(self) -> list[dict[str, Any]]:
        return [
            {"station": self.name, "item": self.items[i], "rater": self.raters[r], "severity": location}
            for (i, r), location in np.ndenumerate(self.location)
        ]
