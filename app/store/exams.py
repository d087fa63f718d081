"""Exams and their revisions."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, joinedload, selectinload

from app.store.packing import unpack
from app.store.tables import Exam, File, Job, JobState, Revision, StoredFit
from osce.ratings import Ratings
from osce.reading import Reading
from osce.results import Fit, Result
from osce.sheets import Upload

Status = Literal["needs_input", "queued", "running", "done", "failed", "cancelled"]
_OUTLOOKS: tuple[JobState, ...] = ("running", "queued", "failed", "cancelled", "done")


def latest_revisions(db: Session, exam_id: int | None = None) -> Sequence[Revision]:
    """Each exam as it now stands, the newest exam first."""
    latest = select(func.max(Revision.id)).group_by(Revision.exam_id)
    if exam_id is not None:
        latest = latest.where(Revision.exam_id == exam_id)
    loads = (
        joinedload(Revision.exam),
        selectinload(Revision.files),
        selectinload(Revision.jobs),
        joinedload(Revision.fit).joinedload(StoredFit.job),
        joinedload(Revision.comparison).joinedload(StoredFit.job),
    )
    return db.scalars(
        select(Revision).where(Revision.id.in_(latest)).order_by(Revision.exam_id.desc()).options(*loads)
    ).all()


def lock(db: Session, exam_id: int) -> None:
    """Until the commit, any other writer to this exam waits. An UPDATE does that in SQLite too."""
    db.execute(update(Exam).where(Exam.id == exam_id).values(simulated=Exam.simulated))


def keep_file(exam: Exam, upload: Upload) -> File:
    digest = hashlib.sha256(upload.content).hexdigest()
    return File(exam_id=exam.id, name=upload.name, sha256=digest, size=len(upload.content), content=upload.content)


def uploads_of(files: Sequence[File]) -> list[Upload]:
    return [Upload(file.name, file.content) for file in files]


def reading_of(revision: Revision) -> Reading:
    return Reading.model_validate_json(revision.reading)


def ratings_of(revision: Revision) -> Ratings | None:
    return unpack(revision.ratings) if revision.ratings else None


def standard_job(revision: Revision) -> Job | None:
    return next((job for job in revision.jobs if job.kind == "standard"), None)


def jobs_of(revision: Revision) -> list[Job]:
    """The standard's job and then those of the fits, which an earlier revision may have begun."""
    return [job for job in (standard_job(revision), *(fit.job for fit in revision.fits)) if job]


def status_of(revision: Revision) -> Status:
    # A comparison is an extra, and the exam is none the worse once someone has called it off.
    states = {job.state for job in jobs_of(revision) if (job.kind, job.state) != ("comparison", "cancelled")}
    if {"done", "queued"} <= states:
        return "running"
    return next((state for state in _OUTLOOKS if state in states), "needs_input")


def save_result(revision: Revision, result: Result) -> None:
    revision.result = result.model_dump_json()
    revision.candidates = result.counts.candidates
    if result.standard:
        revision.pass_mark, revision.pass_rate = result.standard.pass_mark, result.standard.pass_rate


def result_of(revision: Revision) -> Result | None:
    """The result so far: the standard is there before the fit is."""
    if revision.result is None:
        return None
    result = Result.model_validate_json(revision.result)
    for fit in revision.fits:
        if fit.result:
            result = result.with_fit(Fit.model_validate_json(fit.result))
        elif fit.job.error:
            result = result.with_fit(Fit.failed(fit.job.error, comparison=fit is revision.comparison))
    return result.with_fit(Fit.model_validate_json(revision.adjustment)) if revision.adjustment else result
