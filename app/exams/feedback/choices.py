"""What an exam's sheets and letters show, the office's own words, and its logo."""

import hashlib
from collections.abc import Collection, Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.store import audit, exams
from app.store.tables import FeedbackChoices, Revision
from osce.exam.choices.feedback import Feedback
from osce.exam.words import listed

NO_SUCH_SOURCE = "You have no other such exam with choices of its own for feedback."


def choices_of(db: Session, exam_id: int) -> Feedback:
    stored = db.scalar(select(FeedbackChoices.choices).filter_by(exam_id=exam_id))
    return Feedback() if stored is None else Feedback.model_validate_json(stored)


def logo_of(db: Session, exam_id: int) -> bytes | None:
    """The exam's logo as a PNG, if it has one."""
    return db.scalar(select(FeedbackChoices.logo).filter_by(exam_id=exam_id))


def having_choices(db: Session, exam_ids: Collection[int]) -> set[int]:
    return set(db.scalars(select(FeedbackChoices.exam_id).where(FeedbackChoices.exam_id.in_(exam_ids))))


def save(db: Session, who: Actor, on: Revision, choices: Feedback) -> None:
    exams.lock(db, on.exam_id)
    if changes := " ".join(_changes(choices_of(db, on.exam_id), choices)):
        _row(db, on.exam_id).choices = choices.model_dump_json()
        audit.record(db, who.name, "changed feedback", changes, on)


def save_logo(db: Session, who: Actor, on: Revision, logo: bytes | None) -> None:
    """It must have come from `logos.prepared`. None takes the logo away."""
    exams.lock(db, on.exam_id)
    if logo != logo_of(db, on.exam_id):
        _row(db, on.exam_id).logo = logo
        said = f"The logo is new, SHA-256 {hashlib.sha256(logo).hexdigest()}." if logo else "The logo is taken away."
        audit.record(db, who.name, "changed feedback", said, on)


def _row(db: Session, exam_id: int) -> FeedbackChoices:
    if (row := db.scalar(select(FeedbackChoices).filter_by(exam_id=exam_id))) is None:
        db.add(row := FeedbackChoices(exam_id=exam_id, choices=Feedback().model_dump_json()))
        db.flush()
    return row


def _changes(before: Feedback, after: Feedback) -> Iterator[str]:
    """The words are given in full, since an appeal may turn on what a candidate was told."""
    old, new = before.model_dump(), after.model_dump()
    for papers in ("sheets", "letters"):
        for verb, wanted in (("show", True), ("leave out", False)):
            if parts := [part for part, is_shown in new[papers].items() if is_shown == wanted != old[papers][part]]:
                yield f"The {papers} now {verb} the {listed(part.replace('_', ' ') for part in parts)}."
    for whom, words in new["words"].items():
        if words != old["words"][whom]:
            name = "no decision" if whom == "none" else whom
            yield f"The words for “{name}” are {f'now: “{words}”' if words else 'taken away.'}"
    if after.sender != before.sender:
        yield f"The letters are now from {after.sender or 'the exam office'}."
