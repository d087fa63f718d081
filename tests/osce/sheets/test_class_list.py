"""The class list, and how it is set against the marks. Everyone here is invented."""

import pandas as pd
import pytest

from app.store.packing import pack, unpack
from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings
from osce.sheets import read_upload
from osce.sheets.lists.attempts import attempt_in
from tests.support import analyse, problems, read, totals, upload, workbook

NUMBERS = [f"0{41000 + 137 * n}" for n in range(40)]
MARKS = totals().assign(candidate=lambda marks: [NUMBERS[int(n)] for n in marks["candidate"]])
FIRST = ["Ada", "Ben", "Cy", "Dee", "Eve", "Flo", "Gus", "Hal"]
LAST = ["Example", "Sample", "Null", "Na", "Côté"]
PEOPLE = pd.DataFrame(
    {
        "Student number": NUMBERS,
        "First name": FIRST * 5,
        "Surname": [name for name in LAST for _ in FIRST],
        "Email": [f"s{n}@example.org" for n in range(40)],
        "Ethnicity": ["Ruritanian", "Māori"] * 20,
        "Disability": ["None", "Dyslexia", "", "none"] * 10,
        "Attempt": ["1", "Resit", "", "3rd"] * 10,
        "Age": [20 + n % 7 for n in range(40)],
        "Tutor": "Dr Tutor",
    }
)
NO_SHOW = pd.DataFrame([{"Student number": "077001", "First name": "Ida", "Surname": "Away", "Attempt": "2"}])
PRIVATE = ["Ruritanian", "Māori", "Dyslexia", "Dr Tutor"]


def listed(table=PEOPLE, name="people.csv"):
    return upload(table, name)


def both(*files, **settings):
    return read_upload([upload(file) for file in files], Settings(**settings))


def found(ratings, code):
    return [finding for finding in ratings.findings if finding.code == code]


def answered(problem, n=0):
    return problem.question.answers[n].merged_into({})


def test_names_addresses_and_attempts_are_read_and_nothing_else():
    ratings = read(MARKS, listed())
    table = ratings.class_list
    assert list(table.columns) == ["candidate", "name", "email", "attempt"]
    assert table.iloc[0].tolist() == ["041000", "Ada Example", "s0@example.org", 1]
    assert table["name"][16::8].tolist() == ["Ada Null", "Ada Na", "Ada Côté"]
    assert table["attempt"][:4].tolist() == [1, 2, pd.NA, 3]
    pd.testing.assert_frame_equal(ratings.scores, read(MARKS).scores)
    pd.testing.assert_frame_equal(unpack(pack(ratings)).class_list, table)


def test_what_is_not_known_is_missing_and_survives_storage():
    ratings = unpack(pack(read(MARKS, listed(PEOPLE[["Student number", "Email"]]))))
    assert ratings.class_list[["name", "attempt"]].isna().all(axis=None)
    assert ratings.class_list["attempt"].dtype == "Int64"


def test_groups_are_kept_when_asked_for_and_never_shown():
    reading, ratings = both(MARKS, listed(), fairness={"groups": ["disability", "Ethnicity"]})
    assert ratings.class_list["Disability"][:4].fillna("missing").tolist() == ["None", "Dyslexia", "missing", "None"]
    assert list(ratings.class_list.columns[4:]) == ["Disability", "Ethnicity"]
    assert not [word for word in PRIVATE if word in reading.model_dump_json()]
    assert {"Ada Example", "Ada", "Côté", "s7@example.org"} <= set(reading.other_names)


def test_the_sample_of_an_encoding_is_taken_from_the_names():
    text = PEOPLE.assign(Ethnicity="Québécois").to_csv(index=False).encode("cp1252")
    reading, _ = both(MARKS, listed(text))
    assert "Côté" in reading.decodings[0].samples["cp1252"]
    assert "cois" not in reading.model_dump_json()


@pytest.mark.parametrize("files", [[MARKS, listed()], [MARKS]])
def test_an_unknown_group_is_refused_by_name(files):
    (problem,) = problems(*files, fairness={"groups": ["Religion"]})
    assert (problem.code, "“Religion”" in problem.message) == ("bad_setting", True)


def test_a_no_show_is_named_and_has_no_decision_and_moves_nothing():
    result = analyse(MARKS, listed(pd.concat([PEOPLE, NO_SHOW])))
    (finding,) = found(result, "listed_without_marks")
    assert (finding.topic, "077001 Ida Away (people.csv, A42)" in finding.message) == ("assumption", True)
    assert (result.candidates[-1].candidate, result.candidates[-1].decision) == ("077001", "none")
    assert result.standard.pass_mark == analyse(MARKS).standard.pass_mark


