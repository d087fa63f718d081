"""An exam's candidates and raters as people to write to: their addresses, and a digest of what each would be told."""

import hashlib
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from cachetools import LRUCache, cached
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.mail.letters import plain_address
from app.exams.view import View
from app.store import exams
from app.store.tables import Audience, Revision, TypedAddress
from osce.results import Result
from osce.results.standard import Candidate

Problem = Literal["none", "unusable", "shared"]


@dataclass(frozen=True)
class Reader:
    person: str
    """Their number or name, as the marks give it."""
    name: str | None
    result: str
    """A digest, which is the same in two revisions unless their result has changed."""
    written: str
    """Their address as it was given, which may not be one."""
    address: str | None
    is_typed: bool = False
    is_shared: bool = False

    @property
    def problem(self) -> Problem | None:
        """Why no mail can go to them."""
        if self.address is None:
            return "unusable" if self.written else "none"
        return "shared" if self.is_shared else None

    @property
    def label(self) -> str:
        return f"{self.person} {self.name}" if self.name and self.name != self.person else self.person

    def has_moved_from(self, address: str | None) -> bool:
        return bool(address and self.address and address.casefold() != self.address.casefold())


def last_signed(db: Session, exam_id: int) -> Revision | None:
    sign_offs = exams.sign_offs(db, exam_id)
    return sign_offs[-1].revision if sign_offs else None


def readers(db: Session, revision: Revision, audience: Audience) -> dict[str, Reader]:
    """By person. Two candidates with one address is a slip that would send one of them the other's result."""
    found = dict(_in_the_files(revision, audience))
    for row in db.scalars(select(TypedAddress).filter_by(exam_id=revision.exam_id, audience=audience)):
        if row.person in found:
            found[row.person] = replace(found[row.person], written=row.address, address=row.address, is_typed=True)
    if audience == "raters":
        return found
    uses = Counter(reader.address.casefold() for reader in found.values() if reader.address)
    shared = (reader for reader in found.values() if reader.address and uses[reader.address.casefold()] > 1)
    return found | {reader.person: replace(reader, is_shared=True) for reader in shared}


@cached(
    LRUCache(maxsize=32),
    key=lambda r, audience: (r.exam.secret, r.number, r.created_at, audience),
    condition=threading.Condition(),
)
def _in_the_files(revision: Revision, audience: Audience) -> dict[str, Reader]:
    view = View(revision, pseudonymous=False)
    listed = _listed(view, audience)
    found = {}
    for person, name, told in _candidates(view.analysed()) if audience == "candidates" else _raters(view.analysed()):
        # A form that people sign in to names them by their address.
        written = listed.get(person) or (person if "@" in person else "")
        digest = hashlib.sha256(repr((revision.exam.secret, told)).encode()).hexdigest()
        found[person] = Reader(person, name, digest, written, plain_address(written))
    return found


def forget() -> None:
    _in_the_files.cache_clear()


def _listed(view: View, audience: Audience) -> dict[str, str]:
    if audience == "raters":
        return exams.reading_of(view.revision).rater_addresses
    if (people := view.ratings.class_list) is None:
        return {}
    return dict(zip(people["candidate"], people["email"].fillna(""), strict=True))


def _candidates(result: Result) -> Iterator[tuple[str, str | None, object]]:
    return ((row.candidate, row.name, _result_of(row)) for row in result.candidates)


def _result_of(row: Candidate) -> object:
    """Someone who is absent, say, is shown no marks. A result from the first release has no reported mark."""
    if row.outcome not in (None, "recall"):
        return row.outcome
    marks = (row.score, row.score if row.reported is None else row.reported)
    return row.decision, row.outcome, row.band, [None if mark is None else round(mark, 6) for mark in marks]


def _raters(result: Result) -> Iterator[tuple[str, str | None, object]]:
    """What they marked, their mean mark as their letter gives it, and what the board set aside."""
    work = {r.rater: (r.stations, r.candidates, r.videos, r.mean_score and round(r.mean_score)) for r in result.raters}
    for name in dict.fromkeys([*work, *(row.rater for row in result.set_aside)]):
        yield (
            name,
            None,
            (work.get(name), [(row.station, row.candidates) for row in result.set_aside if row.rater == name]),
        )
