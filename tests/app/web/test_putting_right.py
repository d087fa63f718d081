"""Putting things right loses nothing: no file, no setting, no correction and no result."""

import json
import re

import pytest

from app.store.packing import pack, unpack
from app.store.tables import Marks, Revision
from tests.app.web.test_revisions import EXAM, check
from tests.support import item_marks, on_both_databases, totals, upload

MARKS = totals()
SLIP = {"file": "marks.csv", "row": 2, "column": "D", "value": "9", "reason": "Slip"}
WRONG_FILE = upload("who,what\na,1\n", "wrong.csv")


def details(client, action):
    return [event["detail"] for event in reversed(client.get(f"{EXAM}/history").json()) if event["action"] == action]


def revise(client, file=None, settings=None, **fields):
    data = fields | ({} if settings is None else {"settings": json.dumps(settings)})
    return client.post(f"{EXAM}/revisions", data=data, files=file and {"files": (file.name, file.content)})


def test_a_late_file_joins_a_draft_and_the_history_says_when_one_is_replaced(client, post):
    post(MARKS[:80].assign(score=lambda marks: marks["score"].mask(marks.index == 3, 77)), "/upload")
    assert re.search('value="yes" selected>Join', client.get("/exams/1/check").text)
    assert [file["name"] for file in check(client, upload(MARKS[80:], "late.csv"))["files"]] == [
        "marks.csv",
        "late.csv",
    ]
    revise(client, upload(MARKS, "all.csv"))
    assert [line.split(",")[0] for line in details(client, "removed file")] == ["marks.csv", "late.csv"]


def test_a_misspelt_setting_changes_none_of_the_others(client, post, work):
    drop = {"action": "drop_station", "station": "S3", "reason": "Fire alarm"}
    post(MARKS, settings=json.dumps({"rule": {"sem_added": 1}, "corrections": [SLIP], "changes": [drop]}))
    work("standard")
    before = client.get(EXAM).json()
    assert revise(client, settings={"rule": {"sem_aded": 2}}).status_code == 422
    check(client, then="analyse")
    work("standard")
    after = client.get(EXAM).json()
    assert (after["settings"], after["pass_mark"]) == (before["settings"], before["pass_mark"])


def test_a_field_that_is_refused_at_upload_costs_neither_the_file_nor_the_other_fields(client, post):
    page = post(MARKS, "/upload", sem_added="7", minimum_stations="2").text
    assert "“SEMs added to the standard” must be 5 or less, not “7”." in page
    assert re.search(r'name="sem_added"[^>]* value="7"', page)
    rule = check(client, **{"sem_added": "1"})["settings"]["rule"]
    assert (rule["sem_added"], rule["minimum_stations"]) == (1, 2)


def test_a_correction_never_lands_on_another_files_cell(client, post):
    post(MARKS, settings=json.dumps({"corrections": [SLIP]}))
    (bound,) = client.get(EXAM).json()["settings"]["corrections"]
    assert (bound["candidate"], bound["sha256"]) == ("0000", client.get(EXAM).json()["files"][0]["sha256"])
    reordered = upload(MARKS[::-1])
    assert revise(client, reordered, {"corrections": [SLIP], "rule": {"sem_aded": 1}}).status_code == 422
    assert revise(client, reordered, {"corrections": [SLIP]}).json()["settings"]["corrections"] == []
    assert client.get(f"{EXAM}/scores?candidate=0039").json()[2]["score"] == MARKS["score"].iloc[-1]


@pytest.mark.parametrize("change", ["rename", "rename twice", "late file", "new name"])
def test_typed_maxima_and_choices_survive(client, post, change):
    first = MARKS[:40].drop(columns=["station", "max"]).assign(Zimmer=range(40, 0, -1)).sample(frac=1, random_state=1)
    post(first, "/upload", settings="")
    check(client, role_0_E="ignore")
    assert check(client, answer_0_0_0="25")["problems"] == []
    if change == "late file":
        exam = check(client, upload(MARKS[40:80].drop(columns="station"), "Knee.csv"))
    elif change == "new name":
        check(client, station_0="History")
        exam = check(client, upload(first, "marks, checked.csv"), keep_files="no")
    else:
        exam = check(client, station_0="Talk") if change == "rename twice" else None
        exam = check(client, station_0="History")
    station = "Station 1" if change == "late file" else "History"
    assert (exam["problems"], client.get(f"{EXAM}/reading").json()["maxima"][station]) == ([], {"": 25})


