"""The job that keeps a series up to date: asking for it, what it reads, and what it stores."""

from dataclasses import dataclass, field

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.store import exams, series
from app.store.series import Audience
from app.store.tables import Job, Revision, StoredDigest, StoredSeries
from osce.exam.ratings import Ratings
from osce.results import Result

_DIGESTS_AT_ONCE = 20


def refresh(db: Session, series_key: str | None) -> None:
    """Queue the job, unless one is waiting already. Those that have ended are cleared away."""
    if series_key is None:
        return
    jobs = series.jobs_of(db, series_key)
    db.execute(delete(Job).where(Job.id.in_([job.id for job in jobs]), ~series.PENDING))
    if not any(job.state == "queued" for job in jobs):
        db.add(Job(kind="series", subject={"series": series_key}))
        db.flush()


@dataclass
class Wanted:
    """Each job does a part of a long task and then queues another, so that a pass mark never waits long."""

    audiences: list[Audience]
    digests: dict[int, str | None] = field(default_factory=dict)
    """By revision, those that are stored."""
    undigested: dict[tuple[int, str], tuple[Ratings, Result]] = field(default_factory=dict)
    """By revision and stamp."""


def load(db: Session, job: Job) -> tuple[Wanted]:
    assert job.subject is not None
    done = series.stored_keys(db, series_key := job.subject["series"])
    wanted = Wanted([each for each in series.audiences(db, series_key) if each.key not in done])
    stamps = {sitting.revision_id: sitting.stamp for each in wanted.audiences for sitting in each.sittings}
    rows = db.scalars(select(StoredDigest).where(StoredDigest.revision_id.in_(stamps)))
    wanted.digests = {row.revision_id: row.digest for row in rows if row.stamp == stamps[row.revision_id]}
    for revision_id in sorted(stamps.keys() - wanted.digests.keys())[:_DIGESTS_AT_ONCE]:
        revision = db.get_one(Revision, revision_id)
        ratings, result = exams.ratings_of(revision), exams.whole_result_of(revision)
        assert ratings is not None and result is not None
        wanted.undigested[revision_id, stamps[revision_id]] = ratings, result
    return (wanted,)


def save(digests: list[StoredDigest], joined: list[StoredSeries], db: Session, job: Job) -> None:
    """The series may have changed meanwhile, so only what is still wanted is kept."""
    assert job.subject is not None
    db.execute(delete(StoredDigest).where(StoredDigest.revision_id.in_([each.revision_id for each in digests])))
    db.add_all([*digests, *joined])
    db.flush()
    series_key = job.subject["series"]
    keys = {each.key for each in series.audiences(db, series_key)}
    db.execute(delete(StoredSeries).filter_by(series_key=series_key).where(StoredSeries.key.not_in(keys)))
    if keys - series.stored_keys(db, series_key):
        refresh(db, series_key)
