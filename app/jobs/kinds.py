"""Every kind of job: its queue, how it loads its inputs, and its work."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.jobs import series
from app.store import exams
from app.store.tables import Job, Queue
from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings


@dataclass(frozen=True)
class Kind:
    queue: Queue
    load: Callable[[Session, Job], tuple[object, ...]]
    """Reads the inputs of the work from the database."""
    work: str
    """Names a function `(cache, *inputs, report) -> Save`. Only a worker imports it, since it may load Stan."""
    first_stage: str = "Reading the marks"


def _marks(_: Session, job: Job) -> tuple[Ratings, Settings]:
    assert job.revision is not None
    ratings = exams.ratings_of(job.revision)
    assert ratings is not None
    return ratings, exams.settings_of(job.revision)


KINDS = {
    "standard": Kind("standard", _marks, "worker.tasks:set_standard", "Setting the pass mark"),
    # It takes about a second, and so need not wait behind Stan.
    "ratings": Kind("standard", _marks, "worker.tasks:model_ratings", "Comparing the raters"),
    "series": Kind("standard", series.load, "worker.series:join_sittings", "Joining the sittings"),
    # Whatever runs Stan takes every core, and so waits its turn in one queue.
    "fit": Kind("fit", _marks, "worker.tasks:fit_model"),
    "comparison": Kind("fit", _marks, "worker.tasks:compare"),
}
