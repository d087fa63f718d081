"""Whose account a sign-on opens. Signing in never makes an account, and never gives a role."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.accounts import credentials, users
from app.store import audit
from app.store.errors import NotAllowed
from app.store.tables import Identity, SignOnAttempt, User


@dataclass(frozen=True)
class Person:
    """Someone for whom the provider has vouched."""

    issuer: str
    subject: str
    known_as: str
    """An address or a name, which may be empty, and which proves nothing."""
    verified_email: str | None


def of_user(db: Session, user_id: int) -> Sequence[Identity]:
    """There is one for each provider that they have used."""
    return db.scalars(select(Identity).filter_by(user_id=user_id).order_by(Identity.id)).all()


def joined_user_ids(db: Session, issuer: str | None) -> set[int]:
    """Those who are joined at this provider, which may write its issuer with or without a last slash."""
    bare = (issuer or "").rstrip("/")
    return set(db.scalars(select(Identity.user_id).where(Identity.issuer.in_((bare, f"{bare}/")))))


def owner(db: Session, person: Person) -> User | None:
    """The account that is already joined to their sign-on."""
    return db.scalar(select(User).join(Identity).filter_by(issuer=person.issuer, subject=person.subject))


def admit(db: Session, person: Person, attempt: SignOnAttempt) -> User:
    """Their account, which is joined to the sign-on if this is the first time. Raises `NotAllowed` if there is none."""
    try:
        user = owner(db, person) or _join(db, person, attempt)
    except (IntegrityError, NotAllowed):
        # Another tab of theirs may have joined it just now.
        db.rollback()
        if (joined := owner(db, person)) is None:
            raise
        user = joined
    if attempt.user_id not in (None, user.id):
        raise NotAllowed(
            f"{_signed_in_as(person)}, and that sign-on already opens another account here. The link has not been used."
        )
    if attempt.link_id and credentials.spend_link(db, attempt.link_id):
        credentials.revoke_all(db, user.id, *credentials.LINKS)
    return _if_active(user)


def undo(db: Session, who: str, user: User) -> None:
    """Whoever came in by that sign-on is shut out too."""
    for identity in of_user(db, user.id):
        db.delete(identity)
        users.shut_out(db, user)
        audit.record(db, who, "undid sign-on", _described(identity))


def _join(db: Session, person: Person, attempt: SignOnAttempt) -> User:
    user = _if_active(_by_link(db, attempt.link_id) if attempt.link_id else _by_address(db, person))
    if any(identity.issuer == person.issuer for identity in of_user(db, user.id)):
        raise NotAllowed(
            f"{_signed_in_as(person)}, but the account here is joined to a different sign-on. "
            "If the account is yours, ask an administrator to undo that on its page."
        )
    db.add(identity := Identity(user=user, issuer=person.issuer, subject=person.subject, known_as=person.known_as))
    # An invitation that was left in a mailbox could otherwise still set a password.
    credentials.revoke_all(db, user.id, *credentials.LINKS)
    how = "a one-time link" if attempt.link_id else "a verified address"
    audit.record(db, user.name, "joined sign-on", f"{_described(identity)}, by {how}")
    db.flush()
    return user


def _by_link(db: Session, link_id: int) -> User:
    if (user_id := credentials.spend_link(db, link_id)) is None:
        raise NotAllowed("This link has been used or has expired. Ask an administrator for a new one.")
    return users.user(db, user_id)


def _by_address(db: Session, person: Person) -> User:
    """Without a verified address, the answer does not say whether an account has that address."""
    if (email := person.verified_email) is None:
        raise NotAllowed(
            f"{_signed_in_as(person)}, but that sign-on is not joined to an account here. Your institution does not "
            "confirm email addresses, so the first time you must start from the link in your invitation. "
            "If you have none, ask an administrator for one."
        )
    user = users.by_email(db, email)
    # The look-up forgives look-alike letters, but straße@ and strasse@ may be two people's mailboxes.
    if user is None or user.email != (email.lower() if email.isascii() else email):
        raise NotAllowed(
            f"{_signed_in_as(person)}, but no account here has that address. Ask an administrator to invite you. "
            "If you were invited under another address, start from the link in your invitation."
        )
    return user


def _if_active(user: User) -> User:
    if not user.active:
        raise NotAllowed("Your account here is switched off. An administrator can switch it on again.")
    return user


def _signed_in_as(person: Person) -> str:
    return "You signed in at your institution" + (f" as {person.known_as}" if person.known_as else "")


def _described(identity: Identity) -> str:
    return f"{identity.user.name}, {identity.user.email}: {identity.known_as or identity.subject} at {identity.issuer}"