def test_whoever_is_not_listed_is_named_unless_they_are_a_video():
    videos = MARKS[:2].assign(candidate=["Video 1", "Video 2"], linking=["yes", ""])
    ratings = read(MARKS, upload(videos, "videos.csv"), listed(PEOPLE[1:]), linking={"candidates": ["Video 2"]})
    (finding,) = found(ratings, "not_on_the_list")
    assert finding.message.startswith("1 candidate with marks is not on the class list: 041000 (marks.csv, A2).")


@pytest.mark.parametrize(("in_marks", "on_list"), [("041100", "041000"), ("41000", "041000"), ("041000", "41000")])
def test_a_slip_is_offered_as_a_rename_that_puts_it_right(in_marks, on_list):
    files = MARKS.replace("041000", in_marks), listed(pd.concat([PEOPLE.replace("041000", on_list), NO_SHOW]))
    (slip,) = both(*files)[0].slips
    ratings = read(*files, renames=[{"of": "candidate", "name": slip.name, "to": slip.like}])
    assert ratings.candidates == [*NUMBERS, "077001"]
    assert (ratings.class_list["name"][0], found(ratings, "not_on_the_list")) == ("Ada Example", [])


def test_zeros_lost_throughout_are_one_question():
    files = MARKS, listed(PEOPLE.assign(**{"Student number": [int(n) for n in NUMBERS]}))
    (problem,) = problems(*files)
    pd.testing.assert_frame_equal(read(*files, **answered(problem)).class_list, read(MARKS, listed()).class_list)
    assert len(read(*files, **answered(problem, 1)).candidates) == 80


def test_marks_that_are_renamed_from_one_person_to_another_take_no_name_along():
    swap = [(NUMBERS[0], "x"), (NUMBERS[1], NUMBERS[0]), ("x", NUMBERS[1])]
    ratings = read(MARKS, listed(), renames=[{"of": "candidate", "name": a, "to": b} for a, b in swap])
    pd.testing.assert_frame_equal(ratings.class_list, read(MARKS, listed()).class_list)


def test_a_repeat_counts_once_and_a_disagreement_is_asked_without_its_values():
    assert found(read(MARKS, listed(pd.concat([PEOPLE, PEOPLE[:1]]))), "listed_twice")
    files = MARKS, listed(pd.concat([PEOPLE, PEOPLE[:1].assign(Disability="Dyslexia")]))
    settings = {"fairness": {"groups": ["Disability"]}}
    (problem,) = problems(*files, **settings)
    assert (problem.cell.row, problem.rival.row, "Dyslexia" in problem.model_dump_json()) == (42, 2, False)
    omitted = {"file": "people.csv", "row": 42, "action": "omit_row", "reason": "Entered twice"}
    assert read(*files, **settings, corrections=[omitted]).class_list["Disability"][0] == "None"


def test_several_lists_are_joined():
    north, south = listed(PEOPLE[:25].drop(columns="Email"), "north.csv"), listed(PEOPLE[25:], "south.csv")
    addresses = listed(PEOPLE[["Email", "Student number"]], "addresses.csv")
    pd.testing.assert_frame_equal(read(north, MARKS, south, addresses).class_list, read(MARKS, listed()).class_list)


def test_titles_footers_and_repeated_headings_are_nobody():
    heading, rows = list(PEOPLE.columns), PEOPLE.to_numpy().tolist()
    page = [["Year 5 finals"], ["Printed 3 June"], [], heading, *rows[:20], heading, *rows[20:], [], ["Total", 40]]
    book = workbook(Marks=[list(MARKS.columns), *MARKS.to_numpy().tolist()], Sheet2=[*page, ["Checked by the office"]])
    pd.testing.assert_frame_equal(read(book).class_list, read(MARKS, listed()).class_list)


@pytest.mark.parametrize("heading", ["Exam number", "SPR"])
def test_the_candidate_is_the_column_that_the_marks_use(heading):
    table = PEOPLE.assign(**{heading: NUMBERS, "Student number": range(900100, 900140)})
    assert read(MARKS, listed(table)).candidates == NUMBERS
    assert read(MARKS, listed(table.drop(columns="Student number"))).class_list["name"][0] == "Ada Example"


def test_a_list_of_other_people_is_set_aside_to_be_confirmed():
    reading, ratings = both(MARKS, listed(PEOPLE.assign(**{"Student number": range(900100, 900140)})))
    assert (ratings.class_list, ratings.candidates, reading.sheets[1].state) == (None, NUMBERS, "set aside")
    assert found(ratings, "list_matches_nobody")[0].topic == "assumption"


