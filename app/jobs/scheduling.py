"""Which jobs a revision needs, and stopping and restarting them."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import audit, exams, jobs
from app.store.tables import Job, JobKind, Revision, StoredFit
from osce.exam.choices.settings import parse_settings
from osce.exam.ratings import Ratings
from osce.exam.words import listed
from osce.irt.choice import FitKind, ModelChoice, fits_wanted


def queue_analysis(db: Session, revision: Revision, ratings: Ratings) -> None:
    """Queue the standard, the model of ratings and any fits not yet stored. Stop the fits that are no longer wanted."""
    held = next((earlier.fits for earlier in reversed(revision.exam.revisions) if earlier.jobs), [])
    settings = parse_settings(revision.settings)
    revision.jobs += [Job(kind=kind, exam_id=revision.exam_id) for kind in ("standard", "ratings")]
    for kind, choice in fits_wanted(ratings, settings).items():
        attach_fit(db, revision, kind, choice, settings.model.seed)
    # A fit that both revisions want stays as it is, even if it was cancelled. One that was signed for is left to end.
    signed_for = {fit for each in exams.sign_offs(db, revision.exam_id) for fit in each.revision.fits}
    for fit in set(held) - set(revision.fits) - signed_for:
        jobs.cancel(db, fit.job.id)
    for fit in set(revision.fits) - set(held):
        jobs.retry(db, fit.job.id)


def attach_fit(db: Session, revision: Revision, kind: FitKind, choice: ModelChoice, seed: int) -> None:
    model = choice.model if kind == "fit" else "comparison"
    key = {"exam_id": revision.exam_id, "ratings_digest": choice.digest(), "model": model, "seed": seed}
    if (fit := db.scalar(select(StoredFit).filter_by(**key))) is None:
        fit = StoredFit(**key)
        revision.jobs.append(Job(kind=kind, exam_id=revision.exam_id, fit=fit))
    setattr(revision, kind, fit)
    db.flush()


def cancel(db: Session, who: str, revision: Revision, only: JobKind | None = None) -> bool:
    """Only Stan can be cancelled: the standard takes a moment, and stands without it."""
    kinds = [fit.job.kind for fit in revision.fits if only in (None, fit.job.kind) and jobs.cancel(db, fit.job.id)]
    if kinds:
        audit.record(db, who, "cancelled", listed(kinds), revision)
    return bool(kinds)


def retry(db: Session, who: str, revision: Revision, only: JobKind | None = None) -> bool:
    kinds = [job.kind for job in exams.jobs_of(revision) if only in (None, job.kind) and jobs.retry(db, job.id)]
    if kinds:
        audit.record(db, who, "retried", listed(kinds), revision)
    return bool(kinds)
