"""However an exam is written down, it is the same exam."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from osce.exam.ratings import RATING
from tests.support import analyse, codes, item_marks, read, totals, upload, workbook

MARKS = item_marks().replace("Dr A", "Dr Müller")
TEXT = MARKS.to_csv(index=False)


def contents(ratings):
    return ratings.scores.astype(object).to_dict("records"), ratings.grades.astype(object).to_dict("records")


def as_rows(table):
    return [list(table.columns), *table.to_numpy().tolist()]


def item_columns(marks):
    return marks.pivot(index=[*RATING, "max", "global"], columns="item", values="score").reset_index()


FORMS = {
    "byte order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.replace(",", "\t").encode("utf-16"),
    "Windows": TEXT.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "semicolons": TEXT.replace(",", ";"),
    "spaces": TEXT.replace(",", " , "),
    "decomposed accents": TEXT.replace("ü", "u\u0308"),
    "one name in capitals": TEXT.replace("Dr B", "DR B", 3),
    "a stray full stop": TEXT.replace("History", "History.", 2),
    "full-width letters and digits": TEXT.replace("Q1,0", "\uff31\uff11,\uff10", 2),
    "scientific format": TEXT.replace(",2,", ",2.00E+00,"),
    "title and empty rows": "Finals, June\n\n" + TEXT.replace("\n", "\n,,,,,,\n", 5),
    "repeated header": TEXT + TEXT.partition("\n")[0],
    "synonyms": MARKS.set_axis(
        ["Student ID", "Case", "Examiner", "Question", "Mark", "Out of", "Global rating"], axis=1
    ),
    "comments": MARKS.assign(comments='He said "fine", and left'),
    "item columns": item_columns(MARKS),
    "item columns and their total": item_columns(MARKS).eval("Total = Q1 + Q2 + Q3 + Q4"),
    "workbook": workbook(Marks=as_rows(MARKS), Notes=[["Checked by the office"]]),
    "workbook of item columns": workbook(Marks=as_rows(item_columns(MARKS))),
}


def test_the_plain_layout_is_read_as_written():
    ratings = read(MARKS)
    written = MARKS.drop(columns="global").sort_values([*RATING, "item"])
    assert ratings.scores.astype(object).to_dict("records") == written.to_dict("records")
    assert list(ratings.grades["grade"]) == list(MARKS.groupby(RATING)["global"].first())


@pytest.mark.parametrize("form", FORMS)
def test_other_forms_give_the_same_ratings(form):
    assert contents(read(FORMS[form])) == contents(read(MARKS))


def test_candidates_as_columns():
    marks = MARKS.drop(columns="global")
    wide = marks.pivot(index=["station", "item", "rater", "max"], columns="candidate", values="score").reset_index()
    assert contents(read(wide)) == contents(read(marks))


def test_a_file_for_each_station():
    marks = totals()
    files = [upload(rows.drop(columns="station"), f"{name}.csv") for name, rows in marks.groupby("station")]
    assert contents(read(*files)) == contents(read(marks))


@given(st.integers(0, 10_000), st.permutations(list(MARKS.columns)), st.sampled_from(",;\t"), st.booleans())
def test_any_order_of_rows_and_columns(seed, columns, separator, wide):
    marks = item_marks(seed, candidates=5)
    table = (item_columns(marks) if wide else marks[columns]).sample(frac=1, random_state=seed)
    assert contents(read(table.to_csv(index=False, sep=separator))) == contents(read(marks))


def test_identifiers_are_text():
    ratings = read("candidate,score,max\n007,1,2\n7,1,2\nNA,1,2\n1e3,1,2\n")
    assert sorted(ratings.candidates) == ["007", "1e3", "7", "NA"]


def test_an_item_belongs_to_its_station():
    assert analyse(pd.concat([MARKS, MARKS.assign(station="Suturing")])).counts.items == 8


@pytest.mark.parametrize("absence", ["", "ABS", "dna", "NA", "-", "-1"])
def test_a_mark_never_given_is_no_score(absence):
    ratings = read(f"candidate,score,max\na,1,2\nb,{absence},2\n")
    assert (ratings.candidates, list(ratings.scores["candidate"])) == (["a", "b"], ["a"])


def test_decimal_commas():
    assert list(read("candidate;score;max\na;1,5;2\n").scores["score"]) == [1.5]


def test_an_exact_repeat_counts_once():
    ratings = read(pd.concat([MARKS, MARKS.head(1)]))
    assert contents(ratings) == contents(read(MARKS))
    assert "repeated_rows" in codes(ratings)


@pytest.mark.parametrize(
    ("column", "code"), [("global", "no_global_grades"), ("rater", "no_rater_model"), ("max", "maximum_assumed")]
)
def test_what_a_missing_column_costs_is_said(column, code):
    assert code in codes(analyse(item_marks(raters=1).drop(columns=column)))
