"""Who did what. An event shares the transaction of its change, and the database lets no one alter it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.store.tables import Event, Revision

Action = Literal[
    "uploaded",
    "removed file",
    "corrected",
    "changed settings",
    "changed marks",
    "discarded draft",
    "started analysis",
    "asked for comparison",
    "cancelled",
    "retried",
    "confirmed assumptions",
    "commented",
    "recorded outcome",
    "signed",
    "downloaded",
    "renamed exam",
    "changed export",
    "changed feedback",
    "approved comments",
    "held comments",
    "placed in series",
    "matched names",
    "shared text",
    "hid text",
    "released finding",
    "withheld finding",
    "changed addresses",
    "queued mail",
    "cancelled mail",
    "made links",
    "withdrew links",
    "gave role",
    "took role",
    "deleted exam",
    "erased exam",
    "invited",
    "issued link",
    "asked for reset",
    "changed account",
    "set password",
    "joined sign-on",
    "undid sign-on",
    "used recovery link",
    "made token",
    "revoked token",
    "restored",
]


def record(db: Session, who: str, action: Action, detail: str = "", on: Revision | None = None) -> None:
    """With no revision, it is about the installation, and outlives any exam."""
    place = {"exam_id": on.exam_id, "revision": on.number} if on else {}
    db.add(Event(who=who, action=action, detail=detail, **place))


def history(db: Session, exam_id: int | None) -> Sequence[Event]:
    """The newest first."""
    return db.scalars(select(Event).filter_by(exam_id=exam_id).order_by(Event.id.desc())).all()


def last_time(db: Session, action: Action) -> datetime | None:
    """When this was last done to the installation."""
    return db.scalar(select(func.max(Event.created_at)).filter_by(exam_id=None, action=action))
