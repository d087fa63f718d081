import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select, update
from typer.testing import CliRunner

from app.accounts import credentials, users
from app.cli import cli
from app.store.tables import Credential, Guess, now
from tests.app.web.forms import fields_of, send
from tests.support import NO_MODEL, on_both_databases, totals

ADMIN = {"name": "Ada", "email": "ada@example.org", "password": "a long enough password"}


@pytest.fixture
def link(sessions):
    with sessions.begin() as db:
        return f"/setup/{users.issue_setup_secret(db)}"


def form(browser, **fields):
    return fields | {"csrf": re.search(r'name="csrf" value="(\w+)"', browser.get("/account").text)[1]}


def test_a_wrong_token_is_refused(stranger, client):
    assert client.get("/api/v1/exams").status_code == 200
    assert stranger.get("/api/v1/exams", headers={"Authorization": "Bearer osce_wrong"}).status_code == 401
    assert stranger.get("/api/v1/exams", headers={"Authorization": "Bearer "}).status_code == 401


def test_the_link_creates_one_administrator_once(stranger, link, sessions):
    assert stranger.post("/setup/guess", data=ADMIN).status_code == 404
    assert stranger.post(link, data=ADMIN | {"password": "short"}).status_code == 422
    assert stranger.post(link, data=ADMIN).status_code == 303
    assert "Ada" in stranger.get("/").text
    assert stranger.post(link, data=ADMIN | {"email": "eve@example.org"}).status_code == 404
    with sessions.begin() as db:
        assert users.issue_setup_secret(db) is None


def test_signing_out_and_in(stranger, link):
    stranger.post(link, data=ADMIN)
    cookies = dict(stranger.cookies)
    stranger.post("/sign-out", data=form(stranger))
    stranger.cookies.update(cookies)
    assert stranger.get("/").status_code == 303
    stranger.cookies.clear()
    assert stranger.post("/sign-in", data=ADMIN | {"password": "wrong"}).status_code == 401
    signed_in = stranger.post("/sign-in", data=ADMIN | {"email": " ADA@example.org", "next": "//example.org"})
    assert signed_in.headers["location"] == "/"
    assert stranger.get("/").status_code == 200


def test_sign_ins_and_tokens_expire(stranger, client, link, sessions):
    stranger.post(link, data=ADMIN)
    with sessions.begin() as db:
        db.execute(update(Credential).values(expires_at=now() - timedelta(seconds=1)))
    assert (stranger.get("/").status_code, client.get("/api/v1/exams").status_code) == (303, 401)


def test_no_secret_is_stored(sessions):
    with sessions.begin() as db:
        token = credentials.issue(db, "token", "records")
        assert token not in str(db.execute(select(Credential.__table__)).one())