@pytest.mark.parametrize("rater", [None, "Dr Late"])
def test_make_up_marks_are_asked_about_and_then_count(client, post, rater):
    post(MARKS, settings=json.dumps({"corrections": [SLIP | {"action": "absent"}]}))
    late = MARKS[:1].assign(score=17, rater=rater or MARKS["rater"][0])
    (problem,) = check(client, upload(late, "make-up.csv"))["problems"]
    assert "0000 at S1" in problem["message"]
    check(client, answer_0="0", then="analyse")
    assert client.get(f"{EXAM}/scores?candidate=0000").json()[0]["score"] == 17


@on_both_databases
@pytest.mark.parametrize("way", ["discard", "discard in the browser", "remove", "remove in the browser"])
def test_a_draft_leaves_the_signed_revision_in_force_and_can_be_taken_back(client, post, work, sign, way):
    post(MARKS)
    work("standard")
    sign()
    signed = client.get(f"{EXAM}/result").json()
    assert revise(client, WRONG_FILE, keep_files=True, reason="Late marks").status_code == 422
    assert (client.get(f"{EXAM}/result").json(), client.get(EXAM).json()["in_force"]) == (signed, 1)
    assert ",signed,1" in client.get(f"{EXAM}/documents/decisions.csv").text
    assert "The pass mark is" in client.get("/exams/1").text
    assert "Draft waiting" in client.get("/").text
    {
        "discard": lambda: client.delete(f"{EXAM}/draft"),
        "discard in the browser": lambda: [client.post("/exams/1/discard", data={"revision": 2}) for _ in "12"][1],
        "remove": lambda: revise(client, remove_files="wrong.csv"),
        "remove in the browser": lambda: client.post("/exams/1/check", data={"revision": 2, "remove-2": "on"}),
    }[way]().raise_for_status()
    exam = client.get(EXAM).json()
    assert (exam["revision"], exam["signed"], len(exam["files"]), len(details(client, "discarded draft"))) == (
        1,
        [1],
        1,
        1,
    )
    assert revise(client, settings={"rule": {"sem_added": 1}}, reason="Appeal").json()["revision"] == 3


def test_a_waiting_draft_stops_signing_and_changes_but_not_remarks(client, post, work, sign):
    post(MARKS)
    work("standard")
    revise(client, WRONG_FILE, keep_files=True)
    change = {"rule": {"sem_added": 1}, "reason": "Policy", "revision": 1}
    assert client.post(f"{EXAM}/confirmations", json={"revision": 1}).status_code == 204
    assert "a draft is waiting" in client.post(f"{EXAM}/sign-offs", json={"revision": 1}).text
    assert "a draft is waiting" in client.post(f"{EXAM}/changes", json=change).text
    assert client.post(f"{EXAM}/comments", json={"text": "Looks sound"}).status_code == 204


def test_the_history_says_what_changed_for_whom_from_what_to_what(client, post, work):
    post(MARKS)
    work("standard")
    was = MARKS["score"][45]
    revise(client, upload(MARKS.assign(score=MARKS["score"].mask(MARKS.index == 45, 3))))
    revise(client, settings={"sheets": {"maxima": {"S1": 25}}, "corrections": [SLIP]})
    assert details(client, "changed settings") == ["S1 is out of 25."]
    assert f"“{MARKS['score'][0]}” was corrected to “9”, for candidate 0000, S1" in details(client, "corrected")[0]
    assert details(client, "changed marks")[:2] == [
        f"The mark of candidate 0005 for S2 goes from {was} to 3.",
        "The maximum of S1 goes from 20 to 25.",
    ]
    link = re.search(r'href="([^"]*)">See the files', client.get("/exams/1?revision=1").text)[1]
    assert re.search(r'href="/exams/1/files/1"', client.get(link).text)


@pytest.mark.parametrize(
    ("fields", "status"), [({"any-value": "3", "any-sheet": "0", "any-cell": "D2"}, 422), ({"revision": 9}, 409)]
)
def test_a_refused_form_keeps_its_file(client, post, fields, status):
    post(MARKS[:80], "/upload")
    late = upload(MARKS[80:], "late.csv")
    page = client.post("/exams/1/check", data={"revision": 1} | fields, files={"files": (late.name, late.content)})
    waiting = re.search(r'name="waiting" value="(\d+)" checked', page.text)[1]
    assert page.status_code == status
    assert [file["name"] for file in check(client, waiting=waiting)["files"]] == ["marks.csv", "late.csv"]


def test_a_stale_form_says_which_corrections_were_not_saved(client, post):
    post(MARKS, "/upload")
    check(client, max_0_0="25")
    typed = {"any-value": "3", "any-sheet": "0", "any-cell": "D2", "any-reason": "Appeal"}
    page = client.post("/exams/1/check", data={"revision": 1} | typed).text
    assert "Not saved: marks.csv, D2 is corrected to “3”. Reason: Appeal" in page
    assert re.search(r'name="any-cell"[^>]* value="D2"', page)


