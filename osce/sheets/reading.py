"""What was understood of an upload, for a person to check before it is analysed."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from osce.exam.blueprint import Blueprint
from osce.exam.choices.settings import ColumnRole, Identifier, ListRole
from osce.exam.problems import Place
from osce.exam.ratings import GradeScale
from osce.findings.finding import Finding

READER = 5
"""Raise it whenever some files would be read differently, so that exams which are already stored get checked."""
State = Literal["used", "idle", "asked"]


class ColumnSeen(BaseModel):
    letter: str
    heading: str
    key: str = Field(description="What `sheets.columns` calls it, and every other column with its heading.")
    own_key: str = Field(description="What `sheets.columns` calls it alone.")
    block: str | None = Field(description="The station or rater that it stands under, where they are side by side.")
    role: ColumnRole | None
    in_doubt: bool
    examples: list[str]
    why: str = Field(default="", description="How its values show it to be idle, or why it is asked about.")
    in_list: ListRole | None = Field(default=None, description="What it holds, if it is a class list's.")
    facet: str | None = Field(default=None, description="What it is kept as, such as the site, though it has no marks.")
    kept: bool = Field(default=False, description="Whether a personal column is kept with the marks.")
    private: bool = Field(default=False, description="Whether it stands beside marks and is personal, as Ethnicity is.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> State:
        is_idle = self.role == "ignore" and not (self.kept or self.facet)
        return "asked" if self.in_doubt or self.role is None else "idle" if is_idle else "used"


class RowsSeen(BaseModel):
    """The rows of a sheet that share one fate."""

    state: State
    why: str
    count: int
    rows: str = Field(description="Their numbers, such as `2–25 and 27`. A long list is cut short.")


class SheetSeen(BaseModel):
    file: str
    name: str | None
    title: str = Field(description="What `sheets.by_sheet` calls it.")
    state: Literal["marks", "labels", "class list", "blueprint", "set aside", "unclear"]
    personal: bool = Field(default=False, description="Whether it may be a class list. Its file is then the office's.")
    private: bool = Field(default=False, description="Whether it has personal columns, with the same effect.")
    header_row: int | None = None
    station: str | None = Field(default=None, description="Its station, if no column gives one.")
    stage: int | None = Field(default=None, description="Its stage, if the settings give one.")
    columns: list[ColumnSeen] = []
    rows: list[RowsSeen] = []


class Decoding(BaseModel):
    """A text file that is not Unicode."""

    file: str
    encoding: str
    samples: dict[str, str] = Field(description="Some of its names, as each encoding would spell them.")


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


class Unmatched(BaseModel):
    """Someone who is on the class list or has marks, but not both."""

    candidate: str
    name: str = Field(description="Empty if the files do not give it.")
    cell: Place

    def __str__(self) -> str:
        return f"{self.candidate} {self.name}".strip() + f" ({self.cell.place})"


class Reconciled(BaseModel):
    """The class list against the marks. A long list of people is cut short."""

    listed: int
    unmarked: list[Unmatched]
    unmarked_count: int
    unlisted: list[Unmatched]
    unlisted_count: int
    renamed: dict[str, str] = Field(default={}, description="Those whom the list numbers otherwise than the result.")


class Reading(BaseModel):
    """As far as reading got. It is there for a refused upload too."""

    reader: int = Field(default=1, description="The version of the rules that it was read by.")
    sheets: list[SheetSeen] = []
    decodings: list[Decoding] = []
    counts: dict[str, int] = {}
    maxima: dict[str, dict[str, float | None]] = Field(default={}, description="By station and item; a total's is ''.")
    weights: dict[str, dict[str, float]] = Field(default={}, description="Likewise, at stations that have any.")
    scale: GradeScale | None = None
    blueprint: Blueprint = Field(default=Blueprint(), description="The variants, forms, stages and domains found.")
    notes: dict[str, int] = Field(default={}, description="How many there are of `comment` and of `flag`, if any.")
    lacking: dict[str, list[str]] = Field(default={}, description="By station, the candidates with no marks there.")
    blanks: list[Blank] = []
    slips: list[Slip] = []
    class_list: Reconciled | None = None
    other_names: list[str] = Field(
        default=[], description="People's names and e-mail addresses, from the columns that identify nobody's marks."
    )
    rater_addresses: dict[str, str] = Field(default={}, description="By rater, the e-mail address that a list gives.")
    findings: list[Finding] = []
