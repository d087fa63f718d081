"""Comments, flags and a simulated patient's mark. All data are simulated."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

from app.store.packing import pack, unpack
from osce.sheets import Upload
from osce.sheets.comparing import changes_in_ratings
from tests.osce.sheets.test_make_up import LONG, VARIED, WIDE, answered, reading, wide
from tests.support import problems, read, upload, workbook

MARKS = 180


def at(rows, text, otherwise="", table=WIDE):
    return np.where(table.index.isin(rows), text, otherwise)


def notes(*tables, **settings):
    found = read(*tables, **settings).notes
    return [] if found is None else found[["candidate", "station", "kind", "text"]].to_numpy().tolist()


def test_notes_keep_their_rating_and_cell_in_the_order_of_the_ratings():
    ratings = read(VARIED.assign(Concern=at([15], "Rough"), Feedback=at([15, 21], "Slow,\nbut safe", "n/a")))
    assert ratings.notes.to_numpy().tolist() == [
        ["0001", "S2", "Dr S2 early", "comment", "Slow,\nbut safe", "marks.csv", "", 23, "J"],
        ["0015", "S1 (B)", "Dr S1 late", "comment", "Slow,\nbut safe", "marks.csv", "", 17, "J"],
        ["0015", "S1 (B)", "Dr S1 late", "flag", "Rough", "marks.csv", "", 17, "I"],
    ]
    assert list(ratings.notes.dtypes[:3]) == list(ratings.scores.dtypes[:3])
    pd.testing.assert_frame_equal(unpack(pack(ratings)).notes, ratings.notes)
    assert read(WIDE.assign(Concern="No", Feedback="")).notes is None


@pytest.mark.parametrize(
    "heading",
    ["Flag", "Concern", "Cause for concern?", "Red flag", "Yellow card (0/1)", "Do you have any concerns about them?"],
)
@pytest.mark.parametrize("place", [4, 7], ids=["among the items", "last"])
def test_a_column_of_noughts_and_ones_is_flags_and_not_marks(heading, place):
    table = WIDE.copy()
    table.insert(place, heading, at([2, 30], 1, 0))
    if "0/1" in heading:
        heading = "Yellow card"
    assert notes(table) == [["0002", "S1", "flag", f"{heading}: 1"], ["0010", "S2", "flag", f"{heading}: 1"]]
    assert len(read(table).scores) == MARKS


def test_only_a_plain_no_is_no_flag():
    no = ["No", "n", "0", "FALSE", "None", "n/a", "-", "No concerns", "Nil.", "0 - No", "No, no concerns", " ", "☐"]
    yes = ["Yes", "1", "✓", "x", "TRUE", "No hand washing", "Not safe", "None of the checks", "?", "Withdrew", "2"]
    table = WIDE.assign(Flag=[*no, *yes, *[""] * (60 - len(no) - len(yes))])
    assert sorted(read(table).notes["row"] - 2) == list(range(len(no), len(no) + len(yes)))


@pytest.mark.parametrize(
    "item", ["Elicits concerns", "Asks about red flags", "Concerns", "Red flags", "Gives feedback"]
)
def test_a_checklist_line_is_no_note(item):
    marked = read(wide(["Q1", item, "Q3"]))
    assert (len(marked.scores), marked.notes) == (MARKS, None)
    assert len(read(LONG.replace({"item": {"Q2": item}})).scores) == MARKS


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Unsafe?", at([2], "Yes", "No")),
        ("Incident report", at([2], "Needle left out")),
        ("Concern /1", at([2], 1, 0)),
        ("Conduct", at([2], "Yellow card")),
        ("Comments / concerns", at([2], "Rude")),
    ],
)
def test_a_column_that_may_be_flags_is_asked_about(heading, cells):
    table = WIDE.assign(**{heading: cells})
    (problem,) = problems(table)
    assert [note[:3] for note in notes(table, **answered(problem))] == [["0002", "S1", "flag"]]


def test_a_flag_beside_items_with_no_maxima_is_asked_about():
    table = wide(["Greets", "Listens", "Closes"]).rename(columns=lambda name: name.removesuffix(" /4"))
    table.insert(6, "Concerns", at([2], 1, 0))
    assert [problem.code for problem in problems(table)] == ["flags_in_doubt"]


def test_a_text_on_each_row_of_a_rating_is_one_note_and_a_tick_and_its_reason_one_flag():
    theirs = LONG.index[(LONG["candidate"] == "0003") & (LONG["station"] == "S2")]
    columns = {"Notes": "Good", "Red flag": "Y", "Reason for concern": "Rude"}
    table = LONG.assign(**{heading: at(theirs, text, table=LONG) for heading, text in columns.items()})
    assert [note[3] for note in notes(table)] == ["Good", "Red flag: Y; Reason for concern: Rude"]


def test_notes_can_stand_in_rows_among_the_items():
    firsts = LONG[:60].assign(max="")
    rows = [firsts.assign(item="Yellow card", score=at([4], 1, 0)), firsts[:2].assign(item="Comments", score="Slow")]
    table = pd.concat([LONG, *rows])
    assert [note[::3] for note in notes(table)] == [["0000", "Slow"], ["0001", "Slow"], ["0004", "Yellow card: 1"]]
    assert len(read(table).scores) == MARKS
    late = upload(LONG.query("candidate == '0004'"), "late.csv")
    assert "flags_set_aside" in {
        f.code for f in read(table, late, sheets={"by_sheet": {"late.csv": {"overrides": True}}}).findings
    }


def test_a_flag_on_a_row_with_no_marks_is_kept():
    stopped = pd.DataFrame({"candidate": ["0099"], "station": "S2", "rater": "Dr New", "Concern": "Stopped: unsafe"})
    ratings = read(pd.concat([WIDE, stopped]))
    assert ratings.notes.to_numpy()[0, :5].tolist() == ["0099", "S2", "Dr New", "flag", "Stopped: unsafe"]
    assert list(ratings.notes.dtypes[:3]) == list(ratings.scores.dtypes[:3]) == list(ratings.context.dtypes[:3])


def test_a_flag_is_never_lost_in_silence():
    nobodys = pd.concat([WIDE, pd.DataFrame({"station": ["S2"], "rater": "Dr New", "Flag": "Rude"})])
    assert [(problem.code, problem.cell.place) for problem in problems(nobodys)] == [("stray_flag", "marks.csv, H62")]
    flagged = WIDE.assign(Flag=at([2], "Rude"))
    omitted = read(flagged, corrections=[{"file": "marks.csv", "row": 4, "action": "omit_row", "reason": "Void"}])
    replaced = read(flagged, upload(WIDE[:5], "late.csv"), sheets={"by_sheet": {"late.csv": {"overrides": True}}})
    for ratings in (omitted, replaced):
        assert [f.fields for f in ratings.findings if f.code == "flags_set_aside"] == [{"places": ["marks.csv, H4"]}]
    absent = [{"file": "marks.csv", "row": 4, "column": "D", "action": "absent", "reason": "Left"}]
    assert len(notes(flagged, corrections=absent)) == 1


def test_flags_can_have_a_sheet_of_their_own():
    cards = upload("Student,Station,Concern\n0015,s1,Rough\n", "cards.csv")
    assert read(VARIED, cards).notes.to_numpy()[0, :5].tolist() == ["0015", "S1 (B)", "Dr S1 late", "flag", "Rough"]
    assert notes(WIDE, upload("Student,Concern\n0015,Late\n", "cards.csv"))[0][3] == "For the whole exam: Late"
    assert problems(WIDE, upload("Student,Station,Concern\n0015,S7,Rough\n", "cards.csv"))[0].code == "stray_flag"
    people = upload("Student,Surname,Cause for concern\n0015,Example,Late\n", "people.csv")
    assert (len(notes(WIDE, people)), reading(WIDE, people).class_list) == (1, None)
    assert len(notes(WIDE, upload("Student,Surname,Station,Concern\n0015,Example,S1,Late\n", "cards.csv"))) == 1


def test_stations_side_by_side_have_their_own_notes_and_may_share_one():
    own = ["Score /10", "Global", "Comments"]
    rows = [
        [f"{n:03d}", "Late" * (n == 1), 2 * g, g, "", 2 * g, g, "Neat" * (n == 2)]
        for n, g in enumerate([1, 2, 3, 4, 5])
    ]
    sheet = [["", "", "History", "", "", "Suturing", "", ""], ["Candidate", "Concern", *own, *own], *rows]
    assert notes(workbook(Marks=sheet)) == [
        ["001", "History", "flag", "For the whole exam: Late"],
        ["002", "Suturing", "comment", "Neat"],
    ]


@pytest.mark.parametrize("text", ["3 - slow to start", "Stopped at 8:30 as unwell"])
def test_a_lone_comment_with_a_number_in_it_is_kept(text):
    assert notes(WIDE.assign(Feedback=at([2], text))) == [["0002", "S1", "comment", text]]


@pytest.mark.parametrize("heading", ["Office notes", "Mitigation notes", "Comments to exam team", "Feedback on SP"])
def test_the_offices_own_notes_are_not_for_the_candidate(heading):
    assert notes(WIDE.assign(**{heading: at([2], "Fees unpaid")})) == []


@pytest.mark.parametrize(
    ("heading", "text"), [("Refer to board", "Yes"), ("Patient safety issue", "No oxygen"), ("Board comments", "Rude")]
)
def test_rare_entries_under_an_unknown_heading_must_be_confirmed(heading, text):
    table = WIDE.assign(**{heading: at([2], text), "Tutor": "Dr Tutor"})
    (finding,) = [finding for finding in read(table).findings if finding.code == "remarks_unread"]
    assert (finding.topic, finding.fields) == ("assumption", {"heading": heading, "places": ["marks.csv, H4"]})
    assert len(notes(table, sheets={"columns": {heading: "flag"}})) == 1


@pytest.mark.parametrize("heading", ["What happened", "Description", "Comments"])
def test_a_sheet_that_is_named_for_flags_is_asked_about(heading):
    cards = upload(f"Student,Surname,Station,{heading}\n0015,Example,S1,Rough\n", "Yellow cards.csv")
    (problem,) = problems(WIDE, cards)
    assert notes(WIDE, cards, **answered(problem)) == [["0015", "S1", "flag", "Rough"]]


def test_a_hidden_sheet_of_flags_is_asked_about():
    rows = [["Student", "Station", "Concern"], ["0015", "S1", "Rough"]]
    book = openpyxl.load_workbook(io.BytesIO(workbook(Marks=[list(WIDE), *WIDE.to_numpy().tolist()], Log=rows).content))
    book["Log"].sheet_state = "hidden"
    book.save(saved := io.BytesIO())
    (problem,) = problems(file := Upload("marks.xlsx", saved.getvalue()))
    assert notes(file, **answered(problem)) == [["0015", "S1", "flag", "Rough"]]


def test_a_correction_changes_a_flag_and_the_history_says_so():
    table = WIDE.assign(Flag=at([2], "Rude"))
    moved = [
        {"file": "marks.csv", "row": r, "column": "H", "value": v, "reason": "Slip"} for r, v in ((4, "-"), (5, "Rude"))
    ]
    assert changes_in_ratings(read(table), read(table, corrections=moved)) == [
        "Added or reworded: 1 flag (0003 at S1).",
        "No longer there as it was: 1 flag (0002 at S1).",
    ]


WITH_PATIENT = wide(["Q1", "Patient safety", "SP rating"])


@pytest.mark.parametrize("one_file", [False, True])
def test_a_patients_mark_counts_but_is_not_the_raters_and_a_video_needs_none(one_file):
    videos = WITH_PATIENT.drop(columns="SP rating /4").assign(candidate=lambda t: "V" + t["candidate"], linking="yes")
    files = [pd.concat([WITH_PATIENT, videos])] if one_file else [WITH_PATIENT, upload(videos, "videos.csv")]
    ratings, marks = read(*files), WITH_PATIENT.sort_values(["candidate", "station"]).filter(like="/4")
    rated = ratings.keeping(~ratings.context["linking_only"]).percentages("no_decision")
    assert list(rated["percent"]) == approx(list(marks.sum(axis=1) / 0.12))
    assert list(rated["own_percent"]) == approx(list(marks.iloc[:, :2].sum(axis=1) / 0.08))
    assert rated["grade"].notna().all()
    assert set(ratings.rated_scores["item"]) == {"Q1", "Patient safety"}
    assert set(ratings.cells["column"][ratings.scores["item"] == "SP rating"]) == {"F"}
    assert reading(*files).blanks == []


def test_a_patients_mark_that_is_missing_is_a_blank_item():
    table = WITH_PATIENT.assign(**{"SP rating /4": WITH_PATIENT["SP rating /4"].mask(WIDE.index == 2)})
    assert [blank.place.place for blank in reading(table).blanks] == ["marks.csv, F4"]
    assert read(table).percentages("no_decision")["percent"].isna().sum() == 1
    (change,) = changes_in_ratings(read(table), read(WITH_PATIENT))
    assert "0002 for SP rating at S1 goes from none" in change


@pytest.mark.parametrize("differs", [0, 1])
def test_two_raters_may_both_carry_the_patients_mark(differs):
    second = WITH_PATIENT.assign(rater="Dr Second", **{"SP rating /4": (WITH_PATIENT["SP rating /4"] - differs).abs()})
    table = pd.concat([WITH_PATIENT, second])
    assert read(table).percentages("no_decision")["percent"].mean() == approx(
        table.filter(like="/4").mean(axis=None) * 25
    )


def test_a_patients_rating_is_not_taken_for_the_grade_of_a_resit():
    resit = WITH_PATIENT.drop(columns="global").assign(**{"SP rating /4": WITH_PATIENT["SP rating /4"].clip(1)})
    assert len(read(resit).scores) == MARKS
