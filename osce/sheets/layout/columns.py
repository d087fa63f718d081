"""A table's columns. Each ends up used, shown to be idle, or in doubt."""

from dataclasses import dataclass, field

from osce.exam.choices.settings import ColumnRole
from osce.exam.names import name_key
from osce.exam.problems import Answer, Question
from osce.sheets.cells.sheet import Sheet
from osce.sheets.cells.values import number
from osce.sheets.layout.headings import advice_of, role_of
from osce.sheets.layout.profile import Profile
from osce.sheets.log import Log


@dataclass(frozen=True)
class Doubt:
    """What to ask about a column. The same doubt on many sheets is asked once."""

    why: str
    roles: tuple[ColumnRole, ...]
    """What it could be, the likeliest first."""
    code: str = "column_in_doubt"
    other_answers: tuple[Answer, ...] = ()
    """Answers that take more than a role. They are offered after those."""


@dataclass(eq=False)
class Column:
    sheet: Sheet
    position: int
    heading: str
    written: str = ""
    """The heading as the file has it, with its maximum and whatever else was taken off."""
    key: str = ""
    """What the settings call it: its heading, with its letter if that is a repeat."""
    singular: str = ""
    """Its heading in the singular, where the file's habit is the plural, as with the facets of a specification."""
    block: str | None = None
    rater: str | None = None
    """Named in a second band, under the station's."""
    band: str = ""
    """The name above it, where that names no block. It may be its domain."""
    maximum: str = ""
    weight: str = ""
    companions: dict[ColumnRole, "Column"] = field(default_factory=dict)
    """The columns that hold this item's own maximum or weight, such as "Q1 max"."""
    role: ColumnRole | None = None
    stated: bool = False
    """Whether the role comes from the settings."""
    scores_of: ColumnRole | None = None
    """Set where this one column is a station's or a rater's whole block."""
    why: str = ""
    """Why it is idle or, if it is used, anything worth saying of how."""
    doubt: Doubt | None = None
    is_asked: bool = False
    """Whether a question about the marks, rather than its own `doubt`, concerns it."""
    facet: str | None = None
    """The facet that it gives, if it is idle as far as marks go."""
    is_a_group: bool = False
    """Whether it stands beside the marks, and `fairness.groups` keeps it."""
    values: Profile = field(init=False, repr=False)
    """Known once the rows of marks have been found."""

    @property
    def own_key(self) -> str:
        """What the settings call this column alone, where `key` is every one with its heading."""
        return " / ".join(filter(None, (self.sheet.title, None if self.scores_of else self.block, self.key)))

    @property
    def sounds_like_no_mark(self) -> bool:
        """Whether its heading is a usual one for something else. Its values must still bear that out."""
        return advice_of(self.heading) is not None or role_of(self.heading) == "candidate"

    def state_in_a_row(self, what: str, text: str) -> bool:
        """Take the `maximum` or `weight` from a row of them. False if the heading plainly gives another."""
        if not any(map(str.isdigit, text)) or self.role == "candidate":
            return True
        stated, text = getattr(self, what), text.lstrip("/x× ")
        setattr(self, what, text)
        if not abs(number(stated) - number(text)) > 0:
            return True
        # The number in "Greets (201)" or "Rates pain out of 10" was part of the name after all.
        return what == "maximum" and self.written.endswith((f"({stated})", f" out of {stated}"))

    def use(self, role: ColumnRole, why: str = "") -> None:
        self.role, self.why, self.doubt = role, why, None

    def set_aside(self, why: str) -> None:
        self.use("ignore", why)

    def ask(
        self, why: str, *roles: ColumnRole, code: str = "column_in_doubt", answers: tuple[Answer, ...] = ()
    ) -> None:
        self.doubt = Doubt(why, roles, code, answers)


@dataclass
class Columns:
    """The columns of one table: a whole sheet's, or one block's with those that the blocks share."""

    sheet: Sheet
    header_row: int
    all: list[Column]
    log: Log

    def having(self, *roles: ColumnRole | None) -> list[Column]:
        return [column for column in self.all if column.role in roles]

    @property
    def undecided(self) -> list[Column]:
        return [column for column in self.having(None) if not column.doubt]

    def find(self, role: ColumnRole) -> Column | None:
        return next(iter(self.having(role)), None)

    def named(self, heading: str) -> Column | None:
        return next((column for column in self.all if name_key(column.heading) == name_key(heading)), None)

    def items_beside(self, column: Column) -> list[Column]:
        """Its two neighbours, if they may be items. Beside a column that names the item, none is."""
        at = self.all.index(column)
        near = [c for c in self.all[max(0, at - 1) : at + 2] if c is not column and c.role in (None, "marks")]
        likely = [c for c in near if c.values.kind in ("numbers", "words") and (c.maximum or not c.sounds_like_no_mark)]
        return [] if self.find("item") else likely

    @property
    def in_doubt(self) -> bool:
        return any(column.doubt for column in self.all)

    def refuse(self, code: str, message: str, column: Column | None = None, ask: Question | None = None) -> None:
        self.log.problems.append(
            self.sheet.problem(code, message, self.header_row, column.heading if column else None, ask)
        )
