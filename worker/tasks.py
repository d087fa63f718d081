"""What each kind of job does."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.jobs.kinds import KINDS
from app.jobs.series import refresh
from app.store import exams
from app.store.tables import Job, Revision
from osce import analysis
from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings
from osce.irt.sampling.sampler import Progress, Report
from osce.results import Fit, stored
from worker.attempt import Save, Work


def by_kind(cache: Path) -> dict[str, Work]:
    return {name: partial(resolve_name(kind.work), cache) for name, kind in KINDS.items()}


def set_standard(_cache: Path, ratings: Ratings, settings: Settings, _: Report) -> Save:
    result = analysis.analyse(ratings, settings)

    def save(_: Session, job: Job) -> None:
        assert job.revision is not None
        exams.save_result(job.revision, result)

    return save


def model_ratings(_cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    stage = KINDS["ratings"].first_stage
    fit = analysis.model_ratings(ratings, settings, report=lambda share: report(Progress(stage, share)))

    def save(db: Session, job: Job) -> None:
        assert job.revision is not None
        job.revision.adjustment = stored.as_text(fit)
        refresh(db, job.revision.exam.series_key)

    return save


def fit_model(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    return partial(save_fit, analysis.fit("fit", ratings, settings, cache, report))


def compare(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    return partial(save_fit, analysis.fit("comparison", ratings, settings, cache, report))


def save_fit(fit: Fit, db: Session, job: Job) -> None:
    assert job.fit is not None
    job.fit.result = stored.as_text(fit)
    # A revision that an earlier version queued has no model of ratings, and would be left with no severities.
    for revision in db.scalars(select(Revision).filter_by(fit_id=job.fit.id)):
        if exams.ratings_job(revision) is None:
            revision.jobs.append(Job(kind="ratings", exam_id=revision.exam_id))
