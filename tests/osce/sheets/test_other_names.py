"""Names beside the identifiers are kept, though no mark is filed under them."""

import pytest

from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings
from osce.sheets import read_upload
from tests.support import upload, workbook

PEOPLE = ["Zoë O'Neill", "Ada Example", "Max Sample"]
MARKS = [
    ["Candidate number", "Examiner ID", "Station", "Score /10", "Global"],
    *([f"41000{n}", "E17", "History", 3 + 2 * n, 1 + n] for n in range(3)),
]


def names_in(*files):
    reading, ratings = read_upload([upload(file) for file in files], Settings(standard={"borderline_grade": 2}))
    assert isinstance(ratings, Ratings), ratings
    return reading.other_names


def beside_the_marks(heading, texts):
    return workbook(Marks=[[row[0], text, *row[1:]] for row, text in zip(MARKS, [heading, *texts], strict=True)])


@pytest.mark.parametrize(
    "heading",
    [
        *("Name", "Surname", "First name", "Full Name", "Student", "Candidate name", "Name of student", "Prénom"),
        *("RecipientLastName", "E-mail address", "Examiner's surname and initials", "Second examiner", "SP name"),
    ],
)
def test_a_column_of_names_is_kept(heading):
    assert names_in(beside_the_marks(heading, PEOPLE)) == sorted(PEOPLE)


def test_the_name_beside_a_raters_number_is_kept_once():
    assert names_in(beside_the_marks("Examiner name", ["Dr Example", " Dr  Example", "Dr Example"])) == ["Dr Example"]


@pytest.mark.parametrize("heading", ["Comments", "Examiner comments", "Site", "Site name", "Student feedback"])
def test_other_words_are_not_names(heading):
    assert names_in(beside_the_marks(heading, ["Ran out of time", "North Campus", "Good"])) == []


def test_what_stands_in_for_a_name_is_not_one():
    assert names_in(beside_the_marks("Email", ["anonymous", "N/A", "ada2@example.org"])) == ["ada2@example.org"]


def test_names_that_identify_the_marks_are_not_other_names():
    assert names_in("Student name,Examiner,Score /10\nAda Example,Dr A,3\nMax Sample,Dr A,5\n") == []


def test_names_are_taken_from_sheets_that_are_set_aside():
    book = workbook(
        Marks=MARKS,
        Class=[["Year 3"], ["Student ID", "Surname", "Campus"], ["S410000", "Example", "North"], ["S410001", "Ng", ""]],
        Examiners=[["Examiner ID", "Examiner", "Email"], ["E17", "Dr Sample", "sample@example.org"]],
        Stations=[["Station", "Name", "Room"], ["One", "History", "Blue"], ["Two", "Suturing", "Red"]],
    )
    assert names_in(book) == ["Dr Sample", "Example", "Ng", "sample@example.org"]


def test_names_are_taken_from_stations_side_by_side():
    rows = [["Candidate", "Name", "History", "", "", "", "Suturing"]]
    rows += [["", "", *["Examiner ID", "Examiner name", "Score /10", "Global"] * 2]]
    rows += [
        [f"41000{n}", name, "E1", "Dr A", 3 + n, 1 + n, "E2", "Dr B", 4 + n, 2 + n] for n, name in enumerate(PEOPLE)
    ]
    assert names_in(workbook(Marks=rows)) == sorted([*PEOPLE, "Dr A", "Dr B"])
