"""What an officer asks for: a mailing, a test, a mail merge, and stopping or taking back what was asked."""

import hmac
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.mail.letters import plain_address
from app.exams.sending import timing
from app.exams.sending.readers import Reader, last_signed
from app.exams.sending.standing import Standing, Whom, sheets_of, standings, why_outdated, works
from app.store import audit, exams, outbox
from app.store.errors import Missing, NotNow, TooManyGuesses
from app.store.tables import Audience, Mailing, Message, MessageState, Revision, now
from osce.exam.problems import require
from osce.exam.words import counted, listed

USUAL_DAYS, MOST_DAYS = 30, 366
_MOST_TESTS_AN_HOUR = 20


@dataclass(frozen=True)
class Selection:
    revision: int
    audience: Audience
    whom: Whom = "untold"
    people: Collection[str] | None = None
    days: int = USUAL_DAYS


@dataclass(frozen=True)
class Queued:
    mailing: Mailing | None
    """None if there was nobody to write to."""
    readers: list[Reader]
    unaddressed: list[Reader]


def hold_signed(db: Session, exam_id: int, number: int) -> Revision:
    """Lock the exam, and make sure that this is the revision whose signed results stand."""
    exams.lock(db, exam_id)
    signed = [each.revision for each in exams.sign_offs(db, exam_id)]
    if number not in (revision.number for revision in signed):
        raise NotNow(f"Revision {number} has not been signed. Only signed results can be sent.")
    if signed[-1].number != number:
        raise NotNow(f"Revision {number} no longer stands: revision {signed[-1].number} was signed in its place.")
    return signed[-1]


def queue(db: Session, who: str, exam_id: int, asked: Selection, at: datetime | None, zone: str | None) -> Queued:
    revision, send_at = hold_signed(db, exam_id, asked.revision), timing.moment_of(at, zone)
    chosen = _chosen(db, revision, asked)
    reachable, unaddressed = [r for r in chosen if not r.problem], [r for r in chosen if r.problem]
    if not reachable:
        return Queued(None, [], unaddressed)
    mailing = _mailing(db, who, exam_id, asked, is_merge=False, send_at=send_at, zone=zone or "UTC")
    db.add_all(message_to(reader, mailing) for reader in reachable)
    when = f", to go on {timing.local(send_at, mailing.zone)}" if at else ""
    audit.record(db, who, "queued mail", f"To {_named(reachable, asked.audience)}{when}.", revision)
    return Queued(mailing, reachable, unaddressed)


def _chosen(db: Session, revision: Revision, asked: Selection) -> list[Reader]:
    everyone = standings(db, revision, asked.audience, asked.people)
    _cancel_outdated(db, everyone)
    return [each.reader for each in everyone if each.is_among(asked.whom)]


def _cancel_outdated(db: Session, everyone: list[Standing]) -> None:
    for each in everyone:
        for message in (message for message in each.messages if message.state == "waiting"):
            if why := why_outdated(message, each.reader):
                outbox.cancel(db, why, Message.id == message.id)


def _mailing(db: Session, who: str, exam_id: int, asked: Selection, **how: object) -> Mailing:
    mailing = Mailing(
        exam_id=exam_id, revision=asked.revision, audience=asked.audience, who=who, days=asked.days, **how
    )
    db.add(mailing)
    db.flush()
    return mailing


def message_to(reader: Reader, mailing: Mailing, **otherwise: object) -> Message:
    about = {"exam_id": mailing.exam_id, "mailing_id": mailing.id, "audience": mailing.audience}
    whose = {"person": reader.person, "result": reader.result, "address": None if reader.problem else reader.address}
    return Message(kind="sheet", next_try_at=mailing.send_at, **about, **whose, **otherwise)


def _named(readers: list[Reader], audience: Audience) -> str:
    count = counted(len(readers), audience.removesuffix("s"))
    return f"{count}: {listed(reader.person for reader in readers)}" if len(readers) <= 8 else count


def queue_test(db: Session, who: str, exam_id: int, number: int, audience: Audience, address: str) -> Message:
    revision, to = hold_signed(db, exam_id, number), plain_address(address)
    require((to, "Give one email address for the test, such as name@example.org."))
    lately = (Message.exam_id == exam_id, Message.kind == "test", Message.created_at > now() - timedelta(hours=1))
    if db.execute(select(func.count()).where(*lately)).scalar_one() >= _MOST_TESTS_AN_HOUR:
        raise TooManyGuesses(f"{_MOST_TESTS_AN_HOUR} test messages have been asked for in the last hour. Wait a while.")
    db.add(message := Message(kind="test", exam_id=exam_id, audience=audience, address=to))
    audit.record(db, who, "queued mail", f"A test of the message to {audience}.", revision)
    return message