@pytest.mark.parametrize("header", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://example.org"}])
def test_a_form_from_another_site_changes_nothing(client, header):
    assert client.post("/example", headers=header).status_code == 403
    assert client.get("/api/v1/exams").json() == []


def test_a_cookie_alone_changes_nothing(stranger, link):
    stranger.post(link, data=ADMIN)
    for data in ({}, {"csrf": "guessed"}):
        assert stranger.post("/example", data=data).status_code == 403
    assert stranger.post("/api/v1/tokens", json={"name": "theirs"}).status_code == 401
    assert stranger.post("/example", data=form(stranger)).status_code == 303


@on_both_databases
def test_guessing_is_slowed_without_locking_the_owner_out(stranger, link, sessions):
    stranger.post(link, data=ADMIN)
    tries = [stranger.post("/sign-in", data=ADMIN | {"password": f"guess {n}"}).status_code for n in range(6)]
    assert [*tries, stranger.post("/sign-in", data=ADMIN).status_code] == [401] * 5 + [429] * 2
    elsewhere = TestClient(stranger.app, client=("192.0.2.1", 1), follow_redirects=False)
    assert elsewhere.post("/sign-in", data=ADMIN).status_code == 303
    with sessions.begin() as db:
        db.execute(update(Guess).values(created_at=now() - users.GUESS_WINDOW))
    assert stranger.post("/sign-in", data=ADMIN).status_code == 303


@on_both_databases
def test_an_invitation_works_once_and_switching_off_ends_everything(client, stranger, link):
    TestClient(stranger.app).post(link, data=ADMIN)
    invited = client.post("/api/v1/users", json={"name": "Bo", "email": "bo@example.org"}).json()
    bo = {"email": "bo@example.org", "password": "another long password"}
    assert stranger.post("/sign-in", data=bo | {"password": ""}).status_code == 401
    assert [stranger.post(invited["link"], data=data).status_code for data in ({"password": "short"}, bo, bo)] == [
        422,
        303,
        404,
    ]
    token = re.search(r"osce_[\w-]+", stranger.post("/account/tokens", data=form(stranger, name="Mine", days=7)).text)[
        0
    ]
    program = TestClient(stranger.app, headers={"Authorization": f"Bearer {token}"})
    assert [each["name"] for each in program.get("/api/v1/tokens").json()] == ["Mine"]

    client.put(f"/api/v1/users/{invited['user']['id']}", json={"kind": "reviewer", "active": False})
    answers = (stranger.get("/"), program.get("/api/v1/exams"), stranger.post("/sign-in", data=bo))
    assert [answer.status_code for answer in answers] == [303, 401, 401]
    assert client.put("/api/v1/users/1", json={"kind": "reviewer", "active": True}).status_code == 409


def test_a_token_is_revoked_by_its_owner_or_an_administrator(client, person):
    first, second = person(), person()
    (token,) = first.get("/api/v1/tokens").json()
    assert [each.delete(f"/api/v1/tokens/{token['id']}").status_code for each in (second, client)] == [404, 204]
    assert first.get("/api/v1/tokens").status_code == 401


def test_a_new_password_signs_out_everyone_else(stranger, link):
    stranger.post(link, data=ADMIN)
    thief = TestClient(stranger.app, cookies=dict(stranger.cookies), follow_redirects=False)
    new = {"password": "a wholly new password"}
    assert stranger.post("/account/password", data=form(stranger, old="wrong", **new)).status_code == 422
    stranger.post("/account/password", data=form(stranger, old=ADMIN["password"], **new))
    assert (stranger.get("/").status_code, thief.get("/").status_code) == (200, 303)


def test_a_lost_administrator_is_recovered_from_the_command_line(stranger, config, link):
    stranger.post(link, data=ADMIN)
    stranger.cookies.clear()
    ran = CliRunner().invoke(cli, ["recover", ADMIN["email"]], env={"OSCE_DATA_DIR": str(config.data_dir)})
    stranger.post(ran.stdout.strip().removeprefix("http://127.0.0.1:8000"), data={"password": "found again at last"})
    assert "Issued link" in stranger.get("/people").text


@pytest.fixture
def ada(stranger, link):
    stranger.post(link, data=ADMIN)
    return stranger


def secret_in(page):
    return re.search(r"osce_[\w-]+", page.text)[0]


@pytest.mark.parametrize("how", ["a new link", "a new password", "signing out everywhere"])
def test_api_tokens_do_not_outlive(ada, client, how):
    token = secret_in(send(ada, ada.get("/account"), "/account/tokens", name="Mine"))
    program, new = TestClient(ada.app, headers={"Authorization": f"Bearer {token}"}), {"password": "a wholly new one"}
    assert program.get("/api/v1/exams").status_code == 200
    if how == "a new link":
        TestClient(ada.app).post(client.post("/api/v1/users/1/link").json()["link"], data=new)
    else:
        path = "/account/password" if how == "a new password" else "/account/sign-out"
        ada.post(path, data=form(ada, old=ADMIN["password"], **new))
    assert program.get("/api/v1/exams").status_code == 401


def test_reloading_a_new_link_shows_the_same_one_and_does_not_bring_a_spent_one_back(ada):
    invitation = fields_of(ada.get("/people"), "/people") | {"name": "Bo", "email": "bo@example.org"}
    first = [secret_in(ada.post("/people", data=invitation)) for _ in range(2)]
    renewal = fields_of(ada.get("/people"), "/people/2/link")
    second = [secret_in(ada.post("/people/2/link", data=renewal)) for _ in range(2)]
    assert first[0] == first[1] != second[0] == second[1]
    bo = TestClient(ada.app, follow_redirects=False)
    choice = fields_of(bo.get(f"/join/{second[0]}"), "") | {"password": "another long password"}
    assert [bo.post(f"/join/{second[0]}", data=choice).status_code for _ in range(2)] == [303, 303]
    assert "osce_" not in ada.post("/people/2/link", data=renewal, follow_redirects=True).text
    assert bo.get(f"/join/{second[0]}").status_code == 404


def test_a_reset_lifts_the_lock_out(ada, client):
    tries = [ada.post("/sign-in", data=ADMIN | {"password": "guess"}).status_code for _ in range(6)]
    new = {"password": "a wholly new password"}
    ada.post(client.post("/api/v1/users/1/link").json()["link"], data=new)
    assert (tries[-1], ada.post("/sign-in", data=ADMIN | new).status_code) == (429, 303)


@pytest.mark.parametrize("address", ["/exams/1/sign-off?revision=2", "/exams/1/documents/board-pack.pdf?revision=1"])
def test_signing_in_leads_to_the_very_address_that_was_asked_for(ada, address):
    ada.cookies.clear()
    page = ada.get(address, follow_redirects=True)
    assert send(ada, page, "/sign-in", **ADMIN).headers["location"] == address


def test_a_comment_typed_as_the_sign_in_runs_out_is_not_lost(ada, client, post, work):
    post(totals(), settings=NO_MODEL)
    work("standard")
    words, agenda = 'Two "long"\nlines & <more>', ada.get("/exams/1/agenda")
    ada.cookies.clear()
    asked = send(ada, agenda, "/exams/1/comments", text=words)
    asked_again = send(ada, asked, "/sign-in", **ADMIN | {"password": "a slip"})
    offered = send(ada, asked_again, "/sign-in", **ADMIN)
    assert "&lt;more&gt;" in offered.text
    send(ada, offered, "/exams/1/comments")
    # A second tab still has the form from before that sign-in.
    send(ada, send(ada, agenda, "/exams/1/comments", text="From another tab"), "/exams/1/comments")
    items = client.get("/api/v1/exams/1/agenda").json()["items"]
    assert [remark["text"] for item in items for remark in item["remarks"]] == [words, "From another tab"]


def test_names_and_addresses_can_be_corrected_and_a_signature_keeps_its_own(ada, client, person, post, work, sign):
    post(totals(), name="Fianls", settings=NO_MODEL)
    work("standard")
    sign(person("member"))
    send(ada, ada.get("/exams/1/settings"), "/exams/1/name", name=" Finals ")
    taken = send(ada, ada.get("/people/2"), "/people/2/details", email=ADMIN["email"])
    assert "already has that" in taken.text
    send(ada, taken, "/people/2/details", name="Prof Bo", email="Bo@example.org")
    exam, (record,) = client.get("/api/v1/exams/1").json(), client.get("/api/v1/exams/1/sign-offs").json()
    assert (exam["name"], exam["revision"], record["exam"], record["signed_by"]) == (
        "Finals",
        1,
        "Fianls",
        "The member",
    )
    assert [(u["name"], u["email"]) for u in client.get("/api/v1/users").json()][1] == ("Prof Bo", "bo@example.org")
    assert client.put("/api/v1/exams/1/name", json={"name": " "}).status_code == 422