def test_a_number_can_be_corrected_but_not_a_private_cell():
    table = pd.concat([PEOPLE, NO_SHOW.assign(**{"Student number": ""})])
    (problem,) = problems(MARKS, listed(table))
    fix = problem.cell.model_dump() | {"value": "077001", "reason": "Left out"}
    assert read(MARKS, listed(table), corrections=[fix]).candidates[-1] == "077001"
    reading, refused = both(MARKS, listed(), corrections=[fix | {"row": 2, "column": "E", "value": "Other"}])
    assert [each.code for each in refused] == ["bad_correction"]
    assert "Ruritanian" not in reading.model_dump_json()


@pytest.mark.parametrize(
    ("attempt", "texts"),
    [
        (1, ["1", "1.0", "1st", "First", "first sit", "Attempt 1", "1st attempt"]),
        (2, ["2", "2nd", "Resit", "RE-SIT", "Retake", "First resit", "Resit 1", "Second attempt"]),
        (3, ["Third", "Second resit", "2nd resit", "Resit 2"]),
        (None, ["0", "-1", "1.5", "2026", "Deferred", "Resit as first attempt", "2 - Resit", "First sit resit", "Yes"]),
    ],
)
def test_attempts_in_words(attempt, texts):
    assert {text: attempt_in(text) for text in texts} == dict.fromkeys(texts, attempt)


def test_unclear_attempts_are_asked_about_once():
    files = MARKS, listed(PEOPLE.assign(Attempt=["0", "1", "Deferred", "0"] * 10))
    (problem,) = problems(*files)
    assert answered(problem) == {"sheets": {"attempts": {"0": None, "1": None, "Deferred": None}}}
    ratings = read(*files, sheets={"attempts": {"0": 1, "1": 2, "deferred": 1}})
    assert ratings.class_list["attempt"][:3].tolist() == [1, 2, 1]
    assert read(*files, **answered(problem, 1)).class_list["attempt"].isna().all()


def test_a_column_may_say_yes_or_no_to_a_resit():
    table = PEOPLE.drop(columns="Attempt").assign(**{"Resit?": ["No", "Y", "0", "1"] * 10})
    assert read(MARKS, listed(table)).class_list["attempt"][:4].tolist() == [1, 2, 1, 2]


@pytest.mark.parametrize("table", [PEOPLE, PEOPLE[["Student number", "Surname"]]])
def test_numbers_that_could_be_marks_are_asked_about_and_not_shown(table):
    files = MARKS, listed(table.assign(Decile=[1, 7, 3, 9] * 10))
    reading, (problem,) = both(*files)
    assert (problem.code, reading.sheets[1].personal) == ("list_or_marks", True)
    assert not [column for column in reading.sheets[1].columns if column.examples]
    assert read(*files, **answered(problem)).stations == ["S1", "S2", "S3"]


@pytest.mark.parametrize(
    "marks",
    [
        {"Score": 3},
        {"Birth history /10": 3},
        {"Q1": ""},
        {"Empathy": [1, 2] * 20},
        {"SP": [1, 2] * 20},
        {"Washes hands": ["Yes", "No"] * 20},
        {"Result": ["Pass", "Fail"] * 20},
        dict.fromkeys(["Anamnese", "Befund", "Therapie"], ["gut", "schlecht"] * 20),
    ],
    ids=str,
)
def test_marks_beside_names_are_never_taken_for_a_class_list(marks):
    reading, _ = both(MARKS, listed(PEOPLE[["Student number", "Surname"]].assign(**marks)))
    assert reading.sheets[1].state != "class list"


def test_the_office_can_say_which_it_is_and_what_its_columns_hold():
    table = PEOPLE[["Student number", "Surname"]].set_axis(["Nr", "Prüfling"], axis=1).assign(Score=3, Versuch=2)
    roles = {"Prüfling": "name", "Versuch": "attempt"}
    ratings = read(
        MARKS, listed(table), sheets={"by_sheet": {"people.csv": {"holds": "class_list"}}, "list_columns": roles}
    )
    assert ratings.class_list.loc[0, ["name", "attempt"]].tolist() == ["Example", 2]


def test_names_beside_the_marks_stand_in_for_a_list():
    names = dict(zip(NUMBERS, PEOPLE["First name"] + " " + PEOPLE["Surname"], strict=True))
    marks = MARKS.assign(Name=MARKS["candidate"].map(names))
    reading, ratings = both(marks)
    assert dict(ratings.class_list[["candidate", "name"]].to_numpy()) == names
    assert reading.class_list is None


@pytest.mark.parametrize("marks", [MARKS, MARKS[:40]])
def test_the_name_of_whoever_filled_in_a_form_is_not_the_candidates(marks):
    assert read(marks.assign(Name=marks["rater"].map(lambda rater: f"Dr {FIRST[int(rater[-1])]}"))).class_list is None


