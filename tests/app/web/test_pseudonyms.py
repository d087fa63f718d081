"""Pseudonyms hide people, and nothing else."""

import html
import json
from functools import partialmethod

import pytest

from app.exams import view
from osce.exam.privacy.mentions import WITHHELD
from osce.sheets.reading import Reading
from tests.app.web.forms import fields_of, send
from tests.support import NO_MODEL, totals

EXAM = "/api/v1/exams/1"


@pytest.fixture
def reader(post, work, person):
    """The candidates are numbered 1 to 36 and have a column of names. Two stations sound like their raters."""
    marks = totals(candidates=36).replace({"R00": "Dr Long", "R10": "Dr Li", "S1": "Long case", "S2": "Dr Li"})
    numbers = marks["candidate"].astype(int) + 1
    names = numbers.map(lambda n: "Zoë Müller" if n == 7 else f"Kim {chr(65 + n % 26)}{chr(97 + n // 26)}ley")
    marks.loc[marks["station"] != "S3", "score"] = (marks["score"] // 3 + marks.index * 7 % 13).clip(0, 20)
    post(marks.assign(candidate=numbers, name=names).drop(6), name="Finals, May 2026", settings=NO_MODEL)
    work("standard")
    return person("member", pseudonyms=True)


def texts(client):
    return {each["text"]: each for each in client.get(f"{EXAM}/texts").json()}


def remarks(client):
    return [remark["text"] for item in client.get(f"{EXAM}/agenda").json()["items"] for remark in item["remarks"]]


def test_what_was_typed_is_withheld_whole_until_its_author_shares_it(client, person, reader, work):
    plain, telling = "It is 37.5%, a fair mark for 12 of them", "Zoe Muller was ill"
    client.post(f"{EXAM}/comments", json={"text": plain})
    client.post(
        f"{EXAM}/changes", json={"add": [{"action": "prorate", "candidate": "7"}], "reason": telling, "revision": 1}
    )
    work("standard")
    pages = [reader.get(f"/exams/1{page}").text for page in ("", "/agenda", "/history", "/sign-off", "/what-if")]
    assert not any(words in page for page in pages for words in ("Muller", "37.5%, a fair"))
    assert (remarks(reader), "There is a remark here" in pages[1]) == ([WITHHELD], True)

    own = texts(client)
    assert (own[plain]["names"], own[telling]["names"]) == ([], ["Zoe", "Muller"])
    refused = client.put(f"{EXAM}/texts/{own[telling]['id']}", json={"shared": True})
    assert (refused.status_code, "“Muller”" in refused.text) == (422, True)
    assert person("officer").put(f"{EXAM}/texts/{own[plain]['id']}", json={"shared": True}).status_code == 404
    sharing = fields_of(client.get("/exams/1/sharing"), "/exams/1/sharing", text_id=str(own[plain]["id"]))
    client.post("/exams/1/sharing", data=sharing)
    assert remarks(reader) == [plain]

    for shared in (True, False):
        client.put(f"{EXAM}/texts/{own[telling]['id']}", json={"shared": shared, "names": ["Zoe", "Muller"]})
        assert [telling in reader.get(f"{EXAM}/{path}").text for path in ("result", "revisions")] == [shared] * 2


def test_readers_under_pseudonyms_hear_each_other_and_cannot_uncover_a_remark_by_guessing_it(client, person, reader):
    for author in (client, reader):
        author.post(f"{EXAM}/comments", json={"text": "Dr Long was late"})
    assert remarks(person("examiner", pseudonyms=True)) == [WITHHELD, "Dr Long was late"]


def test_only_a_station_that_names_someone_is_numbered_and_every_finding_takes_comments(client, reader):
    assert reader.get(f"{EXAM}/result").json()["stations"] == ["Station #1", "Long case", "S3"]
    own, real = (each.get(f"{EXAM}/agenda").json()["items"] for each in (reader, client))
    assert [item["key"] for item in own] == [item["key"] for item in real]
    assert all(any(station in item["title"] for item in own) for station in ("Station #1", "Long case"))
    for item in own:
        reader.post(f"{EXAM}/comments", json={"key": item["key"], "text": "Noted"}).raise_for_status()
    client.post(
        f"{EXAM}/changes", json={"add": [{"action": "drop_station", "station": "dr li"}], "reason": "x", "revision": 1}
    )
    assert "dr li" not in reader.get(EXAM).text.lower()


@pytest.mark.parametrize(
    ("name", "shown"), [("Finals, May 2026", "Finals, May 2026"), ("Resit for zoe MULLER", "Exam 1")]
)
def test_an_exams_name_is_withheld_if_it_names_someone(client, reader, name, shown):
    client.put(f"{EXAM}/name", json={"name": name})
    assert reader.get(EXAM).json()["name"] == shown
    assert f"is called “{shown}”" in html.unescape(client.get("/exams/1/people").text)


def test_a_name_that_has_left_the_files_is_still_pointed_out(client, reader, post):
    client.post(f"{EXAM}/comments", json={"text": "Dr Li gave candidate 12 about 3 points less"})
    post(totals(), f"{EXAM}/revisions")
    assert [each["names"] for each in texts(client).values()] == [["Li", "12"]]


def test_listing_the_exams_opens_no_marks(client, reader, monkeypatch):
    changes = {"changes": [{"action": "prorate", "candidate": "7", "reason": "Ill"}]}
    client.post(f"{EXAM}/revisions", data={"settings": json.dumps(changes)}).raise_for_status()
    view.forget()
    monkeypatch.setattr("app.store.exams.unpack", None)
    assert reader.get("/").status_code == 200
    assert reader.get("/api/v1/exams").json()[0]["settings"]["changes"][0]["candidate"].startswith("C-")


def test_a_new_role_keeps_the_pseudonyms_on(client, reader):
    def member():
        (found,) = client.get(f"{EXAM}/members").json()
        return found["role"], found["pseudonyms"]

    old_page = client.get("/exams/1/people")
    send(client, old_page, "/exams/1/people", role="examiner")
    assert member() == ("examiner", True)
    assert send(client, old_page, "/exams/1/people", pseudonyms="False").status_code == 409
    assert [client.put(f"{EXAM}/members/1", json={"role": role}).status_code for role in ("member", "officer")] == [
        204,
        422,
    ]
    assert member() == ("member", True)


def test_the_people_page_says_what_each_really_sees(client, person, reader):
    watcher = person("examiner")
    assert "Committee member · Pseudonyms" in watcher.get("/exams/1/people").text
    client.put("/api/v1/users/1", json={"kind": "administrator", "active": True})
    page = watcher.get("/exams/1/people").text
    assert ("· Pseudonyms" in page, "The member</th><td>Administrator · Names" in page) == (False, True)
    assert [each["pseudonyms"] for each in client.get(f"{EXAM}/members").json()] == [False, False]
    client.put("/api/v1/users/2", json={"kind": "reviewer", "active": False})
    assert ("The examiner" in client.get("/exams/1/people").text, len(client.get(f"{EXAM}/members").json())) == (
        False,
        1,
    )


def test_a_column_of_names_is_known_though_the_first_release_did_not_keep_it(client, post, work, person, monkeypatch):
    marks = totals().assign(name=lambda table: "Kim Lee" + table["candidate"].astype(int).map(lambda n: "y" * n))
    with monkeypatch.context() as first_release:
        as_then = partialmethod(Reading.model_dump_json, exclude={"other_names"})
        first_release.setattr(Reading, "model_dump_json", as_then)
        post(marks, name="Resit for Kim Leeyy", settings=NO_MODEL)
    work("standard")
    assert person("member", pseudonyms=True).get(EXAM).json()["name"] == "Exam 1"
