"""Anchoring an exam to the earlier sittings of its series. Their fits are invented, so nothing is sampled."""

import json

import pytest
from sqlalchemy import select

from app.store.tables import StoredFit
from benchmarks.anchors import Year, sat
from benchmarks.exams import Exam
from osce.results import stored
from tests.app.web.forms import send
from tests.earlier import invented_fit

EXAM = "/api/v1/exams/1"
MARKS = sat(Year(), 1, Exam(candidates=8, stations=3, items=2, circuits=2))[0]


@pytest.fixture
def settle(work):
    def settle():
        work("standard")
        while work("series"):
            pass

    return settle


@pytest.fixture
def years(client, post, settle, sessions):
    """Exam 1 is this year's. Before it come 4, which did not converge, 3, and 2. Exam 5 is next year's."""
    sittings = {
        2026: (MARKS.assign(max=MARKS["max"] + MARKS.eval("station == 'S03' and item == 'Q2'")), None),
        2023: (MARKS[MARKS["station"] < "S03"], {}),
        2024: (MARKS.replace({"S01": "Old name"}), {"difficulty": 1}),
        2025: (MARKS, {"converged": False}),
        2027: (MARKS, {"difficulty": 2}),
    }
    for year, (marks, fields) in sittings.items():
        placing = {"exam": {"series": "Finals", "date": f"{year}-06-03"}}
        exam = post(marks, name=f"June {year}", settings=json.dumps(placing)).raise_for_status().json()["id"]
        with sessions.begin() as db:
            fit = db.scalar(select(StoredFit).filter_by(exam_id=exam))
            if fields is not None:
                fit.result, fit.job.state = stored.as_text(invented_fit(marks, **fields)), "done"
    settle()
    merge = {"of": "station", "action": "merge", "name": "Old name", "to": "S01"}
    client.post(f"{EXAM}/series/matches", json=merge).raise_for_status()
    settle()


def anchors(client):
    return client.get(EXAM).json()["settings"]["anchors"]


def test_an_officer_anchors_an_exam_to_what_they_can_open_and_it_stays_as_it_was_taken(client, years, person, settle):
    offers = client.get(f"{EXAM}/series/anchors").json()
    assert [(each["scale"], [s["station"] for s in each["stations"]]) for each in offers["scales"]] == [
        ("the 3 Jun 2024 sitting (not signed)", ["S01", "S02", "S03"]),
        ("the 3 Jun 2023 sitting (not signed)", ["S01", "S02"]),
    ]
    assert offers["passed_over"] == [
        "June 2025 has a rater model that did not converge.",
        "These items are not anchored, since their maximum has changed: Q2 at S03.",
    ]
    officer, reader = person("officer"), person("examiner", pseudonyms=True)
    officer.get("/exams/1/years")
    settle()
    asked = {"revision": 1, "reason": "For the external examiner", "scale_key": offers["scales"][1]["scale_key"]}
    assert "No earlier sitting that you can open" in officer.post(f"{EXAM}/anchors", json=asked).text
    assert client.post(f"{EXAM}/anchors", json=asked | {"reason": " "}).status_code == 422
    assert client.post(f"{EXAM}/anchors", json=asked | {"scale_key": 1}).status_code == 409

    assert client.post(f"{EXAM}/anchors", json=asked).json()["revision"] == 2
    assert client.post(f"{EXAM}/anchors/removal", json={"revision": 1, "reason": "Stale"}).status_code == 409
    client.delete("/api/v1/exams/2").raise_for_status()
    settle()
    assert anchors(client) == offers["scales"][1]
    assert "anchored to the scale of the 3 Jun 2023 sitting" in client.get("/exams/1/history").text
    assert anchors(reader) is None and "Jun 2023" not in reader.get(f"{EXAM}/result").text
    assert "anchors" not in client.get(f"{EXAM}/rule").text + client.get("/exams/1/rule.toml").text
    client.post(f"{EXAM}/anchors/removal", json={"revision": 2, "reason": "Not wanted"}).raise_for_status()
    assert anchors(client) is None
    settle()
    check_the_pages(client, settle)


def check_the_pages(client, settle):
    """This shares the other's five exams, which are slow to make."""
    page = client.get("/exams/1/years")
    assert "Give the reason" in send(client, page, "/exams/1/years", action="anchor", reason="").text
    send(client, page, "/exams/1/years", action="anchor", reason="To compare")
    taken = anchors(client)
    assert taken["stations"][0]["items"][0]["difficulty"] == 1

    assert (
        "cannot take anchors" in send(client, client.get("/exams/1/settings"), "/exams/1/settings", model="mfrm").text
    )
    send(client, client.get("/exams/1/settings"), "/exams/1/settings", seed="7")
    assert (client.get(EXAM).json()["revision"], anchors(client)) == (5, taken)

    # They can still be taken off once the exam has left its series.
    client.put(f"{EXAM}/series", json={"series": None}).raise_for_status()
    settle()
    page = client.get("/exams/1/years")
    send(client, page, "/exams/1/years", action="take_off", reason="Not wanted")
    assert anchors(client) is None
