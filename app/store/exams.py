"""Exams and their revisions."""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Literal

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session, joinedload, selectinload

from app.store import records
from app.store.errors import Missing, NotNow
from app.store.packing import unpack
from app.store.tables import Exam, File, Job, JobState, Revision, SignOff, StoredFit
from osce.exam.choices.settings import Settings, parse_settings, valid_part
from osce.exam.problems import Refusal
from osce.exam.ratings import Ratings
from osce.findings.about_models import ratings_failed
from osce.results import Fit, Result, stored
from osce.sheets import Upload
from osce.sheets.reading import Reading
from osce.standard.appeals import with_signed_standard

Status = Literal["needs_input", "queued", "running", "done", "failed", "cancelled"]
NO_SUCH_EXAM = "There is no such exam."
CHANGED_SINCE = "The exam has changed since you looked at it. Look at the new revision, and try again."
DRAFT_WAITING = "The exam has changed since: a draft is waiting. The exam office must analyse it or discard it first."
_OUTLOOKS: tuple[JobState, ...] = ("running", "queued", "failed", "cancelled", "done")


_LOADS = (
    joinedload(Revision.exam).selectinload(Exam.sign_offs),
    joinedload(Revision.sign_off),
    selectinload(Revision.files),
    selectinload(Revision.jobs),
    joinedload(Revision.fit).joinedload(StoredFit.job),
    joinedload(Revision.comparison).joinedload(StoredFit.job),
)


def latest_revisions(db: Session, among: Collection[int] | None = None) -> Sequence[Revision]:
    """Each exam's latest revision, which may be a draft. The newest exam comes first."""
    latest = select(func.max(Revision.id)).filter_by(discarded=False).group_by(Revision.exam_id)
    if among is not None:
        latest = latest.where(Revision.exam_id.in_(among))
    return db.scalars(
        select(Revision).where(Revision.id.in_(latest)).order_by(Revision.exam_id.desc()).options(*_LOADS)
    ).all()


def revision(db: Session, exam_id: int, number: int | None = None) -> Revision:
    """By default, the latest that has not been discarded."""
    query = select(Revision).filter_by(exam_id=exam_id).order_by(Revision.number.desc()).limit(1).options(*_LOADS)
    if (
        found := db.scalar(query.filter_by(discarded=False) if number is None else query.filter_by(number=number))
    ) is None:
        raise Missing(NO_SUCH_EXAM if number is None else "There is no such exam, or no such revision of it.")
    return found


def latest_number(db: Session, exam_id: int) -> int | None:
    return db.scalar(select(func.max(Revision.number)).filter_by(exam_id=exam_id, discarded=False))


def next_number(db: Session, exam_id: int) -> int:
    return 1 + (db.scalar(select(func.max(Revision.number)).filter_by(exam_id=exam_id)) or 0)


def number_in_force(db: Session, exam_id: int) -> int | None:
    """The latest revision that was sent for analysis. A draft after it changes nothing until it is sent too."""
    return db.scalar(select(func.max(Revision.number)).filter_by(exam_id=exam_id).where(Revision.jobs.any()))


def in_force(db: Session, exam_id: int) -> Revision:
    """The revision whose results stand or, if there has only ever been a draft, that."""
    return revision(db, exam_id, number_in_force(db, exam_id))


def sign_offs(db: Session, exam_id: int) -> Sequence[SignOff]:
    return db.scalars(select(SignOff).filter_by(exam_id=exam_id).order_by(SignOff.id)).all()


def exists(db: Session, exam_id: int) -> bool:
    return db.scalar(select(Exam.id).filter_by(id=exam_id)) is not None


def check_seen(revision: Revision, seen: int | None) -> None:
    """Refuse what was asked for on the page of another revision."""
    if seen not in (None, revision.number):
        raise NotNow(CHANGED_SINCE)


def hold_latest(db: Session, revision: Revision, seen: int | None = None) -> None:
    """Lock the exam, and make sure that no one has changed it since this revision, or the one `seen`, was read."""
    hold_in_force(db, revision, seen)
    if latest_number(db, revision.exam_id) != revision.number:
        raise NotNow(DRAFT_WAITING)


def hold_in_force(db: Session, revision: Revision, seen: int | None = None) -> None:
    """As `hold_latest`, for what a draft that is waiting does not stand in the way of."""
    lock(db, revision.exam_id)
    current = number_in_force(db, revision.exam_id) if revision.jobs else latest_number(db, revision.exam_id)
    if {current, seen or revision.number} != {revision.number}:
        raise NotNow(CHANGED_SINCE)
    db.expire(revision, ["sign_off", "jobs"])


