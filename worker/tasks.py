"""What each kind of job does."""

from functools import partial
from pathlib import Path

from app.store import exams
from app.store.tables import Job, JobKind
from osce.analysis import analyse
from osce.irt.comparison import compare_models
from osce.irt.fitting import fit_rater_model
from osce.irt.posterior import Draws
from osce.irt.sampler import Report
from osce.ratings import Ratings
from osce.results import Fit
from osce.settings import Settings
from worker.attempt import Save, Work


def by_kind(cache: Path) -> dict[JobKind, Work]:
    return {"standard": _set_standard, "fit": partial(_fit_model, cache), "comparison": partial(_compare, cache)}


def _set_standard(ratings: Ratings, settings: Settings, _: Report) -> Save:
    result = analyse(ratings, settings)
    return lambda job: exams.save_result(job.revision, result)


def _fit_model(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    return partial(_save_fit, *fit_rater_model(ratings, settings.model, cache, report))


def _compare(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    return partial(_save_fit, compare_models(ratings, settings.model, cache, report), None)


def _save_fit(fit: Fit, draws: Draws | None, job: Job) -> None:
    assert job.fit is not None
    job.fit.result, job.fit.draws = fit.model_dump_json(), draws.to_bytes() if draws else None
