"""What each kind of job does."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.jobs.kinds import KINDS
from app.store import exams
from app.store.packing import pack_array, unpack_array
from app.store.tables import Job, Revision
from osce import analysis
from osce.exam.ratings import Ratings
from osce.exam.settings import Settings
from osce.irt.fitting import Fitted
from osce.irt.sampling.sampler import Report
from osce.results import stored
from worker.attempt import Save, Work


def by_kind(cache: Path) -> dict[str, Work]:
    return {name: partial(resolve_name(kind.work), cache) for name, kind in KINDS.items()}


def set_standard(_cache: Path, ratings: Ratings, settings: Settings, _: Report) -> Save:
    result = analysis.analyse(ratings, settings)

    def save(_: Session, job: Job) -> None:
        assert job.revision is not None
        exams.save_result(job.revision, result)
        _adjust(job.revision)

    return save


def fit_model(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    return partial(save_fit, analysis.fit("fit", ratings, settings, cache, report))


def compare(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    return partial(save_fit, analysis.fit("comparison", ratings, settings, cache, report))


def save_fit(fitted: Fitted, db: Session, job: Job) -> None:
    assert job.fit is not None
    job.fit.result = stored.as_text(fitted.fit)
    job.fit.shifts = None if fitted.shifts is None else pack_array(fitted.shifts)
    for revision in db.scalars(select(Revision).filter_by(fit_id=job.fit.id)):
        _adjust(revision)


def _adjust(revision: Revision) -> None:
    """Done by whichever of the standard and the fit ends last. The exam's lock makes them end in turn."""
    shifts = revision.fit.shifts if revision.fit else None
    if shifts and (result := exams.result_of(revision)) and (ratings := exams.ratings_of(revision)):
        revision.adjustment = stored.as_text(analysis.adjustment(result, ratings, unpack_array(shifts)))
