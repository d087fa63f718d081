"""A result, with what a document says about where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from app.report.blocks.formats import moment
from app.report.blocks.kinds import Block, Entry
from app.report.documents.other_programs.marks import Marks
from osce.exam.choices.feedback import Feedback
from osce.exam.notes import Note
from osce.exam.words import day
from osce.results import Result
from osce.standard.difference import Flip

Whom = Literal["candidates", "raters"]


@dataclass(frozen=True)
class Signature:
    who: str
    at: datetime
    statement: str
    replaced_by: int | None
    """A later revision that has been signed too."""
    exam: str
    """What the exam was then called."""


@dataclass(frozen=True)
class Replaced:
    """The revision that was signed before this one."""

    revision: int
    who: str
    at: datetime
    flips: Sequence[Flip]


@dataclass(frozen=True)
class Minute:
    about: str
    is_outcome: bool
    text: str
    who: str
    at: datetime
    revision: int


@dataclass(frozen=True)
class Step:
    """One revision on the way to this one."""

    revision: int
    at: datetime
    who: str
    changes: Sequence[str]
    reason: str


@dataclass(frozen=True)
class Dossier:
    name: str
    result: Result
    files: dict[str, str]
    """The SHA-256 of each, by name."""
    revision: int | None = None
    simulated: bool = False
    signature: Signature | None = None
    replaces: Replaced | None = None
    minutes: Sequence[Minute] = ()
    steps: Sequence[Step] = ()
    needs: Sequence[Entry] | None = None
    """What the board has still to settle, if this revision is the one that awaits its signature."""
    comments: Sequence[Note] = ()
    """All that raters wrote for the candidates. Only the workbook has these."""
    approved: Sequence[Note] = ()
    """The comments that may go on sheets."""
    years: Sequence[Block] = ()
    """The exam beside the other sittings of its series."""
    pasts: Mapping[str, Sequence[Block]] = field(default_factory=dict)
    """By rater, what their letter says of their earlier sittings."""
    feedback: Feedback = field(default_factory=Feedback)
    logo: bytes | None = None
    """A PNG."""
    only: tuple[Whom, str] | None = None
    """Whose paper is wanted, where it is one person's."""

    @property
    def exam_line(self) -> str:
        return f"{self.name}{' · simulated data' if self.simulated else ''}"

    @property
    def status_line(self) -> str:
        return f"Revision {self.revision} · {self.status}" if self.revision else self.status

    marks: Marks | None = field(default=None, compare=False)
    """Only for the documents that list them. The revision and the result settle what they are."""

    @property
    def state(self) -> str:
        return "draft" if self.signature is None else "replaced" if self.signature.replaced_by else "signed"

    @property
    def status(self) -> str:
        if self.signature is None:
            return "Draft: the board has not signed these results."
        signed = f"by {self.signature.who} on {moment(self.signature.at)}."
        if later := self.signature.replaced_by:
            return f"Replaced by revision {later}. It had been signed {signed}"
        earlier = self.replaces
        return f"Signed {signed}" + (
            f" It replaces revision {earlier.revision} of {day(earlier.at)}." if earlier else ""
        )
