"""Single sign-on, against a real provider on loopback."""

import json
import logging
import socket
import subprocess
import sys
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import anyio
import pytest
from fastapi.testclient import TestClient
from joserfc import jwt
from joserfc.jwk import ECKey
from sqlalchemy import select, update
from typer.testing import CliRunner

from app.accounts import users
from app.accounts.sign_on import identities
from app.accounts.sign_on import provider as client_of_provider
from app.cli import cli
from app.config import Config
from app.stack import doctor
from app.store.tables import Identity, SignOnAttempt, now
from tests.app.web.forms import send
from tests.openid import DISCOVERY, KEYS, TOKEN, USERINFO, Provider, query, without_its_warnings
from tests.support import NO_MODEL, eventually, on_both_databases, totals

PASSWORD = "a long enough password"
slow = pytest.mark.slow
pytestmark = without_its_warnings


@pytest.fixture(scope="module")
def running():
    with Provider() as provider:
        provider.enrol("bo", email="Bo@Example.org", email_verified=True)
        provider.enrol("namesake", email="bo@example.org", email_verified=True)
        provider.enrol("entra", email="bo@example.org")
        yield provider, provider.register("http://testserver")


@pytest.fixture
def configure(stranger, config, running):
    def configure(**settings):
        stranger.app.state.config = Config(**config.model_dump() | running[1] | settings)
        return stranger.app.state.config

    return configure


@pytest.fixture
def provider(running, configure):
    configure()
    yield running[0]
    running[0].reset()


@pytest.fixture
def invitation(client):
    """Bo's, who is the first user."""
    return client.post("/api/v1/users", json={"name": "Bo", "email": "bo@example.org"}).json()["link"]


@pytest.fixture
def sign_on(stranger, provider, invitation):
    def sign_on(subject, start="/sign-on"):
        stranger.cookies.clear()
        return stranger.get(provider.answer(stranger.get(start).headers["location"], sub=subject))

    return sign_on


def is_in(browser):
    return browser.get("/account").status_code == 200


def subjects(client, user=1):
    return [each["subject"] for each in client.get(f"/api/v1/users/{user}/sign-ons").json()]


@on_both_databases
def test_a_verified_address_joins_once_and_then_the_subject_counts(stranger, provider, sign_on, client, invitation):
    provider.enrol("moves", email="BO@example.org", email_verified=True)
    assert sign_on("moves", "/sign-on?next=/exams/1%3Frevision%3D2").headers["location"] == "/exams/1?revision=2"
    assert (stranger.get("/people").status_code, stranger.get("/upload").status_code) == (403, 403)
    assert stranger.get(invitation).status_code == 404
    client.post("/api/v1/users", json={"name": "Cy", "email": "cy@example.org"})
    provider.enrol("moves", email="cy@example.org", email_verified=True)
    sign_on("moves")
    assert ">Bo</a>" in stranger.get("/account").text
    assert (subjects(client), subjects(client, 2)) == (["moves"], [])


def test_nobody_else_gets_the_account_or_a_new_one(stranger, provider, sign_on, client):
    client.post("/api/v1/users", json={"name": "Ross", "email": "ross@example.org"})
    for claims, says in [
        ({"email": "<b>eve@example.org", "email_verified": True}, "as &lt;b&gt;eve@example.org, but no account"),
        ({"email": "roß@example.org", "email_verified": True}, "no account here"),
        ({"email": "bo@example.org", "email_verified": "false"}, "link in your invitation"),
        ({"email": "bo@example.org"}, "link in your invitation"),
        ({"preferred_username": "bo@example.org", "email_verified": True}, "link in your invitation"),
    ]:
        provider.enrol("eve", **claims)
        answer = sign_on("eve")
        assert (answer.status_code, says in answer.text, is_in(stranger)) == (403, True, False), claims
    assert len(client.get("/api/v1/users").json()) == 2


