from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import update

from app.store import jobs
from app.store.tables import Base, Job, now
from tests.support import NO_MODEL, on_both_databases, totals

pytestmark = on_both_databases


@pytest.fixture
def db(sessions, post):
    post(totals(), settings=NO_MODEL)
    with sessions() as db:
        yield db


def long_ago(db, column):
    db.execute(update(Job).values({column: now() - timedelta(minutes=5)}))


def state(db):
    db.expire_all()
    return db.get_one(Job, 1).state


def test_the_migrations_build_exactly_the_tables(db):
    assert compare_metadata(MigrationContext.configure(db.connection()), Base.metadata) == []


def test_only_the_owner_can_read_the_database(db, config):
    if config.database_url:
        pytest.skip("It has no file.")
    assert (config.data_dir / "osce.sqlite3").stat().st_mode & 0o077 == 0


def test_a_message_delivered_twice_is_claimed_once(db):
    assert jobs.claim(db, 1, "standard") is not None
    assert jobs.claim(db, 1, "standard") is None


def test_a_job_tells_its_time_left_only_while_it_runs(db, client):
    def told():
        db.commit()
        progress = client.get("/api/v1/exams/1").json()["progress"]["standard"]
        return progress["seconds_left"], progress["in_words"]

    claim = jobs.claim(db, 1, "standard")
    claim.beat(db, "Sampling", 0.25, 118)
    assert told() == (118, "Sampling: 25%, about 2 minutes left")
    claim.give_back(db)
    assert told() == (None, None)


def test_a_message_of_another_kind_claims_nothing(db):
    assert (jobs.claim(db, 1, "fit"), state(db)) == (None, "queued")


def test_a_cancelled_worker_cannot_finish_even_after_a_retry(db):
    old = jobs.claim(db, 1, "standard")
    assert jobs.cancel(db, 1) and jobs.retry(db, 1)
    new = jobs.claim(db, 1, "standard")
    assert not old.finish(db)
    assert new.finish(db)


def test_a_silent_workers_job_is_queued_again_but_not_for_ever(db):
    states = []
    for _ in range(jobs.MAX_ATTEMPTS):
        jobs.claim(db, 1, "standard")
        jobs.requeue_lost(db, timedelta(seconds=30))
        assert state(db) == "running"
        long_ago(db, "heartbeat_at")
        jobs.requeue_lost(db, timedelta(seconds=30))
        states.append(state(db))
    assert states == ["queued", "queued", "failed"]


def test_a_message_that_may_be_lost_is_sent_again(db):
    assert jobs.take_unsent(db) == []
    long_ago(db, "sent_at")
    jobs.requeue_lost(db, timedelta(seconds=30))
    assert jobs.take_unsent(db) == [(1, "standard"), (2, "ratings")]
