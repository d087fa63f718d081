import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from osce.exam.grouping import contrasts, membership
from osce.irt.choice import choose
from tests import support
from tests.support import analyse, codes, item_marks, ragged_marks, read


def test_items_keep_the_categories_that_they_never_used():
    marks = item_marks()
    marks.loc[marks["item"] == "Q1", "score"] = 2
    assert support.design(marks).scales == [(0, 1, 2)]


def test_half_marks_and_uneven_scales_are_ordered_categories():
    assert support.design(ragged_marks()).scales == [(0, 0.5, 1), (0, 1), (0, 1, 2), (0, 1, 2, 3), (0, 2, 3, 4)]


def digest_of(marks):
    return choose(read(marks), "auto").digest()


def test_the_digest_follows_the_marks_and_not_their_order():
    marks = item_marks()
    digest = digest_of(marks)
    assert digest_of(marks[::-1]) == digest
    marks.loc[0, "score"] += 1
    assert digest_of(marks) != digest


def test_raters_are_linked_through_a_chain_of_shared_candidates():
    result = analyse(ragged_marks())
    assert {rater.rater: rater.group for rater in result.raters} == {
        "R1": 1,
        "R2": 1,
        "R3": 1,
        "R4": 2,
        "R5": 2,
        "R6": 2,
    }
    assert (result.linking.linked, result.linking.groups) == (False, 2)


def test_the_model_follows_the_marks():
    def chosen(*tables, name="auto"):
        return choose(read(*tables), name).model

    by_totals = support.totals(candidates=24)
    assert [chosen(marks) for marks in (item_marks(), ragged_marks(), by_totals)] == ["interaction", "pooled", "totals"]
    assert chosen(by_totals, name="pooled") == chosen(pd.concat([item_marks(), by_totals])) == "totals"


def test_more_than_thirty_categories_leave_the_standard_and_the_model_of_totals():
    marks = item_marks()
    marks = marks.assign(score=marks["score"] * 20 + np.arange(len(marks)) % 20, max=60)
    assert choose(read(marks), "auto").model == "totals"
    result = analyse(marks, model={"name": "interaction"})
    assert "no_rater_model" in codes(result)
    assert result.standard is not None


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40))
def test_contrasts_are_orthonormal_and_sum_to_zero_in_each_group(labels):
    group = np.unique(labels, return_inverse=True)[1]
    basis = contrasts(group).toarray()
    assert basis.T @ basis == approx(np.eye(len(group) - group.max() - 1))
    assert membership(group).T @ basis == approx(0)
