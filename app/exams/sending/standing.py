"""Where each reader stands: what has been sent to them, and whether they still need to be told."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app.exams.sending.readers import Reader, readers
from app.store.errors import Missing
from app.store.tables import Audience, Message, Revision, now

Status = Literal[
    "unsent", "changed", "readdressed", "failed", "waiting", "sent", "merged", "uncertain", "expired", "withdrawn"
]
Whom = Literal["untold", "without_link", "everyone"]
_UNTOLD: set[Status] = {"unsent", "changed", "readdressed", "failed"}
MAY_HAVE_GONE = ("sending", "sent", "uncertain", "merged")


@dataclass(frozen=True)
class Standing:
    reader: Reader
    messages: Sequence[Message]
    """The oldest first."""

    @property
    def latest(self) -> Message | None:
        """Their last message, passing over any that was cancelled or will be when its turn comes."""
        counting = (m for m in reversed(self.messages) if m.state != "cancelled")
        return next((m for m in counting if m.state != "waiting" or not why_outdated(m, self.reader)), None)

    @property
    def status(self) -> Status:
        if (last := self.latest) is None:
            return "unsent"
        if last.state in ("failed", "waiting"):
            return last.state
        if last.result != self.reader.result:
            return "changed"
        if self.reader.has_moved_from(last.address):
            return "readdressed"
        return _fate(last)

    @property
    def has_link(self) -> bool:
        return any(works(m, self.reader) and m.result == self.reader.result for m in self.messages)

    @property
    def is_going(self) -> bool:
        """Whether a message is waiting whose time has come."""
        mailing = self.latest.mailing if self.latest else None
        return self.status == "waiting" and mailing is not None and mailing.send_at <= now()

    def is_among(self, whom: Whom) -> bool:
        """Nobody is written to while a message to them is waiting, nor after one that may have gone, unless asked."""
        if whom == "everyone":
            return self.status != "waiting"
        return self.status in _UNTOLD or (whom == "without_link" and self.status in ("expired", "withdrawn"))


def _fate(message: Message) -> Status:
    if message.withdrawn_at:
        return "withdrawn"
    if message.state == "uncertain":
        return "uncertain"
    if message.expires_at and message.expires_at <= now():
        return "expired"
    return "merged" if message.state == "merged" else "sent" if message.state == "sent" else "waiting"


def works(message: Message, reader: Reader | None) -> bool:
    """Whether a message's link works. One sent to an address since corrected may be in the wrong hands."""
    is_live = message.expires_at is not None and message.expires_at > now() and message.withdrawn_at is None
    return is_live and not (reader and reader.has_moved_from(message.address))


def why_outdated(message: Message, reader: Reader | None) -> str | None:
    """Why a message that is still waiting must not go."""
    if reader is None or reader.result != message.result:
        return "A later sign-off changed their result."
    if reader.problem == "shared":
        return "Another candidate now has the same address."
    return "Their address was changed." if reader.problem or reader.has_moved_from(message.address) else None


def sheets_of(exam_id: int, audience: Audience, people: Collection[str] | None = None) -> list[ColumnElement[bool]]:
    """What picks out the messages to these people or, by default, to everyone."""
    everyone = [Message.exam_id == exam_id, Message.kind == "sheet", Message.audience == audience]
    return everyone if people is None else [*everyone, Message.person.in_(people)]


def standings(
    db: Session, revision: Revision, audience: Audience, people: Collection[str] | None = None
) -> list[Standing]:
    everyone, messages = readers(db, revision, audience), defaultdict(list)
    if people is not None and not set(people) <= set(everyone):
        raise Missing(f"This exam has no such {audience.removesuffix('s')}.")
    query = select(Message).where(*sheets_of(revision.exam_id, audience, people)).order_by(Message.id)
    for message in db.scalars(query.execution_options(populate_existing=True)):
        messages[message.person].append(message)
    wanted = everyone if people is None else set(people)
    return [Standing(reader, messages[person]) for person, reader in everyone.items() if person in wanted]


def count_told(db: Session, revision: Revision) -> tuple[int, int]:
    """How many candidates have been sent this result, and how many others have an address that it could go to.

    Every page asks, so this reads three columns where `standings` loads each message.
    """
    everyone = readers(db, revision, "candidates")
    has_gone = (Message.state.in_(MAY_HAVE_GONE), Message.withdrawn_at.is_(None))
    gone = select(Message.person, Message.result, Message.address).where(*sheets_of(revision.exam_id, "candidates"))
    told = {
        person
        for person, result, address in db.execute(gone.where(*has_gone))
        if (reader := everyone.get(person or "")) and reader.result == result and not reader.has_moved_from(address)
    }
    return len(told), sum(person not in told and not reader.problem for person, reader in everyone.items())
