"""Numbers as a reader sees them. One that is missing is a dash, never a zero."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from app.report.blocks.kinds import Cell
from osce.exam.figures import nearest, places_beside
from osce.exam.words import counted, day, listed
from osce.findings.finding import Finding, Topic
from osce.results import Result
from osce.results.model import Interval
from osce.results.standard import Decision, Outcome

MISSING = "\N{EN DASH}"
DECISIONS = {"pass": "Pass", "fail": "Fail", "none": "No decision"}
OUTCOMES: dict[Outcome, str] = {
    "recall": "Recalled",
    "absent": "Absent",
    "deferred": "Deferred",
    "void": "Void",
    "withheld": "Withheld",
}


def decimal(value: float | None, places: int = 2, signed: bool = False) -> str:
    if value is None:
        return MISSING
    value = nearest(value, places)
    return f"{value:{'+' if signed and value else ''}z,.{places}f}".replace("-", "\N{MINUS SIGN}")


def percent(value: float | None, places: int = 2) -> str:
    return MISSING if value is None else f"{decimal(value, places)}%"


def share(value: float | None, places: int = 1) -> str:
    return percent(None if value is None else 100 * value, places)


def span(interval: Interval, places: int = 2) -> str:
    return f"{decimal(interval[0], places)} to {decimal(interval[1], places)}"


def moment(time: datetime) -> str:
    return f"{day(time)}, {time:%H:%M} UTC"


def marks(values: Sequence[float]) -> str:
    if len(values) > 2 and all(higher - lower == 1 for lower, higher in pairwise(values)):
        return f"{values[0]:g}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{values[-1]:g}"
    return ", ".join(f"{mark:g}" for mark in values)


def tally(counts: dict[str, int]) -> str:
    """Such as "240 scores, 60 candidates and 1 station", from counts by noun."""
    return listed(counted(count, noun) for noun, count in counts.items() if count)


def number_cell(value: float | None, places: int = 2, signed: bool = False, aside: str = "") -> Cell:
    return Cell(decimal(value, places, signed), value, aside=aside)


def judged_cell(value: float | None, *limits: float, least: int = 2, signed: bool = False, aside: str = "") -> Cell:
    """A figure that its reader will set beside these limits."""
    return number_cell(value, least if value is None else places_beside(value, *limits, least=least), signed, aside)


def decision_cell(decision: Decision, outcome: Outcome | None = None) -> Cell:
    return Cell(OUTCOMES[outcome] if outcome else DECISIONS[decision], tone=decision)


def estimate_cell(value: float | None, interval: Interval | None, places: int = 2, signed: bool = False) -> Cell:
    if interval is None:
        return Cell(MISSING)
    return Cell(decimal(value, places, signed), value, interval, span(interval, places))


def about(result: Result, *topics: Topic) -> list[Finding]:
    return [finding for finding in result.findings if finding.topic in topics]


def coded(result: Result, *codes: str) -> list[Finding]:
    return [finding for finding in result.findings if finding.code in codes]
