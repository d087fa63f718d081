"""Why an upload cannot be analysed as it stands."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, Field


class Question(BaseModel, frozen=True):
    """A setting that would settle a problem."""

    setting: Literal["grades", "column", "row", "maximum"]
    subject: str = Field(default="", description="The heading, the row's label or the station asked about.")
    choices: tuple[str, ...] = Field(default=(), description="The grades found in the files.")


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
        return f"{self.place}: {self.message}" if self.place else self.message


class Refusal(Exception):
    """The input was refused. Carries every problem found, not only the first."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))


def require(*checks: tuple[object, str]) -> None:
    """Each is something that must be true, and what to say if it is not."""
    if messages := [message for holds, message in checks if not holds]:
        raise Refusal(Problem(code="bad_request", message=message) for message in messages)
