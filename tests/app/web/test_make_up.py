"""The check page says what it found besides marks, and lets the office change it."""

from tests.app.web.test_revisions import EXAM, check
from tests.osce.sheets.test_make_up import SECOND, VARIED, WIDE, sitting
from tests.support import upload


def blueprint(client):
    return client.get(f"{EXAM}/reading").json()["blueprint"]


def test_the_page_names_only_what_was_found(client, post):
    post(WIDE, "/upload")
    assert "Also found" not in client.get("/exams/1/check").text
    check(client, upload(VARIED.assign(Flag=["<b>Rude</b>", *[""] * 59], Comments="Fine work")))
    page = client.get("/exams/1/check").text
    assert [words for words in ("S1 (A and B)", "1 flag<", "60 comments<") if words not in page] == []


def test_a_stage_and_a_domain_can_be_chosen(client, post):
    post(WIDE, "/upload")
    check(client, upload(SECOND.query("station == 'S9'"), "recall.csv"))
    assert 'name="stage-1"' in client.get("/exams/1/check").text
    check(client, stage_1="2", domain_0_1="Plan; Safety")
    found = blueprint(client)
    assert (found["second_stage"], [row["domain"] for row in found["domains"]]) == (["S9"], ["Plan", "Safety"])
    check(client, stage_1="", domain_0_1="")
    assert (blueprint(client)["second_stage"], blueprint(client)["domains"]) == ([], [])


def test_the_office_can_say_that_everyone_was_due_everywhere(client, post):
    post(sitting([1, 2, 3], [4, 5, 6]), "/upload")
    assert "due at S4, S5 and S6" in client.get("/exams/1/check").text
    check(client, due="all")
    assert blueprint(client)["forms"] == []
    check(client, due="found")
    assert len(blueprint(client)["forms"]) == 2