@slow
def test_a_joined_account_is_not_taken_until_an_administrator_undoes_it(stranger, sign_on, client):
    sign_on("bo")
    first = TestClient(stranger.app, cookies=dict(stranger.cookies), follow_redirects=False)
    link = client.post("/api/v1/users/1/link").json()["link"]
    for start in ("/sign-on", f"{link}/sign-on"):
        assert "joined to a different sign-on" in sign_on("namesake", start).text
    page = client.get("/people/1")
    assert ("Bo@Example.org" in page.text, is_in(first)) == (True, True)
    send(client, page, "/people/1/undo-sign-on")
    assert not is_in(first)
    sign_on("namesake")
    assert send(client, page, "/people/1/undo-sign-on", once="stale").status_code == 409
    assert (is_in(stranger), subjects(client)) == (True, ["namesake"])
    actions = [event["action"] for event in client.get("/api/v1/history").json()]
    assert actions[:2] == ["joined sign-on", "undid sign-on"]


@slow
def test_the_same_subject_at_another_issuer_is_someone_else(stranger, provider, sign_on, configure, invitation, client):
    sign_on("entra", f"{invitation}/sign-on")
    assert "Not joined yet" not in client.get("/people").text
    configure(oidc_issuer=provider.issuer.replace("localhost", "127.0.0.1"))
    assert sign_on("entra").status_code == 403
    assert "Not joined yet" in client.get("/people").text


@slow
def test_an_account_that_is_switched_off_stays_shut(stranger, sign_on, client):
    client.post("/api/v1/users", json={"name": "Ada", "email": "ada@example.org", "kind": "administrator"})
    for active, joined in ((False, []), (True, ["bo"]), (False, ["bo"])):
        client.put("/api/v1/users/1", json={"kind": "reviewer", "active": active}).raise_for_status()
        assert ("switched off" in sign_on("bo").text, is_in(stranger), subjects(client)) == (not active, active, joined)


def test_an_invitation_joins_a_sign_on_with_no_verified_address(stranger, provider, sign_on, client, invitation):
    start = f"{invitation}/sign-on"
    assert query(stranger.get(start).headers["location"])["prompt"] == "login"
    assert invitation.endswith(stranger.get(start, headers={"Sec-Fetch-Site": "cross-site"}).headers["location"])
    for way in (start, "/sign-on"):
        sign_on("entra", way)
        assert is_in(stranger)
    assert (stranger.get(start).status_code, USERINFO in provider.asked) == (404, False)
    other = client.post("/api/v1/users", json={"name": "Cy", "email": "cy@example.org"}).json()["link"]
    assert "already opens another account" in sign_on("entra", f"{other}/sign-on").text
    assert (stranger.get(other).status_code, subjects(client, 2)) == (200, [])
    spare = client.post("/api/v1/users/1/link").json()["link"]
    sign_on("entra", f"{spare}/sign-on")
    assert stranger.get(spare).status_code == 404


@slow
def test_a_link_that_was_ended_while_they_were_away_joins_nothing(stranger, provider, client, invitation):
    away = stranger.get(f"{invitation}/sign-on").headers["location"]
    client.post("/api/v1/users/1/link")
    assert (stranger.get(provider.answer(away, sub="entra")).status_code, subjects(client)) == (403, [])


@slow
def test_two_tabs_back_and_a_replay(stranger, provider, invitation, sessions):
    tabs = [stranger.get("/sign-on", params={"next": page}).headers["location"] for page in ("/docs", "/account")]
    first, second = (provider.answer(tab, sub="bo") for tab in tabs)
    copied = TestClient(stranger.app, cookies=stranger.cookies, follow_redirects=False)
    assert TestClient(stranger.app).get(first).status_code == 400
    assert stranger.get(second).headers["location"] == "/account"
    session = stranger.cookies["osce_session"]
    assert stranger.get(first).headers["location"] == "/docs"
    assert stranger.get(first).headers["location"] == "/"
    assert dict(stranger.cookies) == {"osce_session": session}
    assert (copied.get(first).status_code, is_in(copied), provider.asked.count(TOKEN)) == (400, False, 2)

    late = provider.answer(copied.get("/sign-on").headers["location"], sub="bo")
    with sessions.begin() as db:
        db.execute(update(SignOnAttempt).values(created_at=now() - timedelta(minutes=31)))
    assert copied.get(late).status_code == 400


