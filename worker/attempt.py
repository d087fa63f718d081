"""One attempt at a job: claim it, show that it is alive, and record how it ended."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from sqlalchemy.exc import OperationalError, SQLAlchemyError
from sqlalchemy.orm import Session
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_fixed

from app.jobs.kinds import KINDS, Kind
from app.jobs.queue import TIME_LIMIT
from app.logs import logging_about
from app.store import exams, jobs
from app.store.database import Sessions
from app.store.tables import Job, now
from osce.irt.sampling.sampler import Progress, Report, StanError
from osce.runtime.time_left import TimeLeft

HEARTBEAT_SECONDS = 1
Done = TypeVar("Done")
Save = Callable[[Session, Job], None]
Work = Callable[..., Save]
"""Takes a job's inputs and a `Report`, computes with no transaction open, and returns what stores the outcome."""

log = logging.getLogger(__name__)
shutting_down = threading.Event()


class _Interrupted(Exception):
    pass


class _Heartbeat(threading.Thread):
    def __init__(self, sessions: Sessions, claim: jobs.Claim, stage: str) -> None:
        super().__init__(daemon=True)
        self.sessions, self.claim = sessions, claim
        self.time_left = TimeLeft()
        self.progress: tuple[str, float | None, float | None] = stage, None, None
        self.deadline = now() + TIME_LIMIT
        self.over = threading.Event()

    def run(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                with self.sessions.begin() as db:
                    if not self.claim.beat(db, *self.progress):
                        self.over.set()
            except SQLAlchemyError:
                log.warning("The database cannot be reached.", extra={"job_id": self.claim.job_id})

    def report(self, progress: Progress) -> None:
        self.progress = progress.stage, progress.fraction, self.time_left(progress.fraction)
        if self.over.is_set() or shutting_down.is_set():
            raise _Interrupted
        if now() > self.deadline:
            raise StanError(f"It was stopped at the limit of {TIME_LIMIT.total_seconds() / 3600:g} hours.")


def attempt(sessions: Sessions, job_id: int, kind: str, work: Work) -> None:
    with logging_about(job_id=job_id):
        with sessions.begin() as db:
            if claim := jobs.claim(db, job_id, kind):
                claim.beat(db, KINDS[kind].first_stage)
        if claim is not None:
            heartbeat = _Heartbeat(sessions, claim, KINDS[kind].first_stage)
            heartbeat.start()
            try:
                _run(sessions, claim, KINDS[kind], work, heartbeat.report)
            finally:
                heartbeat.over.set()


def _run(sessions: Sessions, claim: jobs.Claim, kind: Kind, work: Work, report: Report) -> None:
    def load(db: Session) -> tuple[int | None, tuple[object, ...]]:
        job = db.get_one(Job, claim.job_id)
        return job.exam_id, kind.load(db, job)

    def finish(db: Session) -> None:
        if exam_id:
            exams.lock(db, exam_id)
        if claim.finish(db):
            save(db, db.get_one(Job, claim.job_id))

    log.info("Job started.")
    try:
        exam_id, inputs = _patiently(sessions, load)
        save = work(*inputs, report)
        _patiently(sessions, finish)
        log.info("Job done.")
    except _Interrupted:
        _patiently(sessions, claim.give_back)
        log.info("Job stopped.")
    except Exception as error:
        log.exception("Job failed.")
        _patiently(sessions, partial(claim.fail, error=_explanation(error)))


@retry(retry=retry_if_exception_type(OperationalError), wait=wait_fixed(1), stop=stop_after_delay(20), reraise=True)
def _patiently(sessions: Sessions, step: Callable[[Session], Done]) -> Done:
    """An hour's fit should not be lost to a database that takes a few seconds to restart."""
    with sessions.begin() as db:
        return step(db)


def _explanation(error: Exception) -> str:
    if isinstance(error, StanError):
        return str(error)
    if isinstance(error, OperationalError):
        return "The database could not be written to. Its disk may be full."
    if isinstance(error, OSError) and error.strerror:
        return f"The server reported: {error.strerror}."
    return f"OSCE Board met a fault of its own ({type(error).__name__}). The server's log has the details."
