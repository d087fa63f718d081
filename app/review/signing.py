"""Sign-off: what must be settled first, the record that it freezes, and checking that record years later."""

import hashlib
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.review.view import View
from app.store import audit, exams
from app.store.errors import NotNow
from app.store.tables import Confirmation, Revision, SignOff, now
from osce import analysis
from osce.difference import Decided, disagreements
from osce.findings import Finding, counted
from osce.problems import Refusal, require
from osce.results import Result
from osce.results.standard import Candidate, Standard
from osce.settings import Settings


class Signed(BaseModel):
    revision: int
    signed_by: str
    signed_at: datetime
    statement: str
    keep_until: date = Field(description="Until then, it cannot be erased.")
    files: dict[str, str] = Field(description="The SHA-256 of each, by name.")
    settings: Settings = Field(description="With the seed.")
    software: dict[str, str]
    standard: Standard


class Record(Signed):
    """A copy of its own, so that it does not depend on the stored result."""

    candidates: list[Candidate]


class Verification(BaseModel):
    revision: int
    agrees: bool
    differences: list[str]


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
    result, revision = view.analysed(), view.revision
    found = [finding.message for finding in result.findings if finding.level == "blocker"]
    if not found and (result.standard is None or result.standard.pass_mark is None):
        found.append("There is no pass mark.")
    if waiting := sum(each.confirmed_by is None for each in assumptions(db, revision)):
        found.append(f"{counted(waiting, 'assumption')} about the files must be confirmed.")
    if revision.sign_off:
        found.append("This revision is already signed.")
    elif exams.number_in_force(db, revision.exam_id) == revision.number != exams.latest_number(db, revision.exam_id):
        found.append("A draft with other files or settings is waiting. The exam office must analyse it or discard it.")
    return found


def usual_retention(years: int) -> date:
    return now().date() + timedelta(days=round(365.25 * years))


def sign(db: Session, who: str, view: View, seen: int, statement: str, keep_until: date | None, years: int) -> SignOff:
    revision = view.revision
    earliest, keep_until = usual_retention(years), keep_until or usual_retention(years)
    # A day's grace, for a form that was opened before midnight.
    in_range = earliest - timedelta(days=1) <= keep_until <= usual_retention(100)
    require((in_range, f"It must be kept until {earliest:%Y-%m-%d} at least, and for at most 100 years."))
    exams.hold_latest(db, revision, seen)
    if found := obstacles(db, view):
        raise NotNow(f"It cannot be signed yet. {' '.join(found)}")
    result = View(revision, pseudonymous=False).analysed()
    assert result.standard is not None
    record = Record(
        revision=revision.number,
        signed_by=who,
        signed_at=now(),
        statement=statement.strip(),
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
        who=who,
        keep_until=keep_until,
        record=record.model_dump_json(),
    )
    audit.record(db, who, "signed", record.statement, revision)
    return revision.sign_off


def signed(view: View) -> Signed | None:
    """Without the decisions, which are in the revision's result."""
    if view.revision.sign_off is None:
        return None
    record = Signed.model_validate_json(view.revision.sign_off.record)
    if not view.pseudonymous:
        return record
    result, files = view.analysed(), {name: digest for _, name, digest in view.files}
    seen = {
        "statement": view.text(record.statement),
        "files": files,
        "settings": result.settings,
        "standard": result.standard,
    }
    return record.model_copy(update=seen)


def verify(revision: Revision) -> Verification:
    """Check the files' hashes, and work the decisions out again from the stored ratings and the signed settings.

    The files are not read again, since a later version may rightly read them otherwise.
    """
    if revision.sign_off is None:
        raise NotNow(f"Revision {revision.number} is not signed.")
    record, uploads = Record.model_validate_json(revision.sign_off.record), exams.uploads_of(revision.files)
    frozen, found = Decided(record.settings, record.standard, record.candidates), []
    if {upload.name: upload.sha256 for upload in uploads} != record.files:
        found.append("The stored files are not those that were signed.")
    try:
        ratings = exams.ratings_of(revision)
        found += (
            disagreements(frozen, analysis.decide(ratings, record.settings)) if ratings else ["No marks are stored."]
        )
    except Refusal as refusal:
        found.append(f"The signed settings do not fit the stored marks. {refusal}")
    shown = Result.model_validate_json(revision.result or "")
    if (shown.standard, shown.candidates) != (record.standard, record.candidates):
        found.append("The result that the pages show is not the one that was signed.")
    return Verification(revision=revision.number, agrees=not found, differences=found)
