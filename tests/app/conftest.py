"""The web application on a real database. No Redis answers, so jobs wait until a test runs them."""

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.jobs.queue import celery_app
from app.store import accounts
from app.store.tables import Job
from app.web.application import create_app
from tests.support import upload
from worker import tasks
from worker.attempt import attempt


@pytest.fixture
def stranger(sessions, tmp_path):
    app = create_app(sessions, celery_app(f"redis+socket://{tmp_path}/none.sock"))
    return TestClient(app, follow_redirects=False)


@pytest.fixture
def client(stranger, sessions):
    with sessions.begin() as db:
        token = accounts.issue(db, "token", "tests")
    return TestClient(stranger.app, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def post(client):
    def post(table, path="/api/v1/exams", **fields):
        file = upload(table)
        return client.post(path, data=fields, files={"files": (file.name, file.content)})

    return post


@pytest.fixture
def work(sessions, cache):
    """Run the queued jobs of one kind, as a worker would."""

    def work(kind, task=None):
        task = task or tasks.by_kind(cache)[kind]
        with sessions() as db:
            queued = db.scalars(select(Job.id).filter_by(kind=kind, state="queued")).all()
        for job_id in queued:
            attempt(sessions, job_id, task)
        return len(queued)

    return work
