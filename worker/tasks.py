"""What each kind of job does."""

from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import exams
from app.store.packing import pack_array, unpack_array
from app.store.tables import Job, JobKind, Revision
from osce import analysis
from osce.exam.ratings import Ratings
from osce.exam.settings import Settings
from osce.irt.fitting import Fitted, fit_rater_model
from osce.irt.sampling.inference import Sampler
from osce.irt.sampling.sampler import Report
from worker.attempt import Save, Work


def by_kind(cache: Path) -> dict[JobKind, Work]:
    return {"standard": _set_standard, "fit": partial(_fit_model, cache), "comparison": partial(_compare, cache)}


def _set_standard(ratings: Ratings, settings: Settings, _: Report) -> Save:
    result = analysis.analyse(ratings, settings)

    def save(_: Session, job: Job) -> None:
        exams.save_result(job.revision, result)
        _adjust(job.revision)

    return save


def _fit_model(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    choice = analysis.choice_for("fit", ratings, settings)
    return partial(save_fit, fit_rater_model(choice, Sampler(settings.model.seed, cache, report)))


def _compare(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    from osce.irt.comparison import compare_models  # noqa: PLC0415 - slow to load, and seldom wanted

    choice = analysis.choice_for("comparison", ratings, settings)
    return partial(save_fit, Fitted(compare_models(choice, Sampler(settings.model.seed, cache, report))))


def save_fit(fitted: Fitted, db: Session, job: Job) -> None:
    assert job.fit is not None
    job.fit.result = fitted.fit.model_dump_json()
    job.fit.shifts = None if fitted.shifts is None else pack_array(fitted.shifts)
    for revision in db.scalars(select(Revision).filter_by(fit_id=job.fit.id)):
        _adjust(revision)


def _adjust(revision: Revision) -> None:
    """Done by whichever of the standard and the fit ends last. The exam's lock makes them end in turn."""
    shifts = revision.fit.shifts if revision.fit else None
    if shifts and (result := exams.result_of(revision)) and (ratings := exams.ratings_of(revision)):
        revision.adjustment = analysis.adjustment(result, ratings, unpack_array(shifts)).model_dump_json()
