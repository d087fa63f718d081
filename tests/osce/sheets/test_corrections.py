"""Many corrections and renamings at once. benchmarks/corrections.py measures their cost."""

import numpy as np
import pandas as pd
import pytest

from osce.exam.choices.settings import Settings
from osce.sheets import read_upload
from tests.support import problems, read, totals, upload

SIDE_BY_SIDE = """Candidate,History,,,Suturing,,
,Assessor,Q1 /2,Q2 /2,Assessor,Q1 /4,Q2 /4
4217,Dr A,2,1,Dr B,3,4
5530,Dr A,0,1,Dr B,2,1
"""


def at(row, column, action="set", **rest):
    return {"file": "marks.csv", "row": row, "column": column, "action": action, "reason": "Checked"} | rest


def renamings(of, *pairs):
    return [{"of": of, "name": name, "to": to} for name, to in pairs]


@pytest.mark.parametrize("bound", [False, True])
def test_a_thousand_corrections_each_land_on_their_own_mark(bound):
    marks = totals(candidates=400).drop(columns="global")
    file, rows = upload(marks), marks.sample(1000, random_state=1)
    actions = [("set", "absent", "omit_row")[n % 3] for n in range(1000)]
    corrections = [
        at(row + 2, "D", action, value="7") | ({"candidate": candidate, "sha256": file.sha256} if bound else {})
        for (row, candidate), action in zip(rows["candidate"].items(), actions, strict=True)
    ]
    reading, ratings = read_upload([file], Settings(corrections=corrections))
    marks.loc[rows.index[::3], "score"] = 7
    expected = marks.drop(rows.index.difference(rows.index[::3]))
    columns = ["candidate", "station", "score"]
    assert sorted(ratings.scores[columns].to_numpy().tolist()) == sorted(expected[columns].to_numpy().tolist())
    assert [found.subject for found in reading.findings if found.code == "corrected"] == rows["candidate"].tolist()


@pytest.mark.parametrize("column", ["C", "F"])
def test_a_mark_cannot_be_set_after_either_of_two_absences_in_its_row(column):
    corrections = [at(3, "C", "absent"), at(3, "F", "absent"), at(3, column, value="1")]
    (problem,) = problems(SIDE_BY_SIDE, corrections=corrections)
    assert "recorded as absent there" in problem.message


def test_an_absence_leaves_the_other_station_in_its_row_to_be_corrected():
    scores = read(SIDE_BY_SIDE, corrections=[at(3, "B", "absent"), at(3, "F", value="1")]).scores
    assert scores.loc[scores["candidate"] == "4217", "score"].tolist() == [1, 4]


@pytest.mark.parametrize("share", [0.3, 0.6, 1])
def test_many_corrected_marks_leave_the_total_a_plain_sum(share):
    marks = pd.DataFrame(np.random.default_rng(1).integers(0, 3, (100, 4)), columns=[f"Q{n} /2" for n in range(4)])
    table = marks.assign(Total=marks.sum(axis=1), Candidate=range(410000, 410100))
    corrections = [at(row + 2, "B", value="0") for row in range(int(100 * share))]
    assert read(table, corrections=corrections).scores["score"].sum() == (
        marks.to_numpy().sum() - marks["Q1 /2"][: len(corrections)].sum()
    )
    table.loc[7, "Total"] += 5
    assert [(p.code, p.row) for p in problems(table, corrections=corrections)] == [("wrong_total", 9)]


def test_each_renaming_acts_on_what_the_last_left():
    swap = renamings("candidate", ("4217", "spare"), ("5530", "4217"), ("SPARE", "5530"), ("nobody", "4217"))
    scores = read(SIDE_BY_SIDE, renames=swap).scores
    assert scores.loc[scores["candidate"] == "5530", "score"].tolist() == [2, 1, 3, 4]


def test_names_that_are_joined_keep_the_commoner_spelling():
    marks = "candidate,rater,score /9\na,Dr Ash,1\nb,Dr Ash,2\nc,Dr Birch,3\n"
    assert set(read(marks, renames=renamings("rater", ("Dr Birch", "DR ASH"))).scores["rater"]) == {"Dr Ash"}
    assert set(read(marks, renames=renamings("rater", ("Dr Ash", "DR BIRCH"))).scores["rater"]) == {"DR BIRCH"}


def test_a_station_renamed_back_and_forth_keeps_its_settings():
    renames = renamings("station", *[("History", "Talk"), ("Talk", "History")] * 499, ("History", "Interview"))
    scores = read("candidate,station,score\na,History,7\n", renames=renames, sheets={"maxima": {"History": 20}}).scores
    assert scores[["station", "max"]].to_numpy().tolist() == [["Interview", 20]]
