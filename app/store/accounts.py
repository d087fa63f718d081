"""Users, and the secrets that let someone in."""

import hashlib
import secrets
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import ColumnElement, and_, delete, or_, select
from sqlalchemy.orm import Session

from app.store.tables import Credential, CredentialKind, User, now
from osce.names import name_key

LIFETIMES = {"session": timedelta(hours=12), "setup": timedelta(days=1)}
_passwords = PasswordHasher()


def issue(db: Session, kind: CredentialKind, name: str, user: User | None = None) -> str:
    """A new secret. This is the only time that it can be seen."""
    secret = f"osce_{secrets.token_urlsafe(32)}"
    expires_at = now() + LIFETIMES[kind] if kind in LIFETIMES else None
    db.execute(delete(Credential).where(Credential.expires_at < now()))
    db.add(Credential(kind=kind, secret_hash=_hash(secret), name=name, user_id=user and user.id, expires_at=expires_at))
    return secret


def holder(db: Session, kind: CredentialKind, secret: str) -> str | None:
    """The name on a secret that is still good."""
    return db.scalar(select(Credential.name).where(_matches(kind, secret)))


def revoke(db: Session, kind: CredentialKind, secret: str) -> bool:
    return db.scalar(delete(Credential).where(_matches(kind, secret)).returning(Credential.id)) is not None


def has_users(db: Session) -> bool:
    return db.scalar(select(User.id).limit(1)) is not None


def issue_setup_secret(db: Session) -> str | None:
    """None once there is an administrator. Each new link ends the one before."""
    db.execute(delete(Credential).where(Credential.kind == "setup"))
    return None if has_users(db) else issue(db, "setup", "set-up link")


def create_administrator(db: Session, setup_secret: str, name: str, email: str, password: str) -> User | None:
    """None if the link is spent. Deleting it is what makes two uses at once impossible."""
    user = User(name=name, email=name_key(email), password_hash=_passwords.hash(password), is_administrator=True)
    if not revoke(db, "setup", setup_secret):
        return None
    db.add(user)
    db.flush()
    return user


def authenticate(db: Session, email: str, password: str) -> User | None:
    user = db.scalar(select(User).where(User.email == name_key(email)))
    try:
        _passwords.verify(user.password_hash if user else _decoy_hash(), password)
    except VerificationError:
        return None
    return user


@cache
def _decoy_hash() -> str:
    """So that an unknown address takes as long to refuse as a wrong password."""
    return _passwords.hash(secrets.token_hex())


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _matches(kind: CredentialKind, secret: str) -> ColumnElement[bool]:
    unexpired = or_(Credential.expires_at.is_(None), Credential.expires_at > now())
    return and_(Credential.kind == kind, Credential.secret_hash == _hash(secret), unexpired)