@slow
def test_a_code_from_another_attempt_is_no_use(stranger, provider, invitation):
    theirs = provider.answer(
        TestClient(stranger.app).get("/sign-on", follow_redirects=False).headers["location"], sub="bo"
    )
    state = query(stranger.get("/sign-on").headers["location"])["state"]
    answer = stranger.get("/sign-on/callback", params={"state": state, "code": query(theirs)["code"]})
    assert ("invalid_grant" in answer.text, is_in(stranger)) == (True, False)


@slow
@on_both_databases
def test_tabs_that_join_at_the_same_moment_both_get_in(sessions, invitation):
    person = identities.Person("https://id.example.org", "bo", "", "bo@example.org")

    def admit(_):
        with sessions() as db:
            user = identities.admit(db, person, SignOnAttempt())
            db.commit()
            return user.name

    with ThreadPoolExecutor(6) as tabs, sessions() as db:
        assert list(tabs.map(admit, range(6))) == ["Bo"] * 6
        assert len(db.scalars(select(Identity)).all()) == 1


@slow
def test_nobody_is_sent_on_to_another_site(sign_on):
    for elsewhere in ("//example.org", "https://example.org", "/%5Cexample.org", "/%09/example.org"):
        assert sign_on("bo", f"/sign-on?next={elsewhere}").headers["location"] == "/"


@slow
def test_behind_a_proxy_the_public_address_is_used(stranger, provider, configure, invitation):
    public = "https://osce.example.org"
    configure(public_url=f"{public}/", **provider.register(public))
    away = stranger.get("/sign-on")
    cookie, *flags = away.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(flags)
    back = provider.answer(away.headers["location"], sub="bo")
    assert stranger.get(back.removeprefix(public), headers={"Cookie": cookie}).headers["location"] == "/"


def claims_of(token):
    return json.loads(urlsafe_b64decode(token["id_token"].split(".")[1] + "=="))


def signing(provider, change, key=None):
    """The provider now has a new key, and alters each ID token before it signs it."""
    own = ECKey.generate_key(parameters={"kid": "new"})
    provider.edits = {
        DISCOVERY: lambda found: found | {"id_token_signing_alg_values_supported": ["ES256", "none"]},
        KEYS: lambda _: {"keys": [own.as_dict(private=False)]},
        TOKEN: lambda token: (
            token | {"id_token": jwt.encode({"alg": "ES256", "kid": "new"}, change(claims_of(token)), key or own)}
        ),
    }


@slow
def test_an_id_token_must_pass_every_check(stranger, provider, sign_on):
    def refused():
        return sign_on("bo").status_code == 503 and not is_in(stranger)

    for wrong in (
        {"iss": "https://id.example.org"},
        {"aud": "another client"},
        {"nonce": "another"},
        {"nonce": None, "nonce_supported": False},
        {"exp": int(time.time()) - 600},
        {"sub": ""},
    ):
        signing(provider, lambda claims, wrong=wrong: claims | wrong)
        assert refused(), wrong
    signing(provider, dict, key=ECKey.generate_key())
    assert refused()
    header = urlsafe_b64encode(b'{"alg":"none","kid":"new"}').decode().rstrip("=")
    provider.edits[TOKEN] = lambda token: token | {"id_token": f"{header}.{token['id_token'].split('.')[1]}."}
    assert refused()
    provider.edits[TOKEN] = lambda token: {name: value for name, value in token.items() if name != "id_token"}
    assert refused()
    signing(provider, dict)
    assert not refused()


@slow
def test_an_address_that_is_given_only_when_asked_for(stranger, provider, sign_on):
    signing(provider, lambda claims: {name: value for name, value in claims.items() if "email" not in name})
    provider.edits[USERINFO] = lambda claims: claims | {"sub": "someone else"}
    assert sign_on("bo").status_code == 503
    provider.edits[USERINFO] = lambda claims: claims | {"email_verified": "true"}
    sign_on("bo")
    assert is_in(stranger)


