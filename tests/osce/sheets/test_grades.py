"""A scale misread by one grade moves the standard by a whole grade."""

import pytest
from pytest import approx

from tests.support import analyse, codes, problems, totals


def graded(*labels):
    marks = totals()
    return marks.assign(**{"global": [labels[grade - 1] for grade in marks["global"]]})


def cut(marks, **standard):
    return analyse(marks, standard=standard).standard.cut


def test_one_to_five_is_assumed_aloud():
    result = analyse(totals())
    assert result.regressions.scale.borderline == 2
    assert "grades_assumed" in codes(result)


def test_the_usual_words():
    assert cut(graded("Fail", "borderline", "Pass", "GOOD", "Excellent")) == approx(cut(totals()))


def test_borderline_lies_midway_between_borderline_fail_and_pass():
    marks = graded("Clear fail", "Borderline fail", "Borderline pass", "Good pass", "Excellent")
    assert cut(marks) == approx(cut(totals(), borderline_grade=2.5))


def test_a_grade_that_nobody_was_given_is_asked_about_and_never_inserted():
    words = graded("Fail", "Borderline", "Pass", "Pass", "Excellent")
    (problem,) = problems(words)
    without, with_it = (cut(words, **answer.settings["standard"]) for answer in problem.question.answers)
    assert without == approx(cut(graded(1, 2, 3, 3, 4), borderline_grade=2))
    assert with_it == approx(cut(graded(1, 2, 3, 3, 5)))


@pytest.mark.parametrize(
    ("labels", "answer"),
    [
        ((0, 1, 2, 3, 4), {"borderline_grade": 1}),
        ((5, 4, 3, 2, 1), {"grades": [5, 4, 3, 2, 1], "borderline_grade": 4}),
        ("EDCBA", {"grades": list("EDCBA"), "borderline_grade": "D"}),
    ],
)
def test_any_other_scale_is_asked_about(labels, answer):
    assert [problem.code for problem in problems(graded(*labels))] == ["grades_in_doubt"]
    assert cut(graded(*labels), **answer) == approx(cut(totals()))


def test_a_slip_off_the_scale_is_refused_at_its_row():
    marks = totals()
    marks.loc[7, "global"] = 33
    assert [(problem.code, problem.row) for problem in problems(marks)] == [("grade_off_scale", 9)]


def test_a_borderline_grade_off_the_scale_is_refused():
    assert "not on the scale" in problems(totals(), standard={"borderline_grade": 7})[0].message
