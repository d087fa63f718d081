"""Accounts and their credentials."""

from datetime import datetime
from typing import Literal

from sqlalchemy import (
    ForeignKey,
    String,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.tables.base import IDS_USED_ONCE, Base

CredentialKind = Literal["session", "token", "setup", "link", "recovery"]
UserKind = Literal["administrator", "office", "reviewer"]


class User(Base):
    __tablename__ = "users"

    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    password_hash: Mapped[str | None]
    """None until they have used their invitation."""
    kind: Mapped[UserKind] = mapped_column(String(16))
    active: Mapped[bool] = mapped_column(default=True)


class Credential(Base):
    """A sign-in, an API token or a one-time link. Only the hash of its secret is kept."""

    __tablename__ = "credentials"
    __table_args__ = IDS_USED_ONCE

    kind: Mapped[CredentialKind] = mapped_column(String(16))
    secret_hash: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    expires_at: Mapped[datetime]

    user: Mapped[User | None] = relationship()


class Guess(Base):
    """A recent wrong password."""

    __tablename__ = "guesses"

    account: Mapped[str]
    """A hash, since people type passwords in the wrong box."""
    address: Mapped[str]


class Submission(Base):
    """A form that was sent lately."""

    __tablename__ = "submissions"

    digest: Mapped[str] = mapped_column(unique=True)
    location: Mapped[str | None]
