"""The web application on a real database. No Redis answers, so jobs wait until a test runs them."""

from itertools import count

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.accounts import credentials, users
from app.jobs.queue import celery_app
from app.store.tables import Job
from app.web.application import create_app
from tests.support import upload
from worker import tasks
from worker.attempt import attempt


@pytest.fixture
def stranger(config, sessions, tmp_path):
    app = create_app(config, sessions, celery_app(f"redis+socket://{tmp_path}/none.sock"))
    return TestClient(app, follow_redirects=False)


@pytest.fixture
def client(stranger, sessions):
    with sessions.begin() as db:
        token = credentials.issue(db, "token", "tests")
    return TestClient(stranger.app, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def person(client, sessions):
    """A client for a new user, with a role on the first exam if one is given."""
    numbers = count(1)

    def person(role=None, pseudonyms=False, kind="reviewer"):
        with sessions.begin() as db:
            user = users.add_user(db, f"The {role or kind}", f"{next(numbers)}@example.org", kind)
            token = credentials.issue(db, "token", "tests", user.id)
        if role:
            client.put(
                f"/api/v1/exams/1/members/{user.id}", json={"role": role, "pseudonyms": pseudonyms}
            ).raise_for_status()
        return TestClient(client.app, headers={"Authorization": f"Bearer {token}"})

    return person


@pytest.fixture
def sign(client):
    def sign(by=client, **fields):
        seen = {"revision": client.get("/api/v1/exams/1").json()["revision"]}
        client.post("/api/v1/exams/1/confirmations", json=seen).raise_for_status()
        return by.post("/api/v1/exams/1/sign-offs", json=seen | fields)

    return sign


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
            attempt(sessions, job_id, kind, task)
        return len(queued)

    return work
