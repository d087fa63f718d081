"""The forms of a plan. Each is answered from a basis alone, so an exam and a series share them."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from app.report.blocks.kinds import Block, Table
from app.report.pages.plan.designs import designs
from app.report.pages.plan.raters import raters, sheet
from app.report.pages.plan.stations import stations
from osce.exam.choices.validation import Model, parsed
from osce.exam.problems import Refusal, require
from osce.planning.allocation import plan_raters
from osce.planning.basis import Basis
from osce.planning.designs import plan_design
from osce.planning.questions import DesignQuestion, RatersQuestion, StationsQuestion
from osce.planning.rater_list import as_list
from osce.planning.stations import plan_stations, usual_stations
from osce.standard.cuts.reliability import WANTED_RELIABILITY

Typed = Mapping[str, str]
LABELS = {
    "stations": "Stations",
    "circuits": "Circuits",
    "candidates": "Candidates",
    "raters": "Raters at each",
    "target_sem": "SEM at most",
    "target_reliability": "Reliability at least",
    "target_se": "Standard's error at most",
    "target_accuracy": "Right decisions at least (%)",
    "minutes": "Minutes a rating",
    "briefing": "Minutes of briefing",
    "names": "Raters",
}


@dataclass
class Answered:
    """What one of the pages shows."""

    part: str
    basis: Basis
    values: dict[str, Any]
    """For the form's fields."""
    blocks: list[Block] = field(default_factory=list)
    refusal: Refusal | None = None
    sheet: Table | None = None

    def showing(self, write: Callable[[], Iterable[Block]]) -> "Answered":
        try:
            self.blocks = list(write())
        except Refusal as refusal:
            self.refusal = refusal
        return self

    @property
    def context(self) -> dict[str, Any]:
        return {"part": self.part, "bank": self.basis.stations, "values": self.values, "labels": LABELS}


def _question(kind: type[Model], typed: Typed, **more: object) -> Model:
    given = {name: text for name in kind.model_fields if (text := typed.get(name, "").strip())}
    return parsed(kind, json.dumps(given | more), lambda path: f"“{LABELS.get(path[0], path[0])}”")


def _values(basis: Basis, typed: Typed, **usual: object) -> dict[str, Any]:
    """A box that was left empty shows what stands for it."""
    sizes = basis.design.model_dump(exclude_none=True)
    return dict.fromkeys(LABELS, "") | sizes | usual | {name: typed[name] for name in LABELS if typed.get(name)}


def answer_design(basis: Basis, typed: Typed) -> Answered:
    usual = {name: f"{value:g}" for name, value in DesignQuestion().model_dump(exclude_none=True).items()}
    if not any(typed.get(name) for name in LABELS if name.startswith("target")):
        usual["target_reliability"] = f"{WANTED_RELIABILITY:g}"
    answered = Answered("design", basis, _values(basis, typed, **usual))
    return answered.showing(lambda: designs(plan_design(basis, _question(DesignQuestion, typed))))


def answer_stations(basis: Basis, typed: Typed) -> Answered:
    """Each tick box has a name of its own, so that the links to a table or a chart keep them all."""
    ticked = [label for name, label in typed.items() if re.fullmatch(r"s\d+", name)]
    shown = ticked if ticked or "chosen" in typed else [each.label for each in usual_stations(basis)]

    def write() -> Iterable[Block]:
        require((ticked or "chosen" not in typed, "Tick at least one station."))
        return stations(plan_stations(basis, _question(StationsQuestion, typed, station=ticked)))

    answered = Answered("stations", basis, _values(basis, typed) | {"ticked": shown})
    return answered.showing(write) if any(each.cut is not None for each in basis.stations) else answered


def ask_for_raters(basis: Basis) -> Answered:
    return Answered("raters", basis, _values(basis, {}, names=as_list(basis)))


def answer_raters(basis: Basis, typed: Typed) -> Answered:
    answered = Answered("raters", basis, _values(basis, typed))

    def write() -> Iterable[Block]:
        plan = plan_raters(basis, _question(RatersQuestion, typed, names=typed.get("names", "")))
        answered.sheet = sheet(plan)
        return raters(plan)

    return answered.showing(write)