def test_no_cell_is_linked_for_correction_while_a_draft_has_other_files(client, post, work):
    post(MARKS)
    work("standard")
    assert "any-cell" in client.get("/exams/1/candidates/1").text
    check(client, upload(MARKS[::-1]))
    assert "any-cell" not in client.get("/exams/1/candidates/1").text


@pytest.mark.parametrize(("name", "code"), [("marks.csv", "corrections_lapsed"), ("new.csv", "corrections_overridden")])
def test_a_correction_that_a_new_file_undoes_is_reported_with_the_result(client, post, work, name, code):
    post(MARKS, settings=json.dumps({"corrections": [SLIP]}))
    check(client, upload(MARKS[::-1], name))
    check(client, answer_0="0", max_0_0="21", then="analyse")
    work("standard")
    assert code in {finding["code"] for finding in client.get(f"{EXAM}/result").json()["findings"]}


def test_one_file_for_another_keeps_its_choices_and_the_other_files(client, post):
    post(MARKS[:80])
    late = MARKS[80:].drop(columns="station")
    revise(client, upload(late, "late.csv"), {"sheets": {"by_sheet": {"late.csv": {"station": "S3"}}}}, keep_files=True)
    exam = revise(client, upload(late, "checked.csv"), remove_files="late.csv").json()
    assert [file["name"] for file in exam["files"]] == ["marks.csv", "checked.csv"]
    assert list(client.get(f"{EXAM}/reading").json()["maxima"]) == ["S1", "S2", "S3"]


def test_taking_back_a_late_file_or_a_name_leaves_no_draft(client, post, work):
    post(MARKS[:40].drop(columns="station"), settings=json.dumps({"sheets": {"maxima": {"Station 1": 25}}}))
    work("standard")
    check(client, upload(MARKS[40:80].drop(columns="station"), "Knee.csv"))
    assert check(client, remove_2="on")["revision"] == 1


def test_the_history_takes_a_new_name_a_weight_or_a_removed_rating_for_what_it_is(client, post):
    post(item_marks())
    revise(client, settings={"renames": [{"of": "station", "name": "History", "to": "Talk"}]})
    revise(client, settings={"sheets": {"weights": {"Q1": 2}}})
    revise(client, upload(item_marks()[4:]))
    lines = details(client, "changed marks")
    assert lines[0] == "The station History is now called Talk."
    assert lines[-1] == "No longer marked: 000 at History by Dr A."
    assert not any("candidate 0" in line for line in lines)


def test_under_pseudonyms_the_reason_for_files_that_could_not_be_read_is_withheld(client, post, work, person):
    post(MARKS)
    work("standard")
    revise(client, WRONG_FILE, keep_files=True, reason="Late marks for Zelda Quill")
    assert "Zelda" in client.get(f"{EXAM}/revisions").text
    assert "Zelda" not in person("examiner", pseudonyms=True).get(f"{EXAM}/revisions").raise_for_status().text


def test_an_answer_can_be_taken_back(client, post):
    post(
        MARKS.assign(
            score=MARKS["score"].mask(MARKS.index == 0, 0), **{"global": MARKS["global"].mask(MARKS.index == 0)}
        )
    )
    assert check(client, answer_0="0")["settings"]["sheets"]["zeros"] == "absent"
    assert [problem["code"] for problem in check(client, undo_answer_0="on")["problems"]] == ["zeros_in_doubt"]


def test_an_exam_that_an_earlier_version_read_otherwise_stays_as_signed_and_offers_a_new_revision(
    client, post, work, sign, sessions, person
):
    post(MARKS)
    with sessions.begin() as db:
        revision = db.get_one(Revision, 1)
        ratings, reading = unpack(revision.marks.ratings), json.loads(revision.marks.reading)
        ratings.scores.loc[0, "score"], reading["reader"] = 19, 1
        revision.marks = Marks(exam_id=1, ratings=pack(ratings), reading=json.dumps(reading))
    work("standard")
    sign()
    assert client.get(f"{EXAM}/verification").json()[0]["agrees"]
    (line,) = client.get(f"{EXAM}/reading").json()["read_differently"]
    assert f"candidate 0000 for S1 goes from 19 to {MARKS['score'][0]}" in line
    assert "would read these files differently" in client.get("/exams/1").text
    assert "would read these files differently" in person("member").get("/exams/1").text
    revise(client, settings={"rule": {"sem_added": 1}}, reason="Policy")
    assert client.get(f"{EXAM}/scores?candidate=0000").json()[0]["score"] == 19
    check(client, then="read", reason="Upgrade")
    check(client, then="analyse")
    assert client.get(f"{EXAM}/scores?candidate=0000").json()[0]["score"] == MARKS["score"][0]
    assert client.get(f"{EXAM}/reading").json()["read_differently"] == []
