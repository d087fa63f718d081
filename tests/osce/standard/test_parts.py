"""Weights, and a station that a rater and a simulated patient mark between them. The figures are worked by hand."""

from pytest import approx

from tests.support import analyse, codes, read

HEADER = "candidate,rater,item,score,max,global\n"
MARKS = HEADER + "".join(
    f"{name},{rater},Q1,{q1},4,{grade}\n{name},{rater},Q2,{q2},4,{grade}\n{name},Patient,Empathy,{empathy},2,\n"
    for name, rater, q1, q2, empathy, grade in [
        ("a", "Dr A", 1, 1, 0, 1),
        ("b", "Dr A", 2, 1, 1, 2),
        ("c", "Dr B", 3, 3, 2, 4),
        ("d", "Dr B", 4, 4, 2, 5),
    ]
)


def scores(marks, **settings):
    return [row.score for row in analyse(marks, **settings).candidates]


def test_the_two_add_up_to_one_score_and_one_point_on_the_line():
    result = analyse(MARKS)
    assert [row.score for row in result.candidates] == approx([20, 40, 80, 100])
    assert (result.standard.cut, result.regressions.stations[0].n) == (approx(40), 4)
    assert not codes(result) & {"missing_grades", "blank_items"}


def test_each_is_judged_only_on_their_own_items():
    raters = {row.rater: row for row in analyse(MARKS).raters}
    assert [grade.mean for grade in raters["Dr A"].grades] == approx([25, 37.5])
    assert raters["Patient"].mean_score == approx(62.5)


def test_a_second_rater_is_averaged_with_the_first_and_not_with_the_patient():
    assert scores(MARKS + "a,Dr B,Q1,3,4,2\na,Dr B,Q2,3,4,2\n")[0] == approx(40)


def test_a_missing_part_leaves_no_decision():
    assert scores(MARKS.replace("b,Patient,Empathy,1,2,\n", "")) == [approx(20), None, approx(80), approx(100)]


def test_the_patients_marks_go_with_a_rater_who_is_dropped():
    drop = {"action": "drop_rater", "rater": "Dr A", "reason": "Unwell"}
    result = analyse(MARKS, changes=[drop], standard={"blank_items": "prorate"})
    assert [row.score for row in result.candidates] == [None, None, approx(80), approx(100)]


def test_weights_multiply_marks_and_maxima_and_the_trace_shows_them():
    marks = "candidate,Q1,Q2\nOut of,2,4\nWeight,3,1\na,1,4\n"
    assert scores(marks) == approx([70])
    assert scores(marks, sheets={"weights": {"Q1": 0}}) == approx([100])
    ratings = read(marks)
    assert [(score.score, score.max, score.weight) for score in ratings.traced("a", ratings)] == [(3, 6, 3), (4, 4, 1)]
