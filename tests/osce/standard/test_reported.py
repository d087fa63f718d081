"""The mark for the record, worked by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from osce.exam.choices.regulations import Reporting
from osce.results.standard import Candidate
from osce.standard.rule.reported import band_of, printed_mark, reported_mark

AS_50 = {"pass_mark_as": 50}


@pytest.mark.parametrize(
    ("score", "passed", "is_resit", "reporting", "mark"),
    [
        (0, False, False, AS_50, 0),
        (30, False, False, AS_50, 25),
        (60, True, False, AS_50, 50),
        (80, True, False, AS_50, 75),
        (100, True, False, AS_50, 100),
        (80, True, False, {"pass_mark_as": 40}, 70),
        (80, True, False, {}, 80),
        (80, True, True, AS_50, 75),
        (80, True, True, AS_50 | {"cap_resits": True}, 50),
        (80, True, True, {"cap_resits": True}, 60),
        (30, False, True, AS_50 | {"cap_resits": True}, 25),
        (80, False, False, AS_50, 75),
        (80, False, False, AS_50 | {"hold_fails_below": True}, 49),
        (80, False, False, AS_50 | {"hold_fails_below": True, "decimal_places": 1}, 49.9),
        # Or a near miss would be reported above a higher score that fails on another clause.
        (59.9, False, False, AS_50 | {"hold_fails_below": True}, 49),
        (59.9, False, False, AS_50 | {"decimal_places": 0}, 49),
        (71.6, True, False, AS_50 | {"decimal_places": 0}, 65),
    ],
)
def test_a_mark_about_a_pass_mark_of_60(score, passed, is_resit, reporting, mark):
    assert reported_mark(score, 60, passed, is_resit, Reporting(**reporting)) == approx(mark)


def test_bands_start_at_their_own_mark():
    reporting = Reporting(bands={"Distinction": 75, "Merit": 65})
    assert [band_of(mark, reporting) for mark in (64.99, 65, 74.99, 75)] == [None, "Merit", "Merit", "Distinction"]


@given(st.floats(-2, 2), st.floats(30, 70), st.sampled_from([None, 40, 50]), st.integers(0, 2), st.booleans())
def test_rounding_never_carries_a_mark_across_the_pass_mark(above, pass_mark, pass_mark_as, places, in_the_rule):
    above = round(above, 6)
    reporting = Reporting(pass_mark_as=pass_mark_as, decimal_places=places if in_the_rule else None)
    mark = reported_mark(pass_mark + above, pass_mark, above >= 0, False, reporting)
    row = Candidate(
        candidate="1", score=1, stations=[], decision="pass", reasons=[], margin=0, pass_mark=pass_mark, reported=mark
    )
    printed = float(printed_mark(row, reporting, places))
    assert (printed >= (pass_mark_as or pass_mark) - 1e-9) == (above >= 0)
    assert abs(printed - mark) <= 10**-places + 1e-9


def test_a_mark_is_not_printed_as_if_it_were_in_the_next_band():
    row = Candidate(
        candidate="1", score=1, stations=[], decision="pass", reasons=[], margin=0, pass_mark=50, reported=64.7
    )
    assert printed_mark(row, Reporting(bands={"Merit": 65}), 0) == "64"


def test_a_result_from_before_marks_were_reported_gives_its_score():
    row = Candidate(candidate="1", score=49.996, stations=[], decision="fail", reasons=[], pass_mark=50, margin=-0.004)
    assert printed_mark(row, Reporting()) == "49.99"
