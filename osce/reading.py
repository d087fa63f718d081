"""What was understood of an upload, for a person to check before it is analysed."""

from typing import Literal

from pydantic import BaseModel, Field

from osce.findings import Finding
from osce.problems import Place
from osce.ratings import GradeScale
from osce.settings import Identifier, Role


class ColumnSeen(BaseModel):
    letter: str
    heading: str
    key: str = Field(description="What `sheets.columns` calls it, and every other column with its heading.")
    own_key: str = Field(description="What `sheets.columns` calls it alone.")
    block: str | None = Field(description="The station or rater that it stands under, where they are side by side.")
    role: Role | None
    in_doubt: bool
    examples: list[str]


class SheetSeen(BaseModel):
    file: str
    name: str | None
    title: str = Field(description="What `sheets.by_sheet` calls it.")
    state: Literal["marks", "labels", "set aside", "unclear"]
    header_row: int | None = None
    station: str | None = Field(default=None, description="Its station, if no column gives one.")
    columns: list[ColumnSeen] = []


class Blank(BaseModel):
    """An item with no mark, in a rating that has others."""

    candidate: str
    station: str
    item: str
    place: Place | None = Field(description="Null where the files have no cell for it.")


class Slip(BaseModel):
    """Two names that may be one."""

    of: Identifier
    name: str
    like: str


class Reading(BaseModel):
    """As far as reading got. It is there for a refused upload too."""

    sheets: list[SheetSeen] = []
    counts: dict[str, int] = {}
    maxima: dict[str, dict[str, float | None]] = Field(default={}, description="By station and item; a total's is ''.")
    scale: GradeScale | None = None
    lacking: dict[str, list[str]] = Field(default={}, description="By station, the candidates with no marks there.")
    blanks: list[Blank] = []
    slips: list[Slip] = []
    findings: list[Finding] = []