def merge(db: Session, who: str, exam_id: int, asked: Selection, seed: str) -> list[tuple[Reader, str, datetime]]:
    """Each reader, with the secret of their link and when it expires.

    The secrets are derived from the `seed`, so a form that is sent twice gives the same links, and none is stored.
    """
    revision = hold_signed(db, exam_id, asked.revision)
    everyone = standings(db, revision, asked.audience, asked.people)
    secrets = {each.reader.person: _derived(seed, each.reader.person) for each in everyone}
    if made := list(_made_before(everyone, secrets)):
        return made
    if not (chosen := _chosen(db, revision, asked)):
        raise NotNow("Everyone has been told, or has a message waiting. To make new links, choose everyone.")
    mailing = _mailing(db, who, exam_id, asked, is_merge=True, send_at=now(), zone="UTC")
    expires_at = now() + timedelta(asked.days)
    link = {"state": "merged", "sent_at": now(), "expires_at": expires_at}
    db.add_all(message_to(r, mailing, secret_hash=credentials.digest(secrets[r.person]), **link) for r in chosen)
    audit.record(db, who, "made links", f"For a mail merge to {_named(chosen, asked.audience)}.", revision)
    return [(reader, secrets[reader.person], expires_at) for reader in chosen]


def _made_before(everyone: list[Standing], secrets: dict[str, str]) -> Iterator[tuple[Reader, str, datetime]]:
    for each in everyone:
        secret = secrets[each.reader.person]
        for message in (message for message in each.messages if message.secret_hash == credentials.digest(secret)):
            if not (message.expires_at and works(message, each.reader)):
                raise NotNow("Some of the links that this form made have ended. Open the page again to make new ones.")
            yield each.reader, secret, message.expires_at


def _derived(seed: str, person: str) -> str:
    return credentials.new_secret(hmac.digest(seed.encode(), person.encode(), "sha256"))


def cancel(db: Session, who: str, on: Revision, mailing_id: int) -> int:
    """Stops the messages that have not gone, and gives their number."""
    exams.lock(db, on.exam_id)
    if (mailing := db.scalar(select(Mailing).filter_by(id=mailing_id, exam_id=on.exam_id))) is None:
        raise Missing("This exam has no such mailing.")
    if count := outbox.cancel(db, f"{who} cancelled it.", Message.mailing_id == mailing_id):
        audit.record(db, who, "cancelled mail", f"{counted(count, 'message')} to {mailing.audience}.", on)
    return count


def withdraw(db: Session, who: str, on: Revision, audience: Audience, people: Collection[str] | None) -> int:
    """Ends the links of these people or of everyone, and stops what is waiting for them. Gives the number of links."""
    exams.lock(db, on.exam_id)
    if people is not None:
        standings(db, last_signed(db, on.exam_id) or on, audience, people)
    theirs = sheets_of(on.exam_id, audience, people)
    stopped, ended = outbox.cancel(db, f"{who} withdrew it.", *theirs), outbox.withdraw(db, *theirs)
    if stopped or ended:
        whose = f"all {audience}" if people is None else listed(people)
        detail = f"{counted(ended, 'link')} of {whose}, and {counted(stopped, 'waiting message')}."
        audit.record(db, who, "withdrew links", detail, on)
    return ended


def history(db: Session, exam_id: int) -> list[tuple[Mailing, Counter[MessageState]]]:
    """Each mailing, the newest first, with how many of its messages are in each state."""
    counts: dict[int | None, Counter[MessageState]] = defaultdict(Counter)
    by = (Message.mailing_id, Message.state)
    for mailing_id, state, count in db.execute(select(*by, func.count()).filter_by(exam_id=exam_id).group_by(*by)):
        counts[mailing_id][state] = count
    return [(m, counts[m.id]) for m in db.scalars(select(Mailing).filter_by(exam_id=exam_id).order_by(-Mailing.id))]


def messages(db: Session, exam_id: int, **having: object) -> list[Message]:
    """The newest first."""
    return list(db.scalars(select(Message).filter_by(exam_id=exam_id, **having).order_by(Message.id.desc())))
