"""A signed exam of simulated people, and a mail server to send it through."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from app.stack.postman import Postman
from app.store.tables import Mailing, Message
from tests.app.mail.office import EXAM, MARKS, PUBLIC, class_list, upload_files
from tests.mailbox import Mailbox
from tests.support import NO_MODEL


@pytest.fixture
def mailbox(config):
    with Mailbox() as mailbox:
        config.smtp_url, config.mail_from = f"smtp://127.0.0.1:{mailbox.port}", "Exams <exams@example.org>"
        config.public_url = PUBLIC
        yield mailbox


@pytest.fixture
def deliver(config, sessions, mailbox):
    """One round of a postman who has just started."""
    return lambda: Postman(config, sessions, PUBLIC).round()


@pytest.fixture
def later(sessions):
    """Let time pass, by moving every time in the outbox back."""

    def later(**span):
        with sessions.begin() as db:
            for row in (*db.scalars(select(Message)), *db.scalars(select(Mailing))):
                for name in ("created_at", "next_try_at", "sent_at", "expires_at", "send_at"):
                    if time := getattr(row, name, None):
                        setattr(row, name, time - timedelta(**span))

    return later


@pytest.fixture
def analysed(client, work):
    def analysed(marks=MARKS, people=None, path="/api/v1/exams", **fields):
        files = upload_files(marks, class_list() if people is None else people)
        client.post(path, data={"settings": NO_MODEL, **fields}, files=files).raise_for_status()
        work("standard", alone=True)

    return analysed


@pytest.fixture
def signed(analysed, sign):
    analysed(name="Finals")
    sign().raise_for_status()


@pytest.fixture
def sign_again(analysed, sign):
    def sign_again(**files):
        analysed(path=f"{EXAM}/revisions", reason="An appeal", **files)
        sign().raise_for_status()

    return sign_again


@pytest.fixture
def send(client):
    return lambda **fields: client.post(f"{EXAM}/mailings", json={"revision": 1, "to": "candidates"} | fields)


@pytest.fixture
def statuses(client):
    """Of the candidates, in order."""
    return lambda: [reader["status"] for reader in client.get(f"{EXAM}/readers").json()]
