"""A job's life. Each step is one conditional UPDATE, so a message delivered twice does nothing twice."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, update
from sqlalchemy.orm import Session

from app.store.tables import Job, now

MAX_ATTEMPTS = 3
_UNCLAIMED = {"claim": None, "stage": None, "fraction": None, "seconds_left": None}
_QUEUED = {"state": "queued", "sent_at": None, "error": None, **_UNCLAIMED}


@dataclass(frozen=True)
class Claim:
    """A worker's right to a job. Cancelling the job or giving it to another worker ends it."""

    job_id: int
    token: str

    def beat(self, db: Session, stage: str, fraction: float | None = None, seconds_left: float | None = None) -> bool:
        return self._change(db, heartbeat_at=now(), stage=stage, fraction=fraction, seconds_left=seconds_left)

    def finish(self, db: Session) -> bool:
        return self._change(db, state="done", **_UNCLAIMED)

    def fail(self, db: Session, error: str) -> bool:
        return self._change(db, state="failed", error=error, **_UNCLAIMED)

    def give_back(self, db: Session) -> bool:
        """An orderly shutdown is no fault of the job's, and costs it no attempt."""
        return self._change(db, attempts=Job.attempts - 1, **_QUEUED)

    def _change(self, db: Session, **values: Any) -> bool:
        return _change(db, Job.id == self.job_id, Job.claim == self.token, **values)


def claim(db: Session, job_id: int, kind: str) -> Claim | None:
    """A message from before a restore may name a job that is now of another kind."""
    token = secrets.token_hex(16)
    values = {"state": "running", "claim": token, "heartbeat_at": now(), "attempts": Job.attempts + 1}
    is_taken = _change(db, Job.id == job_id, Job.kind == kind, Job.state == "queued", **values)
    return Claim(job_id, token) if is_taken else None


def cancel(db: Session, job_id: int) -> bool:
    return _change(db, Job.id == job_id, Job.state.in_(["queued", "running"]), state="cancelled", **_UNCLAIMED)


def retry(db: Session, job_id: int) -> bool:
    return _change(db, Job.id == job_id, Job.state.in_(["failed", "cancelled"]), attempts=0, **_QUEUED)


def requeue_lost(db: Session, lost_after: timedelta) -> None:
    """Take back the jobs whose worker has gone silent, or whose message was sent so long ago that it may be lost."""
    lost = (Job.state == "running", Job.heartbeat_at < now() - lost_after)
    error = f"Its worker stopped without warning {MAX_ATTEMPTS} times. The machine may be short of memory."
    _change(db, *lost, Job.attempts >= MAX_ATTEMPTS, state="failed", error=error, **_UNCLAIMED)
    _change(db, *lost, **_QUEUED)
    _change(db, Job.state == "queued", Job.sent_at < now() - lost_after, sent_at=None)


def take_unsent(db: Session) -> Sequence[tuple[int, str]]:
    """The queued jobs that need a message."""
    unsent = Job.sent_at.is_(None)
    taken = update(Job).where(Job.state == "queued", unsent).values(sent_at=now()).returning(Job.id, Job.kind)
    return sorted((job_id, kind) for job_id, kind in db.execute(taken))


def _change(db: Session, *conditions: ColumnElement[bool], **values: Any) -> bool:
    return bool(db.scalars(update(Job).where(*conditions).values(**values).returning(Job.id)).all())
