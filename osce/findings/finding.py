"""Things that a committee should know, in words."""

import math
import re
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from osce.exam.problems import Place
from osce.exam.words import called

Level = Literal["info", "warning", "blocker"]
Topic = Literal[
    "input",
    "assumption",
    "board",
    "standard",
    "linking",
    "model",
    "adjustment",
    "comparison",
    "station",
    "rater",
    "item",
]
# These separators count as spaces, so no name has them.
_NAMED = re.compile("\x1e([^\x1f]*)\x1f([^\x1e]*)\x1e")
_WORST_FIRST: tuple[Level, ...] = ("blocker", "warning", "info")
_TITLES = {
    "station_low_r2": "Checklist and global grade disagree",
    "station_steep": "A steep line",
    "station_few_points": "A line that rests on a few ratings",
    "station_too_perfect": "Grades that copy the marks",
    "station_circuits_differ": "Circuits differ",
    "station_lowers_alpha": "A station that lowers reliability",
    "station_marks_hardly_vary": "Marks that hardly vary",
    "rater_severe": "Severe marking",
    "rater_lenient": "Lenient marking",
    "rater_inconsistent": "Inconsistent marking",
    "rater_restricted_range": "Little of the scale used",
    "rater_severe_on_items": "Severe on particular items",
    "rater_lenient_on_items": "Lenient on particular items",
    "item_too_easy": "Too easy",
    "item_too_hard": "Too hard",
    "item_weakly_discriminating": "Weakly discriminating",
    "item_category_overused": "One category overused",
    "model_of_totals": "The rater model is of station totals",
    "no_se_with_raters": "No error that allows for raters",
    "no_rmse": "No RMSE",
    "no_sem": "No SEM",
}


class Finding(BaseModel, frozen=True):
    code: str = Field(description="A stable name, such as `no_cut`.")
    level: Level
    topic: Topic
    subject: str | None = Field(default=None, description="The station, rater, item or file concerned.")
    message: str = Field(description="What was found, with its evidence.")
    station: str | None = Field(default=None, description="Where the items concerned are.")
    items: tuple[str, ...] = Field(default=(), description="The items concerned, the most affected first.")
    size: float | None = Field(default=None, description="What is at stake, in percentage points of a station score.")
    advice: str | None = Field(default=None, description="What to do next.")
    cell: Place | None = Field(default=None, description="The cell concerned.")
    raters_named: tuple[tuple[int, int, str], ...] = Field(
        default=(), description="In a fit's message, where each rater's name starts and ends."
    )

    @property
    def title(self) -> str:
        return _TITLES.get(self.code, self.code.replace("_", " ").capitalize())

    @model_validator(mode="before")
    @classmethod
    def _locate_names(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or not _NAMED.search(message := fields.get("message", "")):
            return fields
        spans = []
        while named := _NAMED.search(message):
            spans.append((named.start(), named.start() + len(named[2]), named[1]))
            message = message[: named.start()] + named[2] + message[named.end() :]
        return fields | {"message": message, "raters_named": tuple(spans)}


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By level and then by size. One with no size is about the exam as a whole, and comes first."""

    def rank(finding: Finding) -> tuple[int, float]:
        return _WORST_FIRST.index(finding.level), -math.inf if finding.size is None else -finding.size

    return sorted(dict.fromkeys(findings), key=rank)


def named(name: str, noun: str = "") -> str:
    """A rater's name in a fit's message. A fit is made once for all readers, and some must not see the name."""
    return f"\x1e{name}\x1f{called(noun, name) if noun else name}\x1e"
