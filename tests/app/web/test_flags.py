"""Raters' flags: on the agenda, in the way of a sign-off, and under pseudonyms."""

import re

import pytest

from tests.app.web.finals import EXAM, FLAGS, create, files, marks, words
from tests.app.web.forms import fields_of, send

AGENDA, SHARING = "/exams/1/agenda", "/exams/1/sharing"


@pytest.fixture(autouse=True)
def exam(client, work):
    create(client)
    work("standard")


def waiting(client):
    return {
        item["key"]: item["title"] for item in client.get(f"{EXAM}/agenda").json()["items"] if item["needs_outcome"]
    }


def test_each_flag_needs_an_outcome_and_keeps_it_in_later_revisions(client, person, work, sign):
    reader, page = person("member", pseudonyms=True), client.get(AGENDA)
    flags = page.text.partition('<section id="flags">')[2].partition('<section id="findings">')[0]
    assert re.findall(r'candidates/(\d+)">([^<]+)', flags) == [("4", "Orla Quill (0003)")] * 2 + [
        ("7", "Ysolde Vexah (0006)")
    ]
    assert re.findall(r"what-if\?candidate=(\d+)", flags) == ["4", "4", "7"]
    assert [words(page).count(text) for text in ("3 of 3 flags need an outcome", *FLAGS.values())] == [1] * 4
    assert (sign().status_code, "/agenda#flags" in client.get("/exams/1/sign-off").text) == (409, True)

    (key,) = (key for key, title in waiting(client).items() if "0006" in title)
    client.post(f"{EXAM}/comments", json={"key": key, "text": "Serious?"})
    assert waiting(client).keys() == waiting(reader).keys() and key in waiting(client)
    form = fields_of(reader.get(AGENDA), "/exams/1/outcomes", key=key)
    assert "2 of 3 flags need" in words(reader.post("/exams/1/outcomes", data=form | {"text": "No further action"}))
    ruling = {"action": "fail", "candidate": "0003"}
    client.post(f"{EXAM}/changes", json={"add": [ruling], "reason": "Unsafe", "revision": 1})
    work("standard")
    assert words(client.get(AGENDA)).count("Settled by the ruling") == 2
    assert (waiting(client), waiting(reader), sign().status_code) == ({}, {}, 201)


def test_an_outcome_does_not_settle_words_that_came_later(client, work):
    for key in waiting(client):
        client.post(f"{EXAM}/outcomes", json={"key": key, "text": "No further action"})
    worse = marks().replace({FLAGS[70]: "Injured the patient"})[::-1]
    client.post(f"{EXAM}/revisions", files=files(worse)).raise_for_status()
    work("standard")
    assert list(waiting(client).values()) == ["A flag: 0006 at S3"]


def test_a_rare_flag_comes_before_the_common_ones(client, work):
    table = marks().assign(flag=[*["Yellow card"] * 9, "Red flag", *[""] * 118])
    client.post(f"{EXAM}/revisions", files=files(table)).raise_for_status()
    work("standard")
    page = client.get(AGENDA)
    assert re.findall(r"what-if\?candidate=(\d+)", page.text)[:2] == ["10", "1"]
    assert "“Red flag” 1 time, “Yellow card” 9 times." in words(page)


def test_no_words_or_names_get_out_until_an_officer_shares_them(client, person):
    reader, officer, member = person("member", pseudonyms=True), person("officer"), person("member")

    def seen():
        paths = [AGENDA, "/exams/1/sign-off", "/exams/1/what-if?candidate=1", f"{EXAM}/agenda", f"{EXAM}/result"]
        text = " ".join(reader.get(path).raise_for_status().text for path in paths)
        return [secret for secret in ("wash hands", "needle", "rude", "Quill", "Orla", "Ysolde") if secret in text]

    assert (seen(), words(reader.get(AGENDA)).count("Ask the exam office to share them")) == ([], 3)
    assert "cannot see the words of 3 flags" in words(officer.get(AGENDA))
    ids = {each["text"]: each["id"] for each in officer.get(f"{EXAM}/texts").json()}
    assert member.put(f"{EXAM}/texts/{ids[FLAGS[3]]}", json={"shared": True}).status_code == 404
    assert officer.post(SHARING, data={"text_id": list(ids.values()), "shared": "True"}).status_code == 422
    assert seen() == []

    page = officer.get(SHARING)
    together = re.findall(r'type="hidden" name="text_id" value="(\d+)"', page.text)
    officer.post(SHARING, data={"text_id": together, "shared": "True", "flags": "True"}).raise_for_status()
    assert seen() == ["wash hands", "needle"]
    send(officer, officer.get(SHARING), SHARING, text_id=ids[FLAGS[35]]).raise_for_status()
    client.put(f"{EXAM}/texts/{ids[FLAGS[3]]}", json={"shared": False}).raise_for_status()
    assert seen() == ["needle", "rude", "Quill"]
