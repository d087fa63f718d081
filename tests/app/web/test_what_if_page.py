"""A what-if's own address, and the stack of changes that it shows."""

import csv
import json
import re
from datetime import timedelta

import pytest
from sqlalchemy import select

from app.store.tables import WhatIf
from tests.app.web.finals import EXAM, create, files, marks, settings_of, words
from tests.app.web.forms import fields_of, send

WHAT_IF = "/exams/1/what-if"


@pytest.fixture
def exam(client, work):
    """One station is named after a candidate, so it is masked too."""
    create(client, marks().replace({"S3": "Quill"}), rule={"minimum_stations": 3})
    work("standard", alone=True)


def stacked(client, *forms, page=None):
    page = page or client.get(WHAT_IF)
    for typed in forms:
        page = send(client, page, WHAT_IF, **typed).raise_for_status()
    return page


def proposal_of(page):
    return json.loads(fields_of(page, WHAT_IF, action="rule")["proposal"])


def remove(client, page, layer, **typed):
    return client.post(WHAT_IF, data=fields_of(page, WHAT_IF, action="remove", layer=layer) | typed)


def test_the_address_names_nobody_and_each_reader_sees_the_names_that_they_may(client, exam, person, work):
    ruling = {"action": "ruling", "candidate": "0031", "treatment": "void", "reason": "Ysolde was ill"}
    rater = {"action": "drop_rater", "rater": "R01"}
    page = stacked(client, ruling, rater, {"action": "rule", "station_weights:Quill": "2"})
    assert re.fullmatch(r"/exams/1/what-if\?tried=[0-9a-f]{24}", page.url.raw_path.decode())
    assert words(client.get(page.url)) == words(page)
    links = dict(re.findall(r'<a href="(/exams/1/\w+/\d+)">(?:See )?(R01|0031)</a>', page.text))
    assert {name: name in words(client.get(link)) for link, name in links.items()} == {"R01": True, "0031": True}

    reader = person("member", pseudonyms=True)
    alias = {name: alias for alias, _, name in csv.reader(client.get(f"{EXAM}/pseudonyms.csv").text.splitlines())}
    seen = reader.get(page.url).raise_for_status()
    assert re.findall(r"Ysolde|Quill|R01|\b0031\b", seen.text) == []
    headlines = [re.search(r'<dl class="headlines">.*?</dl>', each.text, re.DOTALL)[0] for each in (page, seen)]
    assert (alias["0031"] in seen.text, headlines[0]) == (True, headlines[1])
    assert person().get(page.url).status_code == 404

    theirs = stacked(reader, {"action": "ruling", "candidate": alias["0030"], "treatment": "fail"}, page=seen)
    send(client, client.get(theirs.url), "/exams/1/changes", reason="Agreed").raise_for_status()
    changes = [(each.get("candidate") or each["rater"], each["reason"]) for each in settings_of(client)["changes"]]
    assert changes == [("0031", "Agreed"), ("R01", "Agreed"), ("0030", "Agreed")]
    assert settings_of(client)["standard"]["station_weights"] == {"Quill": 2}


def test_a_rule_with_bands_that_was_tried_under_pseudonyms_opens_with_names(client, person, work):
    bands = {"Pass": 0, "Quill prize": 80}
    create(client, marks().replace({"S3": "Quill"}), reporting={"bands": bands})
    work("standard", alone=True)
    theirs = stacked(person("member", pseudonyms=True), {"action": "rule", "sem_added": "1"})
    assert "Quill" not in theirs.text
    assert proposal_of(client.get(theirs.url).raise_for_status())["reporting"]["bands"] == bands


def test_one_change_is_taken_out_and_a_minimum_is_never_carried_to_another_number_of_stations(client, exam):
    drops = [{"action": "drop_station", "station": s, "new_minimum": n} for s, n in (("S2", "2"), ("S4", "1"))]
    page = stacked(client, drops[0], {"action": "set_cut", "station": "Quill", "cut": "60"}, drops[1])
    assert "must choose how many" in words(remove(client, page, "add-0"))
    page = remove(client, page, "add-0", new_minimum="2")
    left = proposal_of(page)
    assert ([each["station"] for each in left["add"]], left["minimum_stations"]) == (["Quill", "S4"], 2)
    page = remove(client, page, "add-1")
    assert proposal_of(page)["minimum_stations"] is None
    page = remove(client, stacked(client, {"action": "rule", "sem_added": "1"}, page=page), "add-0")
    assert "1 SEM is added to the standard." in words(page)
    assert remove(client, page, "rule").url.raw_path.decode() == WHAT_IF


def test_an_address_outlives_its_revision_but_not_its_days_or_its_exam(client, exam, work, sessions):
    page = stacked(client, {"action": "set_cut", "station": "S2", "cut": "60"})
    send(client, client.get("/exams/1/settings"), "/exams/1/settings", sem_added="1")
    work("standard", alone=True)
    old = client.get(page.url)
    assert ("This was tried on revision 1" in old.text, "Adopt as" in old.text) == (True, False)
    again = send(client, old, WHAT_IF, action="again")
    assert fields_of(again, "/exams/1/changes")["revision"] == "2"
    client.post("/api/v1/exams", files=files())
    assert client.get(f"/exams/2/what-if?{page.url.query.decode()}").status_code == 404
    with sessions.begin() as db:
        db.scalars(select(WhatIf).order_by(WhatIf.id)).first().created_at -= timedelta(days=91)
    assert [client.get(each.url).status_code for each in (page, again)] == [404, 200]
    client.delete(EXAM).raise_for_status()
    with sessions() as db:
        assert db.scalars(select(WhatIf)).all() == []


def test_a_proposal_that_leaves_no_pass_mark_says_why(client, work):
    table = marks(stations=2)
    table.loc[table["station"] == "S2", "global"] = 3
    by_hand = {"action": "set_cut", "station": "S2", "cut": 50, "reason": "By hand"}
    create(client, table, changes=[by_hand])
    work("standard", alone=True)
    why = "S2 has no cut, so the exam has no standard: everyone there was given the same global grade."
    assert f"There would be no pass mark. {why}" in words(stacked(client, {"action": "undo"}))
    assert client.post(f"{EXAM}/what-if", json={"undo": [0]}).json()["why_no_pass_mark"][0].startswith(why)


def test_the_headline_says_what_a_ruling_turns_a_decision_into(client, exam):
    page = stacked(client, {"action": "ruling", "candidate": "0031", "treatment": "deferred", "reason": "Ill"})
    assert re.search(r"1 decision would change: 1 from (pass|fail) to deferred\.", words(page))
