"""The secrets that let someone in: sign-ins, API tokens and one-time links. Only their hashes are kept."""

import hashlib
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, delete, select
from sqlalchemy.orm import Session, joinedload

from app.store.tables import Credential, CredentialKind, User, now

TOKEN_DAYS = 365
LINKS: tuple[CredentialKind, ...] = ("link", "recovery")
"""The one-time links to an account. Only one from `osce recover` lets someone in by itself when passwords are off."""
_LIFETIMES: dict[CredentialKind, timedelta] = {
    "session": timedelta(hours=12),
    "setup": timedelta(days=1),
    "link": timedelta(days=7),
    "recovery": timedelta(days=7),
    "token": timedelta(days=TOKEN_DAYS),
}


@dataclass(frozen=True)
class Actor:
    name: str
    user_id: int | None
    is_administrator: bool
    may_upload: bool


def new_secret(randomness: bytes | None = None) -> str:
    return f"osce_{urlsafe_b64encode(randomness or secrets.token_bytes(32)).decode().rstrip('=')}"


def issue(
    db: Session,
    kind: CredentialKind,
    name: str,
    user_id: int | None = None,
    days: float | None = None,
    secret: str | None = None,
) -> str:
    """The secret, which is a new one unless it is given. It cannot be read back from what is stored."""
    secret, expires_at = secret or new_secret(), now() + (timedelta(days) if days else _LIFETIMES[kind])
    db.execute(delete(Credential).where(Credential.expires_at < now()))
    db.add(Credential(kind=kind, secret_hash=digest(secret), name=name, user_id=user_id, expires_at=expires_at))
    return secret


def find(db: Session, kind: CredentialKind, secret: str) -> Credential | None:
    """If it is still good."""
    return db.scalar(select(Credential).where(_matches(kind, secret)).options(joinedload(Credential.user)))


def actor(db: Session, kind: CredentialKind, secret: str) -> Actor | None:
    """A token with no user was made at the server's own command line, and can do what an administrator can."""
    if (found := find(db, kind, secret)) is None:
        return None
    if (user := found.user) is None:
        return Actor(f"API token “{found.name}”", None, is_administrator=True, may_upload=True)
    return as_actor(user) if user.active else None


def as_actor(user: User) -> Actor:
    return Actor(user.name, user.id, user.kind == "administrator", user.kind != "reviewer")


def spend(db: Session, kind: CredentialKind, secret: str) -> bool:
    """Deleting it is what makes two uses at once impossible."""
    return db.scalar(delete(Credential).where(_matches(kind, secret)).returning(Credential.id)) is not None


def spend_link(db: Session, link_id: int) -> int | None:
    """The id of the link's user, if the link was still good."""
    is_good = Credential.id == link_id, Credential.kind.in_(LINKS), Credential.expires_at > now()
    return db.scalar(delete(Credential).where(*is_good).returning(Credential.user_id))


def revoke_all(db: Session, user_id: int | None, *kinds: CredentialKind) -> None:
    db.execute(delete(Credential).where(Credential.user_id == user_id, Credential.kind.in_(kinds)))


def tokens(db: Session, of: Actor | None = None) -> Sequence[Credential]:
    """An administrator has everyone's to look after."""
    query = select(Credential).where(Credential.kind == "token", Credential.expires_at > now()).order_by(Credential.id)
    return db.scalars(query if of is None or of.is_administrator else query.filter_by(user_id=of.user_id)).all()


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _matches(kind: CredentialKind, secret: str) -> ColumnElement[bool]:
    return and_(Credential.kind == kind, Credential.secret_hash == digest(secret), Credential.expires_at > now())
