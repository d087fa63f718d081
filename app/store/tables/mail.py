"""The outbox, the links that went out in it, and the addresses that the exam office typed."""

from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.tables.base import IDS_USED_ONCE, Base, now, of_exam

Audience = Literal["candidates", "raters"]
MessageKind = Literal["sheet", "test", "invitation", "reset"]
MessageState = Literal["waiting", "sending", "sent", "uncertain", "failed", "cancelled", "merged"]
"""One that is `uncertain` may have gone. One that is `merged` is a row of a mail merge, which the office sends."""


class Mailing(Base):
    """One request to write to an exam's candidates or raters, or to make their links for a mail merge."""

    __tablename__ = "mailings"
    __table_args__ = IDS_USED_ONCE

    exam_id: Mapped[int] = of_exam()
    revision: Mapped[int]
    audience: Mapped[Audience] = mapped_column(String(16))
    who: Mapped[str]
    is_merge: Mapped[bool]
    send_at: Mapped[datetime]
    zone: Mapped[str]
    """The time zone in which its times are shown."""
    days: Mapped[int]
    """How long each link lasts, from when it goes."""


class Message(Base):
    """The truth about one message. Its words and its link are made as it goes, so no secret waits here."""

    __tablename__ = "messages"
    __table_args__ = IDS_USED_ONCE

    kind: Mapped[MessageKind] = mapped_column(String(16))
    exam_id: Mapped[int | None] = mapped_column(ForeignKey("exams.id", ondelete="CASCADE"), index=True)
    mailing_id: Mapped[int | None] = mapped_column(ForeignKey("mailings.id", ondelete="CASCADE"), index=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    audience: Mapped[Audience | None] = mapped_column(String(16))
    person: Mapped[str | None]
    """The candidate or rater whose sheet it leads to."""
    result: Mapped[str | None]
    """A digest of their result, by which a change after a new sign-off is known."""
    address: Mapped[str | None]
    """Only a row of a mail merge may have none."""
    state: Mapped[MessageState] = mapped_column(String(16), default="waiting", index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    next_try_at: Mapped[datetime] = mapped_column(default=now)
    sent_at: Mapped[datetime | None]
    error: Mapped[str | None]
    secret_hash: Mapped[str | None] = mapped_column(unique=True)
    expires_at: Mapped[datetime | None]
    withdrawn_at: Mapped[datetime | None]

    mailing: Mapped[Mailing | None] = relationship()


class TypedAddress(Base):
    """It stands in for whatever the files give. It decides nothing, so it is the exam's and not a revision's."""

    __tablename__ = "typed_addresses"
    __table_args__ = (UniqueConstraint("exam_id", "audience", "person"),)

    exam_id: Mapped[int] = of_exam()
    audience: Mapped[Audience] = mapped_column(String(16))
    person: Mapped[str]
    address: Mapped[str]
