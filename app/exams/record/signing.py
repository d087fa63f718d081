"""Sign-off: what must be settled first, the record that it freezes, and checking that record years later."""

import hashlib
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import agenda
from app.exams.privacy import typed
from app.exams.view import View
from app.jobs.series import refresh
from app.store import audit, exams, records
from app.store.errors import NotNow
from app.store.records import Record, Signed
from app.store.tables import Confirmation, Revision, SignOff, now
from osce.exam.problems import require
from osce.exam.words import agreeing, counted
from osce.findings.finding import Finding
from osce.results import Result

DRAFT_OBSTACLE = "A draft with other files or settings is waiting. The exam office must analyse it or discard it."


@dataclass(frozen=True)
class Assumption:
    finding: Finding
    confirmed_by: str | None


def _digest(finding: Finding, revision: Revision) -> str:
    return hashlib.sha256(repr((finding.message, sorted(file.sha256 for file in revision.files))).encode()).hexdigest()


def assumptions(db: Session, revision: Revision) -> list[Assumption]:
    """One that is confirmed stays so in later revisions, for as long as its words and the files are the same."""
    confirmed = {row.digest: row.who for row in db.scalars(select(Confirmation).filter_by(exam_id=revision.exam_id))}
    findings = View(revision, pseudonymous=False).analysed().findings
    return [
        Assumption(finding, confirmed.get(_digest(finding, revision)))
        for finding in findings
        if finding.topic == "assumption"
    ]


def confirm(db: Session, who: str, revision: Revision, seen: int) -> None:
    exams.hold_in_force(db, revision, seen)
    for each in assumptions(db, revision):
        if each.confirmed_by is None:
            db.add(Confirmation(exam_id=revision.exam_id, digest=_digest(each.finding, revision), who=who))
            audit.record(db, who, "confirmed assumptions", each.finding.message, revision)


def obstacles(db: Session, view: View) -> list[str]:
    """A rater model that is still running is none: no decision depends on it."""
    revision, found = view.revision, blockers(view.analysed())
    if waiting := count_unconfirmed(db, revision):
        found.append(assumptions_obstacle(waiting))
    if not revision.sign_off and (flags := len(agenda.open_flags(db, view))):
        found.append(flags_obstacle(flags))
    if revision.sign_off:
        found.append("This revision is already signed.")
    elif has_draft_waiting(db, revision):
        found.append(DRAFT_OBSTACLE)
    return found


def has_draft_waiting(db: Session, revision: Revision) -> bool:
    return exams.number_in_force(db, revision.exam_id) == revision.number != exams.latest_number(db, revision.exam_id)


def blockers(result: Result) -> list[str]:
    found = [finding.message for finding in result.findings if finding.level == "blocker"]
    return found if found or result.has_pass_mark else ["There is no pass mark."]


def count_unconfirmed(db: Session, revision: Revision) -> int:
    return sum(each.confirmed_by is None for each in assumptions(db, revision))


def assumptions_obstacle(count: int) -> str:
    return f"{counted(count, 'assumption')} about the files must be confirmed."


def flags_obstacle(count: int) -> str:
    return f"{counted(count, 'flag')} on the agenda {agreeing(count, 'needs', 'need')} an outcome."


def usual_retention(years: int) -> date:
    return now().date() + timedelta(days=round(365.25 * years))


def sign(
    db: Session, who: Actor, view: View, seen: int, statement: str, keep_until: date | None, years: int
) -> SignOff:
    revision = view.revision
    earliest, keep_until = usual_retention(years), keep_until or usual_retention(years)
    # A day's grace, for a form that was opened before midnight.
    in_range = earliest - timedelta(days=1) <= keep_until <= usual_retention(100)
    require((in_range, f"It must be kept until {earliest:%Y-%m-%d} at least, and for at most 100 years."))
    exams.hold_latest(db, revision, seen)
    if found := obstacles(db, view):
        raise NotNow(f"It cannot be signed{'' if revision.sign_off else ' yet'}. {' '.join(found)}")
    result = View(revision, pseudonymous=False).analysed()
    assert result.standard is not None
    record = Record(
        revision=revision.number,
        signed_by=who.name,
        signed_at=now(),
        statement=statement.replace("\r\n", "\n").strip(),
        keep_until=keep_until,
        files={file.name: file.sha256 for file in revision.files},
        settings=result.settings,
        software=result.software | (result.rater_model.software if result.rater_model else {}),
        standard=result.standard,
        candidates=result.candidates,
    )
    revision.sign_off = SignOff(
        created_at=record.signed_at,
        exam_id=revision.exam_id,
        exam_name=revision.exam.name,
        who=who.name,
        keep_until=keep_until,
        record=record.model_dump_json(exclude={"exam"}),
        result=revision.result,
    )
    typed.keep(db, revision.exam_id, who, "statement", record.statement, shared=view.pseudonymous)
    audit.record(db, who.name, "signed", record.statement, revision)
    refresh(db, revision.exam.series_key)
    return revision.sign_off


def signed(view: View) -> Signed | None:
    """Without the decisions, which are in the revision's result."""
    if view.revision.sign_off is None:
        return None
    record = records.signed(view.revision.sign_off)
    if not view.pseudonymous:
        return record
    assert view.pseudonyms is not None
    seen = {
        "exam": view.title(record.exam),
        "statement": view.text("statement", record.statement),
        "files": view.files,
        "settings": view.masked(record.settings),
        "standard": view.pseudonyms.renamed(record.standard),
    }
    return record.model_copy(update=seen)