@slow
def test_a_provider_that_takes_the_secret_only_in_the_body(stranger, provider, sign_on, configure):
    configure(**provider.register("http://testserver", token_endpoint_auth_method="client_secret_post"))
    provider.edits[DISCOVERY] = lambda found: found | {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    sign_on("bo")
    assert is_in(stranger)


@slow
def test_refusals_and_failures_are_explained_and_no_secret_is_logged(stranger, provider, sign_on, configure, caplog):
    caplog.set_level(logging.DEBUG, "app")
    denied = stranger.get(provider.answer(stranger.get("/sign-on").headers["location"], action="deny"))
    assert (denied.status_code, "access_denied" in denied.text) == (403, True)
    assert "Ring" not in stranger.get("/sign-on/callback?error=Ring+us&error_description=Ring+us").text
    answers = [("Oops", 500), ("<html>", 200), ([], 200), ({}, 200), ({"error": "x y", "keys": 1}, 400)]
    for path in (DISCOVERY, TOKEN, KEYS):
        for answer in answers:
            provider.instead = {path: lambda answer=answer: answer}
            failed = stranger.get("/sign-on") if path == DISCOVERY else sign_on("bo")
            assert (failed.status_code, "sign-on is not working" in failed.text) == (503, True), (path, answer)
    provider.instead = {}
    assert sign_on("bo").status_code == 303
    secret = stranger.app.state.config.oidc_client_secret.get_secret_value()
    configure(oidc_client_secret="a wrong secret")
    assert "OSCE_OIDC_CLIENT_SECRET" in sign_on("bo").text
    logged = str([vars(record) for record in caplog.records if record.name != "werkzeug"])
    assert "Single sign-on failed." in logged
    assert [each for each in (*provider.secrets, secret, "a wrong secret", "bo@example") if each in logged] == []


@slow
@pytest.mark.parametrize("path", [DISCOVERY, TOKEN])
def test_a_provider_that_hangs_holds_up_no_other_page(stranger, provider, invitation, monkeypatch, path):
    def one_thread():
        anyio.to_thread.current_default_thread_limiter().total_tokens = 1

    back = provider.answer(stranger.get("/sign-on").headers["location"], sub="bo")
    stranger.portal.call(one_thread)
    provider.instead, provider.asked = {path: provider.hang}, []
    with ThreadPoolExecutor(1) as tab:
        waiting = tab.submit(stranger.get, back)
        eventually(lambda: path in provider.asked)
        assert stranger.post(invitation, data={"password": PASSWORD}).status_code == 303
        assert (is_in(stranger), waiting.done()) == (True, False)
        provider.released.set()
        assert waiting.result().status_code == 503
    provider.reset()
    provider.instead = {DISCOVERY: provider.hang}
    monkeypatch.setattr(client_of_provider, "PATIENCE_SECONDS", 0.1)
    assert "did not answer within 0.1 seconds" in stranger.get("/sign-on").text


def test_without_passwords_only_the_servers_own_links_let_anyone_in(stranger, provider, configure, sessions):
    configure(passwords=False)
    provider.instead = {DISCOVERY: lambda: ("", 503)}
    with sessions.begin() as db:
        setup = users.issue_setup_secret(db)
    onward = stranger.post(f"/setup/{setup}", data={"name": "Ada", "email": "ada@example.org"}).headers["location"]
    assert f'href="{onward}/sign-on"' in stranger.get(onward).text
    assert stranger.get("/people").status_code == 200
    with sessions.begin() as db:
        users.set_password(db, ada := users.user(db, 1), PASSWORD)
        link = f"/join/{users.new_link(db, 'Ada', ada)}"
    for path in ("/sign-in", link):
        assert 'type="password"' not in stranger.get(path).text
        assert stranger.post(path, data={"email": "ada@example.org", "password": PASSWORD}).status_code == 403
    assert not is_in(stranger)
    env = {"OSCE_DATA_DIR": str(stranger.app.state.config.data_dir)}
    recovery = CliRunner().invoke(cli, ["recover", "ada@example.org"], env=env).stdout.strip()
    path = recovery[recovery.index("/join") :]
    assert [stranger.post(path).status_code for _ in range(2)] == [303, 404]
    assert stranger.get("/people").status_code == 200


@slow
def test_a_form_sent_too_late_survives_the_sign_on(stranger, provider, invitation, client, post, work):
    post(totals(candidates=8), settings=NO_MODEL)
    work("standard")
    client.put("/api/v1/exams/1/members/1", json={"role": "member"})
    asked = stranger.post(path := "/exams/1/comments", data={"csrf": "old", "text": "Well run."})
    stranger.get(provider.answer(stranger.get("/sign-on").headers["location"], sub="bo"))
    offered = send(stranger, asked, path)
    assert ("Send it now" in offered.text, "Well run." in offered.text) == (True, True)


@slow
def test_the_doctor_names_each_fault(provider, configure, monkeypatch):
    def faults(**settings):
        return " ".join(check.text for check in doctor._sign_on(configure(**settings)) if check.state == "fault")

    assert faults() == ""
    said = " ".join(check.text for check in doctor.examine(configure(public_url="https://osce.example.org")))
    assert "https://osce.example.org/sign-on/callback" in said
    assert "OSCE_OIDC_CLIENT_SECRET" in faults(oidc_client_secret="wrong")
    assert "status 404" in faults(oidc_issuer=f"{provider.issuer}/realm")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "cannot be reached" in faults(oidc_issuer=f"http://127.0.0.1:{deaf.getsockname()[1]}")
    for wrong, says in (
        ({"issuer": "https://id.example.org"}, "another issuer"),
        ({"authorization_endpoint": "http://id.example.org"}, "without https"),
    ):
        provider.edits[DISCOVERY] = lambda found, wrong=wrong: found | wrong
        assert says in faults()
    provider.instead = {DISCOVERY: provider.hang}
    monkeypatch.setattr(client_of_provider, "PATIENCE_SECONDS", 0.1)
    assert "did not answer" in faults()


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"OSCE_OIDC_ISSUER": "http://id.example.org"}, "OSCE_OIDC_ISSUER: it must start with https"),
        ({"OSCE_OIDC_ISSUER": "http://localhost.example.org"}, "OSCE_OIDC_ISSUER"),
        ({"OSCE_OIDC_ISSUER": "http://127.0.0.1@example.org"}, "OSCE_OIDC_ISSUER"),
        ({"OSCE_OIDC_CLIENT_ID": ""}, "OSCE_OIDC_CLIENT_ID"),
        ({"OSCE_OIDC_ISSUER": "", "OSCE_PASSWORDS": "off"}, "OSCE_PASSWORDS"),
    ],
)
def test_unsafe_or_partial_settings_are_refused_by_name(tmp_path, wrong, named):
    env = {"OSCE_OIDC_ISSUER": "https://id.example.org", "OSCE_OIDC_CLIENT_ID": "a", "OSCE_OIDC_CLIENT_SECRET": "hush"}
    ran = CliRunner().invoke(cli, ["migrate"], env=env | wrong | {"OSCE_DATA_DIR": str(tmp_path)})
    assert (ran.exit_code, named in ran.output, "hush" in ran.output) == (1, True, False)


def test_when_it_is_off_there_is_no_sign_of_it(stranger, client, invitation):
    for page in (stranger.get("/sign-in"), stranger.get(invitation), client.get("/people"), client.get("/people/1")):
        assert "sign-on" not in page.text
    assert [stranger.get(path).status_code for path in ("/sign-on", "/sign-on/callback")] == [404, 404]


@slow
def test_its_libraries_are_not_loaded_at_the_start():
    script = "import sys, app.stack.serve; print({'authlib', 'joserfc', 'httpx2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
