"""The link that opens one person's sheet, and the message that carries it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.mail.letters import Letter
from app.exams.sending import timing
from app.exams.sending.mailings import USUAL_DAYS
from app.exams.sending.readers import Reader, last_signed, readers
from app.exams.sending.standing import MAY_HAVE_GONE, Standing, standings, why_outdated, works
from app.store import exams, outbox
from app.store.errors import Missing
from app.store.tables import Audience, Message, Revision, now
from osce.exam.words import called


@dataclass(frozen=True)
class Opened:
    revision: Revision
    """The last to be signed, whichever one the link was made for."""
    audience: Audience
    person: str
    until: str
    is_replaced: bool
    """Whether a later sign-off changed their result. They see neither, as the office says when they learn of it."""


def link_to(address: str, secret: str) -> str:
    return f"{address}/sheet/{secret}"


def opened(db: Session, secret: str) -> Opened | None:
    """None alike for a link that has expired, was withdrawn or never existed. Opening one changes nothing."""
    message = db.scalar(select(Message).filter_by(secret_hash=credentials.digest(secret)))
    if not (message and message.mailing and message.person and message.expires_at):
        return None
    mailing, revision = message.mailing, _signed(db, message)
    reader = readers(db, revision, mailing.audience).get(message.person)
    if not works(message, reader):
        return None
    is_replaced = reader is None or reader.result != message.result
    return Opened(
        revision, mailing.audience, message.person, timing.local(message.expires_at, mailing.zone), is_replaced
    )


def _signed(db: Session, message: Message) -> Revision:
    if (revision := last_signed(db, message.exam_id or 0)) is None:
        raise Missing(exams.NO_SUCH_EXAM)
    return revision


def why_not_to_send(db: Session, message: Message) -> str | None:
    if message.kind == "test":
        return None
    assert message.audience and message.person
    return why_outdated(message, readers(db, _signed(db, message), message.audience).get(message.person))


def hand_over(db: Session, message: Message, address: str) -> Letter | None:
    """Makes its link and marks it as on its way, unless a sign-off, a correction or an officer has got there first."""
    assert message.exam_id and message.audience
    exams.lock(db, message.exam_id)
    if not exams.exists(db, message.exam_id) or why_not_to_send(db, message):
        return None
    revision = _signed(db, message)
    if (mailing := message.mailing) is None:
        return _test_letter(revision, message.audience, address) if outbox.hand_over(db, message) else None
    (standing,) = standings(db, revision, message.audience, [message.person or ""])
    secret, expires_at = credentials.new_secret(), now() + timedelta(mailing.days)
    words = letter(revision, mailing.audience, standing, link_to(address, secret), expires_at, mailing.zone)
    is_ours = outbox.hand_over(db, message, secret_hash=credentials.digest(secret), expires_at=expires_at)
    return words if is_ours else None


def letter(revision: Revision, audience: Audience, to: Standing, link: str, expires_at: datetime, zone: str) -> Letter:
    """It has no mark, and is the same for a pass as for a fail."""
    exam = (revision.sign_off and revision.sign_off.exam_name) or revision.exam.name
    told = [message.result for message in to.messages if message.state in MAY_HAVE_GONE]
    is_update = bool(told) and told[-1] != to.reader.result
    state = "has been updated" if is_update else "is ready"
    if audience == "candidates":
        what, greeting = "result", to.reader.name or f"candidate {to.reader.person}"
        news = f"Your result for {exam} {state}."
    else:
        what, greeting = "feedback", called("Rater", to.reader.person)
        news = f"Thank you for examining in {exam}. Feedback on your marking {state}."
    paragraphs = [
        f"Dear {greeting},",
        f"{news} You can read it here{', in place of what you were sent before' if is_update else ''}:",
        link,
        f"The link is yours alone. Anyone who has it can read your {what}, so please do not pass it on. "
        f"It works until {timing.local(expires_at, zone)}, and you can save a PDF to keep.",
        "The exam office",
    ]
    return Letter(f"{exam}: your {'updated ' if is_update else ''}{what}", paragraphs)


def _test_letter(revision: Revision, audience: Audience, address: str) -> Letter:
    """It may go to any address, so it names nobody, and its link is one that needs an officer to sign in."""
    nobody = Standing(Reader("A. N. Other", "A. N. Other", "", "", None), [])
    link = f"{address}/exams/{revision.exam_id}/sending/sheet?to={audience}"
    real = letter(revision, audience, nobody, link, now() + timedelta(USUAL_DAYS), "UTC")
    note = "This is a test. Its link opens a real sheet once you have signed in. Readers' own links need no sign-in."
    return Letter(f"Test: {real.subject}", [note, *real.paragraphs])
