"""What a report is made of. Every string in a block is plain text; a renderer escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.report.charts import Chart
from osce.findings import Finding

Tone = Literal["pass", "fail", "none"]


@dataclass(frozen=True)
class Link:
    text: str
    path: str
    """Relative to the exam."""


@dataclass(frozen=True)
class Answer:
    """What a page comes to, said first."""

    text: str
    detail: str = ""


@dataclass(frozen=True)
class Text:
    text: str
    link: Link | None = None


@dataclass(frozen=True)
class Notes:
    findings: Sequence[Finding]


@dataclass(frozen=True)
class Empty:
    """Stands where something would be, and says why it is not."""

    title: str
    text: str
    link: Link | None = None


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Headlines:
    figures: Sequence[Headline]


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """What a column of numbers is sorted by."""
    aside: str = ""
    path: str | None = None
    tone: Tone | None = None


@dataclass(frozen=True)
class Column:
    heading: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    searchable: bool = False

    @classmethod
    def by_columns(
        cls, title: str, columns: Sequence[tuple[Column, list[Cell]]], note: str = "", searchable: bool = False
    ) -> "Table":
        headings, cells = zip(*columns, strict=True)
        return cls(title, headings, list(zip(*cells, strict=True)), note, searchable)


@dataclass(frozen=True)
class Figure:
    title: str
    chart: Chart
    caption: str = ""


@dataclass(frozen=True)
class Panels:
    figures: Sequence[Figure]


@dataclass(frozen=True)
class Choice:
    name: str
    label: str
    options: dict[int, str]
    chosen: int


@dataclass(frozen=True)
class Picker:
    choices: Sequence[Choice]
    anchor: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"] = field(default_factory=list)
    anchor: str = ""
    folded: bool = False


Block = Answer | Text | Notes | Empty | Headlines | Table | Figure | Panels | Picker | Section