@pytest.mark.parametrize("more", [{}, {"Station": [1, 2], "Phone": "01632 960000"}, {"ID": [17, 18]}])
def test_a_list_of_raters_is_set_aside(more):
    raters = pd.DataFrame({"Examiner": ["R00", "R01"], "Email": ["a@example.org", "b@example.org"], **more})
    reading, ratings = both(MARKS, listed(raters))
    assert isinstance(ratings, Ratings)
    assert (reading.sheets[1].state, "a@example.org" in reading.other_names) == ("set aside", True)


def test_flags_beside_names_are_never_passed_over():
    concern = {"Concern": ["Left a sharp out", *[""] * 39]}
    reading, _ = both(MARKS, listed(PEOPLE[["Student number", "Surname"]].assign(Station="S1", **concern)))
    assert reading.notes == {"flag": 1}


@pytest.mark.parametrize("columns", [list(PEOPLE), ["Student number", "Surname"]])
def test_flags_in_a_list_are_asked_about_and_then_read_even_for_a_no_show(columns):
    people = pd.concat([PEOPLE, NO_SHOW])[columns].assign(**{"FtP concern": ["Late", *[""] * 39, "Rude"]})
    reading, (problem,) = both(MARKS, listed(people))
    assert (problem.code, "Late" in reading.model_dump_json()) == ("flags_in_doubt", False)
    assert read(MARKS, listed(people), **answered(problem, 1)).notes is None
    ratings = read(MARKS, listed(people), **answered(problem))
    assert ratings.notes[["candidate", "text", "row"]].to_numpy().tolist() == [
        ["041000", "For the whole exam: Late", 2],
        ["077001", "For the whole exam: Rude", 42],
    ]
    assert len(ratings.class_list) == 41
    flags = [f for f in analyse(MARKS, listed(people), **answered(problem)).findings if "flagged" in f.message]
    assert [flag.subject for flag in flags] == ["041000", "077001"]


def test_an_earlier_layout_makes_no_list_of_a_file_with_another_name():
    earlier = {"by_sheet": {"people 2025.csv": {"holds": "class_list"}}}
    assert read(MARKS, sheets=earlier).stations == ["S1", "S2", "S3"]
    assert len(read(MARKS, listed(PEOPLE.assign(Score=3), "people 2026.csv"), sheets=earlier).class_list) == 40


def test_a_list_alone_is_refused_and_not_shown():
    reading, (problem,) = both(listed())
    assert (problem.code, "Ruritanian" in reading.model_dump_json()) == ("no_marks", False)


@pytest.mark.parametrize("heading", ["Score", "Total", "Written paper /100"])
def test_a_list_with_another_exams_score_is_asked_about_and_not_shown(heading):
    files = MARKS, listed(PEOPLE.assign(**{heading: range(50, 90)}))
    reading, (problem,) = both(*files)
    assert (problem.code, reading.sheets[1].personal) == ("list_or_marks", True)
    assert not [text for text in PRIVATE if text in reading.model_dump_json()]
    assert read(*files, **answered(problem)).stations == ["S1", "S2", "S3"]


EXPORT = MARKS.merge(
    PEOPLE[["Student number", "Ethnicity"]].set_axis(["candidate", "Ethnicity"], axis=1).assign(Needs="Dyslexia")
)


def test_personal_columns_beside_the_marks_are_not_shown_or_corrected():
    reading, ratings = both(EXPORT)
    assert (reading.sheets[0].private, ratings.class_list) == (True, None)
    assert not [text for text in PRIVATE if text in reading.model_dump_json()]
    fix = {"file": "marks.csv", "row": 2, "column": "ABCDEFGHIJ"[EXPORT.shape[1] - 2], "value": "Other", "reason": "x"}
    reading, (refused,) = both(EXPORT, corrections=[fix])
    assert (refused.code, "Ruritanian" in reading.model_dump_json()) == ("bad_correction", False)


@pytest.mark.parametrize("lists", [[], [listed(PEOPLE[["Student number", "Surname"]])]])
def test_a_group_can_stand_beside_the_marks(lists):
    ratings = read(EXPORT, *lists, fairness={"groups": ["ethnicity"]})
    assert ratings.class_list["Ethnicity"].tolist() == PEOPLE["Ethnicity"].tolist()
    assert analyse(EXPORT, fairness={"groups": ["ethnicity"]}).candidates[0].name is None
    slip = EXPORT.assign(Ethnicity=["Māori", *EXPORT["Ethnicity"][1:]])
    (problem,) = problems(slip, *lists, fairness={"groups": ["Ethnicity"]})
    assert (problem.code, "Māori" in problem.model_dump_json()) == ("two_groups", False)


def test_an_item_with_a_personal_heading_is_marks():
    table = MARKS[:40].rename(columns={"score": "Airway /20"}).drop(columns="max")
    table["Disability /2"] = [0, 1, 2, 2] * 10
    reading, ratings = both(table)
    assert (set(ratings.scores["item"]), reading.sheets[0].private) == ({"Airway", "Disability"}, False)
