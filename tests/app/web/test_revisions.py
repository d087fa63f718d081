import json
import tomllib

from osce.exam.choices.settings import Settings
from tests.support import item_marks, totals, upload, workbook

EXAM = "/api/v1/exams/1"


def check(client, files=None, **fields):
    revision = client.get(EXAM).json()["revision"]
    files = files and {"files": (files.name, files.content)}
    client.post(
        "/exams/1/check",
        data={"revision": revision}
        | {k if k in ("keep_files", "sem_added") else k.replace("_", "-"): v for k, v in fields.items()},
        files=files,
    )
    return client.get(EXAM).json()


def test_an_upload_in_the_browser_waits_for_one_click(client, post, work):
    assert "Read 120 scores, 40 candidates, 3 stations and 9 raters." in post(totals(), "/upload").text
    assert (work("standard"), client.get(EXAM).json()["status"]) == (0, "needs_input")
    exam = check(client, then="analyse")
    assert (exam["revision"], exam["status"]) == (1, "queued")


def test_a_correction_leaves_the_file_alone_and_lapses_with_it(client, post):
    marks = "candidate,score,max\na,30,10\nb,4,10\n"
    post(marks, "/upload")
    exam = check(client, fix_0_value="3", fix_0_reason="Slip")
    assert (exam["revision"], exam["problems"]) == (2, [])
    assert client.get("/exams/1/files/1").text == marks
    (score,) = client.get(f"{EXAM}/scores", params={"candidate": "a"}).json()
    assert (score["score"], score["cell"]) == (3, {"file": "marks.csv", "sheet": None, "row": 2, "column": "B"})

    assert check(client, upload("candidate,score,max\nb,4,10\na,5,10\n"))["settings"]["corrections"] == []
    assert "no longer apply" in client.get("/exams/1/check").text


def test_a_correction_can_be_undone(client, post):
    post("candidate,score,max\na,30,10\nb,4,10\n", "/upload")
    assert check(client, fix_0_action="absent", fix_0_reason="Ill")["problems"] == []
    assert len(check(client, undo_corrections_0="on")["problems"]) == 1


def test_a_late_file_joins_the_rest_and_a_slip_is_merged(client, post):
    marks = totals()
    post(marks.query("station != 'S3'"), "/upload")
    check(client, upload(marks.query("station == 'S3'").replace({"0017": "17"}), "late.csv"), keep_files="yes")
    reading = client.get(f"{EXAM}/reading").json()
    assert reading["lacking"] == {"S1": ["17"], "S2": ["17"], "S3": ["0017"]}
    assert reading["slips"] == [{"of": "candidate", "name": "17", "like": "0017"}]
    check(client, slip_0="on")
    assert client.get(f"{EXAM}/reading").json()["lacking"] == {}


def test_only_what_was_changed_becomes_the_layout_file(client, post):
    post(item_marks().drop(columns="station"), "/upload")
    check(client, max_0_0="2", max_0_1="3", role_0_A="candidate", role_0_B="rater", role_0_F="ignore", header_0="1")
    layout = tomllib.loads(client.get("/exams/1/layout.toml").text)
    assert layout == {"sheets": {"columns": {"global": "ignore"}, "maxima": {"Station 1 / Q2": 3}}}
    assert Settings(**layout).model_dump() == client.get(EXAM).json()["settings"]


def test_leaving_out_one_sheets_item_keeps_the_others(client, post):
    station = [["ID", "Q1 /2", "Q2 /2", "Q3 /2"], ["1", 0, 1, 2], ["Mittel", 0, 1, 2]]
    post(workbook(Knee=station, Neck=station), "/upload")
    assert check(client, role_0_D="ignore", answer_0="0")["problems"] == []
    assert [list(items) for items in client.get(f"{EXAM}/reading").json()["maxima"].values()] == [
        ["Q1", "Q2"],
        ["Q1", "Q2", "Q3"],
    ]


def test_a_row_that_was_left_out_is_on_its_own_candidates_page(client, post, work):
    omission = {"file": "marks.csv", "row": 3, "action": "omit_row", "reason": "Marked in the wrong room"}
    post(totals(), settings=json.dumps({"corrections": [omission]}))
    work("standard")
    shown = ["wrong room" in client.get(f"/exams/1/candidates/{number}").text for number in (1, 2, 3)]
    assert shown == [False, True, False]
