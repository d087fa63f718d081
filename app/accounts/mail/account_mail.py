"""Invitations and password resets by mail."""

from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from app.accounts import credentials, users
from app.accounts.mail.letters import Letter, plain_address
from app.accounts.mail.server import has_mail
from app.config import Config
from app.store import audit, outbox
from app.store.errors import TooManyGuesses
from app.store.tables import Guess, Message, User, now

_MOST_FROM_ONE_PLACE = 10
_MOST_RESETS = {timedelta(hours=1): 3, timedelta(days=1): 6}
_RESET_DAYS = 1 / 24


def address_for(config: Config, user: User) -> str | None:
    """None if no mail can go to them."""
    return plain_address(user.email) if has_mail(config) else None


def invite(db: Session, config: Config, user: User) -> bool:
    """Whether a link is on its way to them. One that was still waiting gives way to it."""
    if (address := address_for(config, user)) is None:
        return False
    outbox.cancel(db, "A newer link was made.", Message.user_id == user.id)
    db.add(Message(kind="invitation", user_id=user.id, address=address))
    return True


def offers_resets(config: Config) -> bool:
    return config.passwords and has_mail(config)


def ask_for_reset(db: Session, email: str, place: str) -> None:
    """Whoever asks learns nothing of who has an account: only the limit on their own `place` is ever mentioned."""
    db.execute(delete(Guess).where(Guess.created_at < now() - users.GUESS_WINDOW))
    db.add(asked := Guess(account="", address=f"reset {place}"))
    if db.execute(select(func.count()).where(Guess.address == asked.address)).scalar_one() > _MOST_FROM_ONE_PLACE:
        raise TooManyGuesses(f"There have been too many requests. Wait {users.GUESS_WINDOW.seconds // 60} minutes.")
    user = users.by_email(db, email)
    # Someone who has never had a password needs an invitation, which is an administrator's to give.
    if user and user.active and user.password_hash and (address := plain_address(user.email)) and _may_ask(db, user):
        db.add(Message(kind="reset", user_id=user.id, address=address))
        audit.record(db, "The sign-in page", "asked for reset", f"{user.name}, {user.email}")


def _may_ask(db: Session, user: User) -> bool:
    """So that a stranger cannot fill their mailbox."""
    lately = (Message.user_id == user.id, Message.kind == "reset", Message.created_at > now() - max(_MOST_RESETS))
    times = db.scalars(select(Message.created_at).where(*lately)).all()
    return all(sum(time > now() - span for time in times) < most for span, most in _MOST_RESETS.items())


def latest(db: Session) -> dict[int | None, Message]:
    """The last message to each user, by the user's id."""
    last = select(func.max(Message.id)).where(Message.user_id.is_not(None)).group_by(Message.user_id)
    return {message.user_id: message for message in db.scalars(select(Message).where(Message.id.in_(last)))}


def why_not_to_send(db: Session, config: Config, message: Message) -> str | None:
    user = users.user(db, message.user_id or 0)
    if not user.active:
        return "The account was switched off."
    if message.kind == "reset" and not config.passwords:
        return "Passwords were switched off."
    return "Their address was changed." if plain_address(user.email) != message.address else None


def hand_over(db: Session, config: Config, message: Message, address: str) -> Letter | None:
    """Makes its link and marks it as on its way. Using any one of an account's links ends the others."""
    if why_not_to_send(db, config, message) or not outbox.hand_over(db, message):
        return None
    user, is_reset = users.user(db, message.user_id or 0), message.kind == "reset"
    link = f"{address}/join/{credentials.issue(db, 'link', user.name, user.id, _RESET_DAYS if is_reset else None)}"
    if is_reset:
        news = "Someone asked to reset your password for OSCE Board. You can choose a new one here:"
        end = "The link works once, within an hour. If it was not you who asked, you need do nothing."
    else:
        step = "Set up your sign-in" if config.oidc_issuer else "Choose a password"
        news = f"You have an account on OSCE Board, where exam results are reviewed. {step} here:"
        end = "The link works once, within a week. Please do not pass it on."
    subject = "Reset your password for OSCE Board" if is_reset else "Your account on OSCE Board"
    return Letter(subject, [f"Dear {user.name},", news, link, end])
