"""Why an upload cannot be analysed as it stands."""

import json
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, Field


class Answer(BaseModel, frozen=True):
    """One way to settle a question."""

    label: str
    settings: dict[str, Any] = Field(
        description="To be merged into the settings. A list adds to the one that is there."
    )
    editable: bool = Field(default=False, description="Whether its numbers are only suggestions. A null must be given.")

    def merged_into(self, settings: dict[str, Any]) -> dict[str, Any]:
        return _merged(settings, self.settings)

    def __str__(self) -> str:
        """Its label, and its settings as they would be written in TOML."""
        lines = [
            f"{name} = {_as_toml(value)}"
            for section, entries in self.settings.items()
            for name, value in (
                ((f"{section}.{key}", each) for key, each in entries.items())
                if isinstance(entries, dict)
                else [(section, entries)]
            )
        ]
        return f"{self.label} ({'; '.join(lines)})"


def _merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    merged = dict(old)
    for key, value in new.items():
        if isinstance(value, dict):
            merged[key] = _merged(old.get(key) or {}, value)
        # A scale of grades is the one list that is replaced whole.
        elif isinstance(value, list) and key != "grades":
            merged[key] = [*(old.get(key) or []), *value]
        else:
            merged[key] = value
    return merged


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_toml(key)} = {_as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_toml, value)) + "]"
    if isinstance(value, float):
        return f"{value:.10g}"
    return "?" if value is None else json.dumps(value, ensure_ascii=False)


class Question(BaseModel, frozen=True):
    """What a setting could settle."""

    setting: Literal["grades", "column", "row", "maximum", "sheet", "values", "weights", "ratings"] = Field(
        description="What kind of thing is asked about."
    )
    subject: str = Field(default="", description="The heading, the row's label or the station asked about.")
    choices: tuple[str, ...] = Field(default=(), description="The grades found in the files.")
    answers: tuple[Answer, ...] = Field(default=(), description="The likeliest first, if they are ranked.")
    ranked: bool = Field(default=True, description="False where nothing in the files favours one answer.")


class Place(BaseModel, frozen=True):
    """A cell, as a spreadsheet numbers it."""

    file: str
    sheet: str | None = None
    row: int = Field(ge=1)
    column: str = Field(default="A", pattern="^[A-Z]{1,5}$")

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (self.file, self.sheet, f"{self.column}{self.row}")))


class Problem(BaseModel, frozen=True):
    code: str
    message: str
    file: str | None = None
    sheet: str | None = None
    row: int | None = Field(default=None, description="As a spreadsheet numbers it, from 1.")
    column: str | None = Field(default=None, description="The column's heading.")
    cell: Place | None = Field(default=None, description="The cell that a correction could put right.")
    value: str | None = Field(default=None, description="What is in that cell.")
    rival: Place | None = Field(default=None, description="The cell that it disagrees with.")
    question: Question | None = None

    @property
    def place(self) -> str:
        parts = (self.file, self.sheet, self.row and f"row {self.row}", self.column and f"column {self.column}")
        return ", ".join(part for part in parts if part)

    def __str__(self) -> str:
        said = f"{self.place}: {self.message}" if self.place else self.message
        answers = self.question.answers if self.question else ()
        lead = "Likely answer" if self.question and self.question.ranked else "Either"
        return f"{said} {lead}: {'. Or: '.join(map(str, answers))}." if answers else said


class Refusal(Exception):
    """The input was refused. Carries every problem found, not only the first."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))


def require(*checks: tuple[object, str]) -> None:
    """Each is something that must be true, and what to say if it is not."""
    if messages := [message for holds, message in checks if not holds]:
        raise Refusal(Problem(code="bad_request", message=message) for message in messages)
