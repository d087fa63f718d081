"""The pass rule's form: setting a rule up, seeing it in words, and using it for the next sitting."""

import json
import re
import tomllib

import pytest

from tests.app.web.finals import EXAM, create, files, marks, settings_of, words
from tests.app.web.forms import fields_of, send
from tests.support import NO_MODEL, totals

SETTINGS = "/exams/1/settings"
TYPED = {
    "sem_added": "0.5",
    "minimum_stations": "derived",
    "critical_stations:S2": "True",
    "critical_domains:Safety": "True",
    "station_weights:S1": "2",
    "domain_weights:Communication": "1.5",
    "angoff_cuts:S1%20%28B%29": "41.5",
    "recall_sems": "2",
    "minimum_over_both_stages": "3",
    "blank_items": "prorate",
    "pass_mark_as": "50",
    "reported_places": "1",
    "cap_resits": "True",
    "hold_fails_below": "True",
    **{"band-0-name": "Merit", "band-0-from": "65", "band-2-name": "Distinction", "band-2-from": "75"},
}
RULE = {
    "standard": {
        "station_weights": {"S1": 2},
        "domain_weights": {"Communication": 1.5},
        "angoff_cuts": {"S1 (B)": 41.5},
        "blank_items": "prorate",
    },
    "rule": {
        "sem_added": 0.5,
        "minimum_stations": "derived",
        "critical_stations": ["S2"],
        "critical_domains": ["Safety"],
        "recall_sems": 2,
        "minimum_over_both_stages": 3,
    },
    "reporting": {
        "pass_mark_as": 50,
        "bands": {"Merit": 65, "Distinction": 75},
        "cap_resits": True,
        "hold_fails_below": True,
        "decimal_places": 1,
    },
}


def save(client, **typed):
    return send(client, client.get(SETTINGS), SETTINGS, **typed)


def open_clauses(page):
    return re.findall(r'<details class="clause" open(?:="")?><summary>(.*?)<', page.text)


def test_every_clause_has_a_control_is_said_back_and_can_be_taken_out_again(client, work):
    create(client)
    page = client.get(SETTINGS)
    assert (set(TYPED) - set(fields_of(page, SETTINGS)), open_clauses(page)) == (set(), [])
    save(client, **TYPED)
    work("standard")
    assert client.get(f"{EXAM}/rule").json() == tomllib.loads(client.get("/exams/1/rule.toml").text) == RULE
    page = client.get(SETTINGS)
    assert client.get(f"{EXAM}/result").json()["rule"] in words(page)
    assert ("cut at S1 (B) to 41.5%" in page.text, len(open_clauses(page))) == (True, 6)
    save(client, **dict.fromkeys([*TYPED, "band-1-name", "band-1-from"], ""))
    assert client.get(f"{EXAM}/rule").json() == {}


def test_the_same_form_under_what_if_previews_what_adopting_it_gives(client, work):
    create(client)
    work("standard")
    previewed = send(client, client.get("/exams/1/what-if"), "/exams/1/what-if", action="rule", **TYPED)
    assert client.get(f"{EXAM}/rule").json() == {}
    proposal = json.loads(fields_of(previewed, "/exams/1/changes")["proposal"])
    expected = client.post(f"{EXAM}/what-if", json=proposal).json()
    send(client, previewed, "/exams/1/changes", reason="Our regulations")
    work("standard")
    assert client.get(f"{EXAM}/rule").json() == RULE
    assert client.get(f"{EXAM}/difference?before=1&after=2").json()["flips"] == expected["flips"] != []


def test_a_plain_exam_is_offered_nothing_about_domains_or_variants(client, post, work):
    post(totals(), settings=NO_MODEL)
    work("standard")
    for page in map(client.get, (SETTINGS, "/exams/1/what-if", "/upload")):
        assert (re.findall("(?i)domain|variant|derive the", words(page)), open_clauses(page)) == ([], [])


def test_saving_a_form_unchanged_changes_nothing_however_the_rule_was_written(client, work):
    odd = 'Say "no": 50% é+'
    rule = {"critical_stations": ["s3.", "S1 (B)", odd]}
    standard = {"station_weights": {"s3": 1 / 3, "S1 (A)": 1e-5}, "angoff_cuts": {"S1": 0, odd: 100 / 3}}
    create(client, marks().replace({"S2": odd}), rule=rule, standard=standard, linking={"allocated_at_random": True})
    before = client.get(EXAM).json()
    page = client.get(SETTINGS)
    assert (before["problems"], "Not in these files" in page.text) == ([], False)
    client.post(SETTINGS, data=fields_of(page, SETTINGS), files={"files": ("", b"")}).raise_for_status()
    assert client.get(EXAM).json() == before
    client.post(SETTINGS, data={"revision": 1, "sem_added": "-1"})
    assert settings_of(client) == before["settings"] | {"rule": before["settings"]["rule"] | {"sem_added": -1}}


