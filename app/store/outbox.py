"""A message's life. Each step is one conditional UPDATE, so two senders, or a sender and an officer, cannot both win.

A message is marked as `sending`, and that is committed, just before its text is handed to the mail server. Until then
it is certain that it has not gone. From then until the server answers, nobody can know.
"""

from collections.abc import Collection
from datetime import timedelta
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, inspect, select, update
from sqlalchemy.orm import Session

from app.store.tables import Mailing, Message, now

MOST_ATTEMPTS = 100
"""With the waits between them, these take about a day."""
LONGEST_WAIT = timedelta(minutes=15)
_NO_LINK = {"sent_at": None, "secret_hash": None, "expires_at": None}
_IDS_AT_ONCE = 10_000


def wait_after(attempts: int) -> timedelta:
    return min(timedelta(seconds=2 ** min(attempts + 1, 16)), LONGEST_WAIT)


def _due() -> ColumnElement[bool]:
    return (Message.state == "waiting") & (Message.next_try_at <= now())


def next_due(db: Session) -> Message | None:
    """Someone is waiting at a screen for a test, an invitation or a reset, so those go before any mailing."""
    order = (Message.kind == "sheet", Message.attempts, Message.id)
    return db.scalar(select(Message).where(_due()).order_by(*order).limit(1))


def reserve(db: Session, message: Message, for_: timedelta) -> bool:
    """Keep other senders off it for a while. If this one dies meanwhile, the message simply becomes due again."""
    return bool(_change(db, Message.id == message.id, _due(), next_try_at=now() + for_))


def hand_over(db: Session, message: Message, **link: Any) -> bool:
    """False if it has been cancelled, deleted or taken by another sender."""
    return bool(_change(db, *_in(message, "waiting"), state="sending", sent_at=now(), error=None, **link))


def mark_sent(db: Session, message: Message) -> None:
    """A late answer settles one that had been given up as uncertain."""
    _change(db, *_in(message, "sending", "uncertain"), state="sent", error=None)


def mark_uncertain(db: Session, message: Message, why: str) -> None:
    _change(db, *_in(message, "sending"), state="uncertain", error=why)


def mark_refused(db: Session, message: Message, why: str, for_now: bool, was_handed_over: bool) -> None:
    """It has certainly not gone, so its link is forgotten. One that was withdrawn on its way is not tried again."""
    own, attempts = _in(message, "sending" if was_handed_over else "waiting"), message.attempts + 1
    _change(db, *own, Message.withdrawn_at.is_not(None), state="cancelled", error=why, **_NO_LINK)
    state = "waiting" if for_now and attempts < MOST_ATTEMPTS else "failed"
    _change(db, *own, state=state, error=why, attempts=attempts, next_try_at=now() + wait_after(attempts), **_NO_LINK)


def explain_delay(db: Session, why: str | None) -> None:
    """Trouble with the server is no message's fault, and costs none an attempt."""
    _change(db, _due(), Message.error.is_distinct_from(why), error=why)


def give_up_on_lost(db: Session, silent_for: timedelta) -> None:
    lost = (Message.state == "sending", Message.sent_at < now() - silent_for)
    # It is asked every second, and in SQLite even an UPDATE of no rows waits for every other writer.
    if db.scalar(select(Message.id).where(*lost).limit(1)):
        _change(db, *lost, state="uncertain", error="OSCE Board stopped while it was handing this message over.")


def cancel(db: Session, why: str, *which: ColumnElement[bool]) -> int:
    """Gives how many were still waiting."""
    return _change(db, Message.state == "waiting", *which, state="cancelled", error=why)


def withdraw(db: Session, *which: ColumnElement[bool]) -> int:
    """Gives how many links had been working."""
    return _change(db, Message.expires_at > now(), Message.withdrawn_at.is_(None), *which, withdrawn_at=now())


def withdrawn_links(connection: Connection) -> list[str]:
    """Their hashes, from a database that a restore is about to replace. It may have any schema, or none."""
    schema = inspect(connection)
    columns = {column["name"] for column in schema.get_columns("messages")} if schema.has_table("messages") else set()
    if not {"secret_hash", "withdrawn_at"} <= columns:
        return []
    hashes = connection.scalars(select(Message.secret_hash).where(Message.withdrawn_at.is_not(None)))
    return list(filter(None, hashes))


def settle_after_restore(db: Session, withdrawn: Collection[str]) -> None:
    """A backup cannot know what happened after it was made, so nothing in it is sent. Withdrawn links stay so."""
    not_yet = Message.mailing_id.in_(select(Mailing.id).where(Mailing.send_at > now()))
    cancel(db, "It was stopped when the database was restored from a backup.", (Message.kind != "sheet") | not_yet)
    why = "It was waiting when a backup was made, and the database has been restored from that backup."
    _change(db, Message.state.in_(["waiting", "sending"]), state="uncertain", error=why)
    hashes = iter(withdrawn)
    while some := list(islice(hashes, _IDS_AT_ONCE)):
        withdraw(db, Message.secret_hash.in_(some))


def _in(message: Message, *states: str) -> tuple[ColumnElement[bool], ...]:
    return Message.id == message.id, Message.state.in_(states)


def _change(db: Session, *conditions: ColumnElement[bool], **values: Any) -> int:
    changed = update(Message).where(*conditions).values(**values).returning(Message.id)
    return len(db.scalars(changed, execution_options={"synchronize_session": False}).all())
