"""What each kind of job does."""

from pathlib import Path

from app.store import exams
from app.store.tables import Job
from osce.analysis import analyse
from osce.irt.fitting import fit_rater_model
from osce.irt.sampler import Report
from osce.ratings import Ratings
from osce.settings import Settings
from worker.attempt import Save


def set_standard(ratings: Ratings, settings: Settings, _: Report) -> Save:
    result = analyse(ratings, settings)
    return lambda job: exams.save_result(job.revision, result)


def fit_model(cache: Path, ratings: Ratings, settings: Settings, report: Report) -> Save:
    fit, draws = fit_rater_model(ratings, settings.model, cache, report)

    def save(job: Job) -> None:
        assert job.fit is not None
        job.fit.result, job.fit.draws = fit.model_dump_json(), draws.to_bytes()

    return save
