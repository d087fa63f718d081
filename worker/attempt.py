"""One attempt at a job: claim it, show that it is alive, and record how it ended."""

import logging
import threading
from collections.abc import Callable

from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from app.jobs.queue import TIME_LIMIT
from app.store import exams, jobs
from app.store.database import Sessions
from app.store.tables import Job, now
from osce.irt.sampler import Progress, Report, StanError
from osce.ratings import Ratings
from osce.settings import Settings, parse_settings

HEARTBEAT_SECONDS = 1
Save = Callable[[Session, Job], None]
Work = Callable[[Ratings, Settings, Report], Save]
"""Computes with no transaction open, and returns what stores the outcome."""

log = logging.getLogger(__name__)
shutting_down = threading.Event()


class _Interrupted(Exception):
    pass


class _Heartbeat(threading.Thread):
    def __init__(self, sessions: Sessions, claim: jobs.Claim) -> None:
        super().__init__(daemon=True)
        self.sessions, self.claim = sessions, claim
        self.progress = Progress("Reading the marks")
        self.deadline = now() + TIME_LIMIT
        self.over = threading.Event()

    def run(self) -> None:
        while not self.over.wait(HEARTBEAT_SECONDS):
            try:
                with self.sessions.begin() as db:
                    if not self.claim.beat(db, self.progress.stage, self.progress.fraction):
                        self.over.set()
            except SQLAlchemyError:
                log.warning("Job %d could not reach the database.", self.claim.job_id)

    def report(self, progress: Progress) -> None:
        self.progress = progress
        if self.over.is_set() or shutting_down.is_set():
            raise _Interrupted
        if now() > self.deadline:
            raise StanError(f"It was stopped at the limit of {TIME_LIMIT.total_seconds() / 3600:g} hours.")


def attempt(sessions: Sessions, job_id: int, work: Work) -> None:
    with sessions.begin() as db:
        claim = jobs.claim(db, job_id)
    if claim is None:
        return
    heartbeat = _Heartbeat(sessions, claim)
    heartbeat.start()
    try:
        exam_id, ratings, settings = _inputs(sessions, job_id)
        save = work(ratings, settings, heartbeat.report)
        with sessions.begin() as db:
            exams.lock(db, exam_id)
            if claim.finish(db):
                save(db, db.get_one(Job, job_id))
    except _Interrupted:
        with sessions.begin() as db:
            claim.give_back(db)
    except Exception as error:
        with sessions.begin() as db:
            claim.fail(db, _explanation(job_id, error))
    finally:
        heartbeat.over.set()


def _inputs(sessions: Sessions, job_id: int) -> tuple[int, Ratings, Settings]:
    with sessions() as db:
        revision = db.get_one(Job, job_id).revision
        ratings = exams.ratings_of(revision)
        assert ratings is not None
        return revision.exam_id, ratings, parse_settings(revision.settings)


def _explanation(job_id: int, error: Exception) -> str:
    log.error("Job %d failed.", job_id, exc_info=error)
    if isinstance(error, StanError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"The server reported: {error.strerror}."
    return f"OSCE Board met a fault of its own ({type(error).__name__}). The server's log has the details."
