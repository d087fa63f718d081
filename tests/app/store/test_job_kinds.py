"""Jobs that belong to no revision, and the migration that allowed them."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from sqlalchemy import func, select

from app.jobs.kinds import KINDS, Kind
from app.jobs.queue import commit_and_send
from app.store import database
from app.store.tables import Event, Exam, Job
from tests.support import NO_MODEL, on_both_databases, totals


def count_exams(db, job):
    return job.subject["series"], db.scalar(select(func.count(Exam.id)))


def write_tally(cache, series, exams, report):
    return lambda db, job: db.add(Event(who="A job", action="tallied", detail=f"{series}: {exams}"))


@pytest.fixture
def add_tally(monkeypatch, sessions, post):
    monkeypatch.setitem(KINDS, "tally", Kind("fit", count_exams, f"{__name__}:write_tally", "Counting"))
    post(totals(), settings=NO_MODEL)

    def add(**about):
        with sessions() as db:
            db.add(job := Job(kind="tally", **about))
            commit_and_send(db, broker := MagicMock())
        return job.id, broker.send_task.call_args

    return add


@on_both_databases
@pytest.mark.parametrize("exam_id", [None, 1])
def test_a_new_kind_of_job_is_sent_to_its_queue_and_done_without_a_revision(sessions, add_tally, work, exam_id):
    job_id, sent = add_tally(subject={"series": "Finals"}, exam_id=exam_id)
    assert (sent.args, sent.kwargs["args"], sent.kwargs["queue"]) == (("tally",), [job_id], "fit")
    assert work("tally") == 1
    with sessions() as db:
        assert db.get_one(Job, job_id).state == "done"
        assert db.scalars(select(Event.detail).filter_by(action="tallied")).all() == ["Finals: 1"]


def test_a_job_whose_inputs_cannot_be_loaded_fails_and_leaves_its_exam_alone(client, sessions, add_tally, work):
    job_id, _ = add_tally(subject={}, exam_id=1)
    assert (work("standard"), work("tally")) == (1, 1)
    with sessions() as db:
        assert db.get_one(Job, job_id).state == "failed"
    assert client.get("/api/v1/exams/1").json()["status"] == "done"


@on_both_databases
def test_a_job_goes_with_its_exam_only_if_it_has_one(client, sessions, add_tally):
    add_tally(exam_id=1)
    of_no_exam, _ = add_tally()
    with sessions() as db:
        assert db.scalars(select(Job.exam_id).order_by(Job.id)).all() == [1, 1, 1, None]
    client.delete("/api/v1/exams/1").raise_for_status()
    with sessions() as db:
        assert db.scalars(select(Job.id)).all() == [of_no_exam]


def test_the_migration_keeps_every_job_and_fit_and_gives_no_id_out_again(config):
    stored = next((Path(__file__).parent / "stored").glob("0.1.0*.sqlite3.gz"))
    (path := config.private_data_dir() / "osce.sqlite3").write_bytes(gzip.decompress(stored.read_bytes()))
    with database.changing_schema(config) as connection:
        database.upgrade(connection, "0003")
        connection.exec_driver_sql("UPDATE sqlite_sequence SET seq = 41 WHERE name = 'jobs'")

    def rows():
        kept = ("id, kind, state, revision_id, fit_id FROM jobs", "id, result FROM fits", "id, fit_id FROM revisions")
        with closing(sqlite3.connect(path)) as connection:
            return [connection.execute(f"SELECT {columns} ORDER BY id").fetchall() for columns in kept]

    before = rows()
    database.migrate(config)
    assert all(before)
    assert rows() == before
    with (sessions := database.sessions(config)).begin() as db:
        assert set(db.scalars(select(Job.exam_id))) == {1}
        db.add(job := Job(kind="tally"))
    sessions.kw["bind"].dispose()
    assert job.id == 42
