"""A sheet means the same in xlsx, xls and ods, and text keeps its letters or says that it may not have."""

import pytest
from odf.table import CoveredTableCell, TableColumn, TableRow

from tests.offices.layouts import Percent
from tests.offices.saving import edited, ods, ods_cell, xls, xlsx
from tests.support import codes, problems, read, totals, upload

ROWS = [["candidate", "Q1 /2", "Q2 /2"], ["1", 1, 2], ["2", 0, 1], ["3", 2, 2]]


def hidden_ods_row(cells):
    row = TableRow(visibility="filter")
    for cell in cells:
        row.addElement(ods_cell(cell))
    return row


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_percentages_and_padded_numbers_are_read_as_they_are_shown(save):
    scores = read(save(Marks=[["candidate", "score"], ["004217", Percent(72)], ["000031", Percent(7.5)]])).scores
    assert scores[["candidate", "score", "max"]].to_numpy().tolist() == [["000031", 7.5, 100], ["004217", 72, 100]]


MERGED = [["candidate", "item", "score", "max"], ["a", "Q1", 1, 2], ["", "Q2", 2, 2]]


@pytest.mark.parametrize(
    "file",
    [
        edited(MERGED, lambda sheet: sheet.merge_cells("A2:A3")),
        xls(lambda sheet: sheet.write_merge(1, 2, 0, 0, "a"), Marks=MERGED),
        ods(
            Marks=[
                MERGED[0],
                [ods_cell("a", numberrowsspanned=2), *MERGED[1][1:]],
                [CoveredTableCell(), *MERGED[2][1:]],
            ]
        ),
    ],
    ids=["xlsx", "xls", "ods"],
)
def test_a_name_merged_down_the_rows_belongs_to_each(file):
    assert list(read(file).scores["candidate"]) == ["a", "a"]


@pytest.mark.parametrize(
    ("file", "code", "scores"),
    [
        (edited(ROWS, lambda sheet: setattr(sheet.row_dimensions[3], "hidden", True)), "hidden_rows", 4),
        (xls(lambda sheet: setattr(sheet.row(2), "hidden", True), Marks=ROWS), "hidden_rows", 4),
        (ods(Marks=[*ROWS[:2], hidden_ods_row(ROWS[2]), ROWS[3]]), "hidden_rows", 4),
        (edited(ROWS, lambda sheet: setattr(sheet.column_dimensions["B"], "hidden", True)), "hidden_column", 3),
        (xls(lambda sheet: setattr(sheet.col(1), "hidden", True), Marks=ROWS), "hidden_column", 3),
        (ods(Marks=[TableColumn(), TableColumn(visibility="collapse"), *ROWS]), "hidden_column", 3),
    ],
    ids=[f"{what} in {form}" for what in ("row", "column") for form in ("xlsx", "xls", "ods")],
)
def test_hidden_marks_are_asked_about(file, code, scores):
    (problem,) = problems(file)
    kept, left_out = (len(read(file, **answer.merged_into({})).scores) for answer in problem.question.answers)
    assert (problem.code, kept, left_out) == (code, 6, scores)


def test_a_hidden_station_is_asked_about():
    def add(sheet):
        other = sheet.parent.create_sheet("Suturing")
        other.sheet_state = "hidden"
        for row in [ROWS[0], ["1", 2, 2], ["2", 1, 1]]:
            other.append(row)

    assert [problem.code for problem in problems(edited(ROWS, add))] == ["hidden_sheet"]


def test_the_zeros_that_stand_in_for_formulas_are_not_marks():
    (problem,) = problems(xlsx(Marks=[["candidate", "score", "max"], ["a", "=1+1", 2], ["b", "=1+0", 2]]))
    assert (problem.code, problem.column) == ("failed_formula", "score")


@pytest.mark.parametrize(
    ("name", "encoding"), [("Dr Şahin", "cp1254"), ("Dr Wałęsa", "cp1250"), ("Иванова", "cp1251"), ("田中", "cp932")]
)
def test_a_code_page_is_an_assumption_with_a_sample_and_can_be_changed(name, encoding):
    file = upload(totals().replace("R00", name).to_csv(index=False).encode(encoding))
    guessed = read(file)
    (assumption,) = (finding for finding in guessed.findings if finding.code == "encoding_assumed")
    assert assumption.topic == "assumption"
    assert any(f"“{rater}”" in assumption.message for rater in guessed.scores["rater"].unique())
    assert name in set(read(file, sheets={"encoding": encoding}).scores["rater"])


@pytest.mark.parametrize("name", ["Dr Müller", "Prof Åberg", "Dr Muñoz", "Dr Côté", "Dr Sørensen", "Dr O’Neill"])  # noqa: RUF001
def test_western_names_need_no_setting(name):
    assert name in set(read(totals().replace("R00", name).to_csv(index=False).encode("cp1252")).scores["rater"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_unicode_is_never_a_guess_whatever_the_settings_say(encoding):
    ratings = read("candidate,score,max\nŞahin,1,2\n".encode(encoding), sheets={"encoding": "cp1251"})
    assert (ratings.candidates, "encoding_assumed" in codes(ratings)) == (["Şahin"], False)
