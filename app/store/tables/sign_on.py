"""Single sign-on: who each user is at the provider, and the attempts that are under way."""

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.tables.accounts import User
from app.store.tables.base import Base


class Identity(Base):
    """The sign-on to which an account is joined."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("issuer", "subject"), UniqueConstraint("user_id", "issuer"))

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    issuer: Mapped[str]
    subject: Mapped[str]
    known_as: Mapped[str]
    """What the provider called them when they joined. It is only for an administrator to read."""

    user: Mapped[User] = relationship()


class SignOnAttempt(Base):
    """Someone who has been sent to the provider, and has not come back yet."""

    __tablename__ = "sign_on_attempts"

    digest: Mapped[str] = mapped_column(unique=True)
    """Of the state, which the provider sends back, and of the PKCE verifier, which only their browser holds."""
    nonce: Mapped[str]
    destination: Mapped[str]
    link_id: Mapped[int | None]
    """The one-time link from which they set out. It may have been used or ended since."""
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    """Whose link that was."""
