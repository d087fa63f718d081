"""Invitations and forgotten passwords."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from app.accounts import users
from app.store.tables import Credential, now
from tests.app.mail.office import PUBLIC

PASSWORD, FORM = "a long enough password", "/forgotten-password"


@pytest.fixture
def accounts(sessions):
    with sessions.begin() as db:
        for name in ("ada", "off", "new"):
            user = users.add_user(db, name, f"{name}@example.org", "administrator")
            user.active = name != "off"
            if name != "new":
                users.set_password(db, user, PASSWORD)


def test_an_invitation_goes_by_mail_and_outlives_a_scanner(client, stranger, deliver, mailbox):
    new = {"name": "Ada\nBcc: eve@example.org", "email": "ada@example.org"}
    invited = client.post("/api/v1/users", json=new, headers={"Host": "other.example"}).json()
    deliver()
    (got,) = mailbox.received
    assert (invited["mailed"], got.to, got.link.startswith(f"{PUBLIC}/join/")) == (True, ["ada@example.org"], True)
    assert [stranger.get(got.link).headers["referrer-policy"] for _ in "12"] == ["strict-origin"] * 2
    assert stranger.post(got.link, data={"password": PASSWORD}).status_code == 303
    assert [stranger.get(link).status_code for link in (got.link, invited["link"])] == [404, 404]


def test_an_invitation_to_a_mistyped_address_ends_when_that_is_corrected(client, stranger, deliver, mailbox, accounts):
    user = client.post("/api/v1/users", json={"name": "Ben", "email": "bne@example.org"}).json()["user"]
    deliver()
    correction = {"kind": "reviewer", "active": True, "email": "ben@example.org"}
    client.put(f"/api/v1/users/{user['id']}", json=correction).raise_for_status()
    assert stranger.get(mailbox.received[0].link).status_code == 404
    mailbox.answers["RCPT", "ben@example.org"] = "550 No such user"
    client.post(f"/people/{user['id']}/link")
    deliver()
    assert "550 No such user" in client.get("/people").text


def test_a_reset_tells_nobody_who_has_an_account(stranger, deliver, mailbox, accounts, sessions):
    assert FORM in stranger.get("/sign-in").text
    emails = [f"{name}@example.org" for name in ("ADA", "off", "new", "nobody")]
    answers = [stranger.post(FORM, data={"email": email}, headers={"Host": "other.example"}) for email in emails]
    assert {(each.status_code, each.headers["location"], each.text) for each in answers} == {
        (303, f"{FORM}?asked=true", "")
    }
    deliver()
    (got,) = mailbox.received
    assert (got.to, got.link.startswith(PUBLIC)) == (["ada@example.org"], True)
    with sessions() as db:
        assert db.scalar(select(Credential.expires_at).filter_by(kind="link")) <= now() + timedelta(hours=1)
    assert [stranger.post(got.link, data={"password": "another long one"}).status_code for _ in "12"] == [303, 404]
    signing_in = {"email": "ada@example.org", "password": "another long one"}
    assert stranger.post("/sign-in", data=signing_in).status_code == 303


def test_resets_are_limited_for_an_account_and_for_a_place(stranger, deliver, mailbox, accounts):
    answers = [stranger.post(FORM, data={"email": "ada@example.org"}).status_code for _ in range(11)]
    deliver()
    assert (answers, len(mailbox.received)) == ([303] * 10 + [429], 3)
    assert stranger.post("/sign-in", data={"email": "ada@example.org", "password": PASSWORD}).status_code == 303


@pytest.mark.parametrize("without", ["smtp_url", "passwords"])
def test_no_reset_is_offered_without_mail_or_without_passwords(stranger, mailbox, accounts, config, without):
    setattr(config, without, None)
    assert FORM not in stranger.get("/sign-in").text
    assert [stranger.request(method, FORM).status_code for method in ("GET", "POST")] == [404, 404]
