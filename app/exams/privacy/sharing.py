"""An author's choice of which of their words may reach readers who are under pseudonyms."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.privacy import known_people, typed
from app.store import audit
from app.store.errors import Missing
from app.store.tables import Exam, Revision, TextKind, TypedText
from osce.exam.problems import require
from osce.exam.words import listed


class OwnText(BaseModel):
    id: int
    kind: TextKind
    text: str
    created_at: datetime
    names: list[str] = Field(description="Its words that match someone in the files. Other names may still be in it.")
    shared: bool = Field(description="Whether readers under pseudonyms see it.")


def own_texts(db: Session, exam: Exam, who: Actor, with_flags: bool) -> list[OwnText]:
    """The exam's name is among them only while it is being withheld."""
    rows = typed.of_author(db, exam.id, who, with_flags)
    withheld_name = exam.name if known_people.may_name_someone(exam, exam.name) else None
    return [_described(exam, row) for row in rows if row.kind != "name" or row.text == withheld_name]


def _described(exam: Exam, row: TypedText) -> OwnText:
    names = known_people.known_names(exam).found_in(row.text)
    return OwnText(id=row.id, kind=row.kind, text=row.text, created_at=row.created_at, names=names, shared=row.shared)


def share(
    db: Session,
    on: Revision,
    who: Actor,
    with_flags: bool,
    ids: Collection[int],
    shared: bool,
    names_seen: Collection[str],
) -> None:
    """They are shared only if whoever shares them has seen each known name in them pointed out."""
    rows = [row for row in typed.of_author(db, on.exam_id, who, with_flags) if row.id in ids]
    if len(rows) < len(set(ids)):
        raise Missing("You have typed no such text about this exam.")
    names = dict.fromkeys(name for row in rows for name in _described(on.exam, row).names)
    unseen = [f"“{name}”" for name in names if shared and name not in names_seen]
    require(
        (rows, "Tick at least one."),
        (not unseen, f"This seems to name someone in the files: {listed(unseen)}. Look at it again first."),
    )
    for row in (row for row in rows if row.shared != shared):
        row.shared = shared
        audit.record(db, who.name, "shared text" if shared else "hid text", row.text, on)
