"""What a report is made of. Every string in a block is plain text; a renderer escapes it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.report.blocks.charts import Chart
from osce.findings.finding import Finding, Level

Tone = Literal["pass", "fail", "none"]


@dataclass(frozen=True)
class Link:
    text: str
    path: str
    """Relative to the exam, unless it starts with a slash."""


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
    advice: bool = False
    """Whether to give what each says to do, in place of what it found."""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Empty:
    """Stands where something would be, and says why it is not."""

    title: str
    text: str
    link: Link | None = None
    action: Link | None = None
    """A button that changes something."""


@dataclass(frozen=True)
class Instance:
    text: str
    asides: Sequence[str]
    link: Link | None


@dataclass(frozen=True)
class Concern:
    """The findings of one kind, and what to do about them."""

    title: str
    count: str
    level: Level
    shown: Sequence[Instance]
    folded: Sequence[Instance]
    advice: str


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Headlines:
    figures: Sequence[Headline]


@dataclass(frozen=True)
class Term:
    sign: str
    """What stands before its figure: nothing, a plus, a minus or an equals sign."""
    label: str
    note: str = ""


@dataclass(frozen=True)
class Sum:
    terms: Sequence[Term]
    rows: Sequence[tuple[str, Sequence[str]]]
    """Whom each is for, if not everyone, and its figure for each term."""
    note: str = ""


@dataclass(frozen=True)
class Entry:
    lead: str
    """A count, or a word or two."""
    text: str
    aside: str = ""
    link: Link | None = None
    colour: str = ""
    """The colour that the same people have in a chart."""


@dataclass(frozen=True)
class Listing:
    title: str
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Listings:
    """Short lists that stand side by side."""

    lists: Sequence[Listing]


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None
    """What a column of numbers is sorted by, and downloaded as."""
    interval: tuple[float, float] | None = None
    aside: str = ""
    path: str | None = None
    tone: Tone | None = None


@dataclass(frozen=True)
class Column:
    heading: str
    numeric: bool = False
    unbroken: bool = False
    """Whether each cell keeps to one line, as a date must."""


@dataclass(frozen=True)
class Table:
    name: str
    """Of its download. No two on a page share one. With none, it has no download."""
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    note: str = ""
    searchable: bool = False
    most_shown: int | None = None
    """The download has every row."""

    @classmethod
    def by_columns(
        cls, name: str, columns: Sequence[tuple[Column, list[Cell]]], title: str = "", note: str = ""
    ) -> "Table":
        headings, cells = zip(*columns, strict=True)
        return cls(name, headings, list(zip(*cells, strict=True)), title, note)


@dataclass(frozen=True)
class Figure:
    title: str
    chart: Chart
    caption: str = ""
    anchor: str = ""
    path: str | None = None


@dataclass(frozen=True)
class Panels:
    figures: Sequence[Figure]
    small: bool = False


@dataclass(frozen=True)
class Menu:
    name: str
    label: str
    options: dict[int, str]
    chosen: int

    @property
    def shown(self) -> str:
        return self.options[self.chosen]


@dataclass(frozen=True)
class Picker:
    choices: Sequence[Menu]
    anchor: str = ""


@dataclass(frozen=True)
class Contents:
    """On paper, the sections that follow and their pages. It ends the first page."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"] = field(default_factory=list)
    anchor: str = ""
    folded: bool = False
    new_page: bool = False
    """On paper."""


Block = (
    Answer | Text | Notes | Bullets | Empty | Concern | Headlines | Sum | Listings
    | Table | Figure | Panels | Picker | Contents | Section
)  # fmt: skip


def paragraphs(*texts: str) -> list[Text]:
    """One for each line that has any words."""
    return [Text(line) for text in texts for line in text.splitlines() if line.strip()]


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """With what is inside each section and set of panels."""
    for block in blocks:
        yield block
        if isinstance(block, Section | Panels):
            yield from flattened(block.blocks if isinstance(block, Section) else block.figures)
