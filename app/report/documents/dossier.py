"""A result, with what a document says about where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from app.report.blocks import Cell, Column, Table
from app.report.formats import moment
from osce.results import Result


@dataclass(frozen=True)
class Signature:
    who: str
    at: datetime
    statement: str
    replaced_by: int | None
    """A later revision that has been signed too."""


@dataclass(frozen=True)
class Minute:
    about: str
    is_outcome: bool
    text: str
    who: str


@dataclass(frozen=True)
class Dossier:
    name: str
    result: Result
    files: dict[str, str]
    """The SHA-256 of each, by name."""
    revision: int | None = None
    simulated: bool = False
    signature: Signature | None = None
    minutes: Sequence[Minute] = ()

    @property
    def state(self) -> str:
        return "draft" if self.signature is None else "replaced" if self.signature.replaced_by else "signed"

    @property
    def status(self) -> str:
        if self.signature is None:
            return "Draft: the board has not signed these results."
        replaced = f" Replaced by revision {later}." if (later := self.signature.replaced_by) else ""
        return f"Signed by {self.signature.who} on {moment(self.signature.at)}.{replaced}"

    def record(self) -> Table:
        result, model = self.result, self.result.rater_model
        software = result.software | (model.software if model else {})
        facts = {
            "Exam": f"{self.name}{' (simulated data)' if self.simulated else ''}",
            "Revision": str(self.revision or ""),
            "Status": self.status,
            "Statement": self.signature.statement if self.signature else "",
            "Pass rule": result.rule,
            **{f"SHA-256 of {name}": digest for name, digest in self.files.items()},
            "Settings": result.settings.model_dump_json(exclude_defaults=True, indent=0)
            .replace("\n", " ")
            .replace("{}", "The defaults"),
            "Rater model": model.model if model else "",
            "Seed": str(result.settings.model.seed),
            "Software": ", ".join(f"{name} {version}" for name, version in software.items()),
        }
        return Table(
            "record",
            [Column("Record"), Column("Is")],
            [[Cell(name), Cell(fact)] for name, fact in facts.items() if fact],
        )
