"""Adding and correcting addresses. It changes no result, and so needs no new revision and no new sign-off."""

from collections.abc import Mapping

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.accounts.mail.letters import plain_address
from app.exams.sending.mailings import message_to
from app.exams.sending.readers import Reader, readers
from app.exams.sending.standing import Standing, sheets_of, standings
from app.store import audit, exams, outbox
from app.store.tables import Audience, Message, Revision, TypedAddress
from osce.exam.problems import require
from osce.exam.words import listed


def set_addresses(db: Session, who: str, revision: Revision, audience: Audience, given: Mapping[str, str]) -> int:
    """A blank goes back to what the files say. Gives the number of people whose address has changed."""
    exams.lock(db, revision.exam_id)
    before = standings(db, revision, audience, list(given))
    wrong = [person for person, text in given.items() if text.strip() and plain_address(text) is None]
    require((not wrong, f"Give one email address, such as name@example.org, for {listed(wrong)}. Nothing was changed."))
    for each in before:
        _keep(db, revision, audience, each.reader, plain_address(given[each.reader.person]))
    after = readers(db, revision, audience)
    moved = [each for each in before if each.reader.address != after[each.reader.person].address]
    for each in moved:
        _readdress(db, revision, audience, each, after[each.reader.person])
    if moved:
        # Every member of the board can read the history, and addresses are the office's alone.
        audit.record(db, who, "changed addresses", f"Of {listed(each.reader.person for each in moved)}.", revision)
    return len(moved)


def _keep(db: Session, revision: Revision, audience: Audience, reader: Reader, address: str | None) -> None:
    if address and address == reader.address:
        return
    whose = {"exam_id": revision.exam_id, "audience": audience, "person": reader.person}
    if reader.is_typed:
        db.execute(delete(TypedAddress).filter_by(**whose))
    if address:
        db.add(TypedAddress(address=address, **whose))


def _readdress(db: Session, revision: Revision, audience: Audience, was: Standing, reader: Reader) -> None:
    """The old address may have been someone else's, so its links end. A waiting message keeps its time."""
    if not (was.messages and was.reader.address) or (reader.address and not reader.has_moved_from(was.reader.address)):
        return
    theirs = sheets_of(revision.exam_id, audience, [reader.person])
    waiting = was.latest if was.status == "waiting" else None
    outbox.withdraw(db, *theirs, Message.address.is_not(None))
    if outbox.cancel(db, "Their address was changed.", *theirs) and waiting and waiting.mailing and not reader.problem:
        db.add(message_to(reader, waiting.mailing))
