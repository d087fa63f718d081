"""Users, their passwords and their tokens."""

import re
import secrets
from collections.abc import Sequence
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.credentials import Actor
from app.store import audit
from app.store.errors import Missing, NotNow, TooManyGuesses
from app.store.tables import CredentialKind, Guess, Message, User, UserKind, now
from osce.exam.names import name_key, tidy
from osce.exam.problems import require

MIN_PASSWORD_LENGTH = 12
GUESS_WINDOW = timedelta(minutes=15)
_passwords = PasswordHasher()


def users(db: Session) -> Sequence[User]:
    return db.scalars(select(User).order_by(User.name)).all()


def user(db: Session, user_id: int) -> User:
    if (found := db.get(User, user_id)) is None:
        raise Missing("There is no such person.")
    return found


def by_email(db: Session, email: str) -> User | None:
    return db.scalar(select(User).where(User.email == name_key(email)))


def has_users(db: Session) -> bool:
    return db.scalar(select(User.id).limit(1)) is not None


def issue_setup_secret(db: Session) -> str | None:
    """None once there is an administrator. Each new link ends the one before."""
    credentials.revoke_all(db, None, "setup")
    return None if has_users(db) else credentials.issue(db, "setup", "set-up link")


def _check_identity(db: Session, name: str, email: str, owner: User | None = None) -> None:
    require(
        (tidy(name), "Give a name."),
        (re.fullmatch(r"[^@\s]+@[^@\s]+", tidy(email)), "Give an email address, such as name@example.org."),
        (by_email(db, email) in (None, owner), "Someone already has that email address."),
    )


def correct(db: Session, who: str, owner: User, name: str, email: str) -> None:
    """What they have already signed or said keeps the name that they then had."""
    _check_identity(db, name, email, owner)
    was = f"{owner.name}, {owner.email}"
    # A link that was mailed to the wrong address must not let its reader in.
    if name_key(email) != owner.email and db.scalar(select(Message.id).filter_by(user_id=owner.id).limit(1)):
        credentials.revoke_all(db, owner.id, "link")
    owner.name, owner.email = tidy(name), name_key(email)
    if was != (corrected := f"{owner.name}, {owner.email}"):
        audit.record(db, who, "changed account", f"{was}: now {corrected}")


def add_user(db: Session, name: str, email: str, kind: UserKind) -> User:
    _check_identity(db, name, email)
    db.add(added := User(name=tidy(name), email=name_key(email), kind=kind))
    db.flush()
    return added


def invite(db: Session, who: str, name: str, email: str, kind: UserKind, secret: str) -> User:
    """`secret` becomes that of the link with which they choose a password."""
    invited = add_user(db, name, email, kind)
    audit.record(db, who, "invited", f"{invited.name}, {invited.email}, as {kind}")
    credentials.issue(db, "link", invited.name, invited.id, secret=secret)
    return invited


def new_link(db: Session, who: str, owner: User, secret: str | None = None, kind: CredentialKind = "link") -> str:
    """For a lost password or a lapsed invitation. It ends any link before it."""
    if not owner.active:
        raise NotNow("This account is switched off. Switch it on first.")
    credentials.revoke_all(db, owner.id, *credentials.LINKS)
    audit.record(db, who, "issued link", f"{owner.name}, {owner.email}")
    return credentials.issue(db, kind, owner.name, owner.id, secret=secret)


def recover_administrator(db: Session, email: str) -> str:
    """For whoever has the server's command line, and so its database."""
    owner = by_email(db, email) or add_user(db, email.partition("@")[0], email, "administrator")
    change(db, "The command line", owner, "administrator", active=True)
    db.execute(delete(Guess))
    return new_link(db, "The command line", owner, kind="recovery")


def change(db: Session, who: str, owner: User, kind: UserKind, active: bool) -> None:
    if (owner.kind, owner.active) == (kind, active):
        return
    owner.kind, owner.active = kind, active
    if not any(other.active and other.kind == "administrator" for other in users(db)):
        raise NotNow("That would leave no administrator.")
    if not active:
        shut_out(db, owner)
    audit.record(db, who, "changed account", f"{owner.name}, {owner.email}: {kind if active else 'switched off'}")


def shut_out(db: Session, owner: User) -> None:
    """End every way in but the password: sign-ins, API tokens and one-time links."""
    credentials.revoke_all(db, owner.id, "session", "token", *credentials.LINKS)


def set_password(db: Session, owner: User, password: str) -> None:
    """Whoever knew the old one is shut out, and wrong guesses at it no longer keep the owner waiting."""
    require((len(password) >= MIN_PASSWORD_LENGTH, f"The password needs at least {MIN_PASSWORD_LENGTH} characters."))
    owner.password_hash = _passwords.hash(password)
    shut_out(db, owner)
    db.execute(delete(Guess).filter_by(account=credentials.digest(owner.email)))
    audit.record(db, owner.name, "set password")


def authenticate(db: Session, email: str, password: str, address: str) -> User | None:
    """The guess is committed before it is tried, so that many at once are counted too."""
    guess = Guess(account=credentials.digest(name_key(email)), address=address)
    db.execute(delete(Guess).where(Guess.created_at < now() - GUESS_WINDOW))
    db.add(guess)
    db.commit()
    account, place = Guess.account == guess.account, Guess.address == address
    # Far more are allowed from elsewhere, or anyone could lock a chair out on the day of the board.
    for whose, most in ((account & place, 5), (account, 50), (place, 50)):
        if db.execute(select(func.count()).where(whose)).scalar_one() > most:
            db.delete(guess)
            db.commit()
            raise TooManyGuesses(
                f"There have been too many wrong passwords. Wait {GUESS_WINDOW.seconds // 60} minutes."
            )
    found = by_email(db, email)
    try:
        _passwords.verify((found and found.password_hash) or _decoy_hash(), password)
    except VerificationError:
        return None
    db.execute(delete(Guess).where(account & place))
    return found if found and found.active else None


@cache
def _decoy_hash() -> str:
    """So that an unknown address takes as long to refuse as a wrong password."""
    return _passwords.hash(secrets.token_hex())


def make_token(db: Session, who: str, name: str, user_id: int | None, days: int, secret: str | None = None) -> str:
    require((tidy(name), "Say what the token is for."))
    audit.record(db, who, "made token", f"{tidy(name)}, for {days} days")
    return credentials.issue(db, "token", tidy(name), user_id, days, secret)


def revoke_token(db: Session, who: Actor, token_id: int) -> None:
    token = next((token for token in credentials.tokens(db, who) if token.id == token_id), None)
    if token is None:
        raise Missing("There is no such token.")
    db.delete(token)
    audit.record(db, who.name, "revoked token", token.name)