BANDS = {"band-0-name": "Merit", "band-0-from": "70", "band-1-name": "Distinction", "band-1-from": "80"}


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (BANDS | {"band-1-from": "60"}, "bands out of order: Distinction starts at 60, which is not above Merit at 70"),
        (BANDS | {"band-1-name": "merit"}, "Two bands are called merit"),
        (BANDS | {"band-1-from": ""}, "The lowest mark for Distinction must be a number."),
        (BANDS | {"band-1-name": ""}, "The name of a band is blank"),
        ({"station_weights:S2": "0"}, "The weight of S2 must be above 0"),
        ({"pass_mark_as": "100"}, "“Report the pass mark as” must be below 100"),
        (
            {"sem_added": "1", "recall_sems": "0"},
            "“SEMs to clear in the first stage” below “SEMs added to the standard”",
        ),
        ({"critical_domains:Ethics": "True"}, "The domain “Ethics” is not in the files"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused_by_name_and_comes_back_as_typed(client, work, typed, said):
    create(client)
    work("standard")
    before = client.get(EXAM).json()
    for path, action in ((SETTINGS, {}), ("/exams/1/what-if", {"action": "rule"})):
        answer = send(client, client.get(path), path, **typed, **action)
        assert (answer.status_code, said in words(answer)) == (422, True)
        offered = {name: text for name, text in typed.items() if "Ethics" not in name}
        assert offered.items() <= fields_of(answer, path, **action).items()
        assert bool(open_clauses(answer)) == bool(offered)
    assert client.get(EXAM).json() == before


def test_a_rule_that_is_refused_through_the_api_leaves_the_one_in_force(client, work):
    create(client, **RULE)
    work("standard")
    before = client.get(f"{EXAM}/result").json()
    for fault, name in (
        ({"rule": {"critical_domains": ["Ethics"]}}, "Ethics"),
        ({"reporting": {"bands": {"Merit": 70, "Distinction": 60}}}, "Distinction"),
    ):
        adopted = client.post(f"{EXAM}/changes", json=fault | {"reason": "New", "revision": 1})
        revised = client.post(f"{EXAM}/revisions", data={"settings": json.dumps(RULE | fault)})
        assert [(each.status_code, name in each.text) for each in (adopted, revised)] == [(422, True)] * 2
        assert (work("standard"), client.get(f"{EXAM}/result").json()) == (0, before)
    for path in ("/exams/1/check", SETTINGS):
        page = client.get(path)
        assert (fields_of(page, path)["band-1-from"], "The pass rule has bands out of order" in page.text) == (
            "60",
            True,
        )


def test_a_station_named_after_its_rater_keeps_its_clauses_under_pseudonyms(client, person, work):
    table = marks().replace({"S1": "Okonkwo's case", "R00": "Dr Okonkwo"})
    standard = {"station_weights": {"okonkwo's case": 3}, "angoff_cuts": {"Okonkwo's case (B)": 30}}
    create(client, table, standard=standard, rule={"critical_stations": ["Okonkwo's case"]})
    work("standard")
    reader = person("member", pseudonyms=True)
    pages = [
        send(each, each.get("/exams/1/what-if"), "/exams/1/what-if", action="rule", sem_added="2")
        for each in (client, reader)
    ]
    named, masked = (re.search(r"\d+ decisions? would change.*?Fail \d+", words(page))[0] for page in pages)
    assert (masked, "Not in these files" in pages[1].text) == (named, False)
    assert (
        "okonkwo" not in (pages[1].text + reader.get(f"{EXAM}/rule").text + reader.get("/exams/1/agenda").text).lower()
    )


def test_the_next_sitting_takes_the_whole_rule_and_angoff_cuts_only_if_asked(client):
    create(client, **RULE, changes=[{"action": "void", "candidate": "0001", "reason": "Ill"}])
    form = client.get("/upload")
    for choice in ("1", "1-uncut"):
        assert f'value="{choice}">As for Finals, with' in form.text
        page = client.post("/upload", data=fields_of(form, "/upload") | {"rule": choice}, files=files(marks(1)))
        assert "marks for Communication count 1.5 times" in page.text
    uncut = RULE | {"standard": {name: value for name, value in RULE["standard"].items() if name != "angoff_cuts"}}
    assert [client.get(f"/api/v1/exams/{n}/rule").json() for n in (2, 3)] == [RULE, uncut]
    assert settings_of(client, 2)["changes"] == []


def test_a_rule_that_does_not_fit_the_new_files_is_kept_until_it_is_put_right(client, work):
    create(client, **RULE)
    other = marks(1).replace({"S2": "S9"}).rename(columns={"Safety /10": "Professionalism /10"})
    page = client.post("/upload", data={"rule": "1", "model": "none"}, files=files(other, class_list=False))
    for fault in ("station “S2” is not in", "domain “Safety” is not in", "Resits are to be capped"):
        assert fault in words(page)
    assert words(page).count("Not in these files") == 2
    page = send(client, page, "/exams/2/check", sem_added="1")
    assert settings_of(client, 2)["rule"]["critical_stations"] == ["S2"]
    mended = {"critical_stations:S2": "", "critical_stations:S9": "True", "critical_domains:Safety": ""}
    send(client, page, "/exams/2/check", **mended, cap_resits="", then="analyse")
    work("standard")
    settings = client.get("/api/v1/exams/2/result").json()["settings"]
    assert (settings["rule"]["critical_stations"], settings["rule"]["critical_domains"]) == (["S9"], [])
    assert settings["reporting"]["bands"] == RULE["reporting"]["bands"]