def lock(db: Session, exam_id: int) -> None:
    """Until the commit, any other writer to this exam waits. An UPDATE does that in SQLite too."""
    db.execute(update(Exam).where(Exam.id == exam_id).values(simulated=Exam.simulated))


def keep_file(exam: Exam, upload: Upload) -> File:
    content = upload.content
    return File(exam_id=exam.id, name=upload.name, sha256=upload.sha256, size=len(content), content=content)


def files_of(db: Session, exam_id: int, ids: Collection[int]) -> Sequence[File]:
    return db.scalars(select(File).filter_by(exam_id=exam_id).where(File.id.in_(ids)).order_by(File.id)).all()


def uploads_of(files: Sequence[File]) -> list[Upload]:
    return [Upload(file.name, file.content) for file in files]


def accepted_settings(revision: Revision) -> Settings | None:
    """Its settings, from its record if it is signed. None if they were refused."""
    try:
        settings = (
            records.signed(revision.sign_off).settings if revision.sign_off else parse_settings(revision.settings)
        )
    except Refusal:
        return None
    return as_signed(settings, revision)


def as_signed(settings: Settings, revision: Revision | None) -> Settings:
    """The settings, holding what had been signed by this revision: the standard, and the size of any move of it.

    Only a sign-off gives a signed standard, so one that came with the settings is left out.
    """
    if (sign_off := records.last_signed(revision) if revision else None) is None:
        return settings.model_copy(update={"signed_standard": None})
    signed = records.signed(sign_off)
    return with_signed_standard(signed.holding_moves(settings), signed.revision, signed.settings, signed.standard)


def settings_of(revision: Revision) -> Settings:
    """Its own settings or, if those were refused, the last that were not."""
    if settings := accepted_settings(revision):
        return settings
    earlier = [each for each in revision.exam.revisions if each.number < revision.number and not each.discarded]
    return settings_of(earlier[-1]) if earlier else valid_part(revision.settings)


def reading_of(revision: Revision) -> Reading:
    return Reading.model_validate_json(revision.marks.reading)


def ratings_of(revision: Revision) -> Ratings | None:
    return unpack(revision.marks.ratings) if revision.marks.ratings else None


def standard_job(revision: Revision) -> Job | None:
    return next((job for job in revision.jobs if job.kind == "standard"), None)


def ratings_job(revision: Revision) -> Job | None:
    return next((job for job in revision.jobs if job.kind == "ratings"), None)


def jobs_of(revision: Revision) -> list[Job]:
    """Its own jobs and then those of the fits, which an earlier revision may have begun."""
    return [job for job in (standard_job(revision), ratings_job(revision), *(fit.job for fit in revision.fits)) if job]


def status_of(revision: Revision) -> Status:
    # A comparison is an extra, and the exam is none the worse once someone has called it off.
    states = {job.state for job in jobs_of(revision) if (job.kind, job.state) != ("comparison", "cancelled")}
    if {"done", "queued"} <= states:
        return "running"
    return next((state for state in _OUTLOOKS if state in states), "needs_input")


def save_result(revision: Revision, result: Result) -> None:
    revision.result = stored.as_text(result)
    revision.candidates = result.counts.candidates
    if result.standard:
        revision.pass_mark, revision.pass_rate = result.standard.pass_mark, result.standard.pass_rate


def headline_of(revision: Revision) -> tuple[int | None, float | None, float | None]:
    """The number of candidates, the pass mark and the pass rate, without opening the result."""
    if revision.sign_off is None:
        return revision.candidates, revision.pass_mark, revision.pass_rate
    standard = records.signed(revision.sign_off).standard
    return standard.passed + standard.failed + standard.undecided, standard.pass_mark, standard.pass_rate


def result_of(revision: Revision) -> Result | None:
    """The result, without its fits. That of a signed revision comes from its sign-off, which cannot be changed."""
    if revision.sign_off:
        return records.signed_result(revision.sign_off)
    return stored.from_text(Result, revision.result) if revision.result else None


def fits_of(revision: Revision) -> list[Fit]:
    """The revision's fits that have ended, well or badly."""
    found = []
    for fit in revision.fits:
        if fit.job.state == "done" and fit.result:
            found.append(stored.from_text(Fit, fit.result))
        elif fit.job.error:
            found.append(Fit.failed(fit.job.error, comparison=fit is revision.comparison))
    if revision.adjustment:
        found.append(stored.from_text(Fit, revision.adjustment))
    elif (job := ratings_job(revision)) and job.error:
        found.append(Fit(findings=[ratings_failed(job.error)]))
    return found


def whole_result_of(revision: Revision) -> Result | None:
    result = result_of(revision)
    return result and reduce(Result.with_fit, fits_of(revision), result)
