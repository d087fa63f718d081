import re
from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import select, update

from app.store import accounts
from app.store.tables import Credential, now
from tests.support import totals

ADMIN = {"name": "Ada", "email": "ada@example.org", "password": "a long enough password"}


@pytest.fixture
def link(sessions):
    with sessions.begin() as db:
        return f"/setup/{accounts.issue_setup_secret(db)}"


def test_only_sign_in_static_files_and_health_answer_a_stranger(stranger, post):
    post(totals())
    routes = [
        (method, route.path) for route in iter_route_contexts(stranger.app.routes) for method in route.methods or ()
    ]
    answered = set()
    for method, path in routes:
        response = stranger.request(method, re.sub(r"{\w+}", "1", path))
        turned_away = response.status_code == 303 and response.headers["location"].startswith("/sign-in")
        if not turned_away and "www-authenticate" not in response.headers:
            answered.add(path)
    assert len(routes) > 25
    assert answered == {"/healthz", "/sign-in", "/setup/{secret}", "/static/plotly.min.js"}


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
        assert accounts.issue_setup_secret(db) is None


def test_signing_out_and_in(stranger, link):
    stranger.post(link, data=ADMIN)
    cookies = dict(stranger.cookies)
    stranger.post("/sign-out")
    stranger.cookies.update(cookies)
    assert stranger.get("/").status_code == 303
    stranger.cookies.clear()
    assert stranger.post("/sign-in", data=ADMIN | {"password": "wrong"}).status_code == 401
    signed_in = stranger.post("/sign-in", data=ADMIN | {"email": " ADA@example.org", "next": "//example.org"})
    assert signed_in.headers["location"] == "/"
    assert stranger.get("/").status_code == 200


def test_a_sign_in_expires(stranger, link, sessions):
    stranger.post(link, data=ADMIN)
    with sessions.begin() as db:
        db.execute(update(Credential).values(expires_at=now() - timedelta(seconds=1)))
    assert stranger.get("/").status_code == 303


def test_no_secret_is_stored(sessions):
    with sessions.begin() as db:
        token = accounts.issue(db, "token", "records")
        assert token not in str(db.execute(select(Credential.__table__)).one())


@pytest.mark.parametrize("header", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://example.org"}])
def test_a_form_from_another_site_changes_nothing(client, header):
    assert client.post("/example", headers=header).status_code == 403
    assert client.get("/api/v1/exams").json() == []
