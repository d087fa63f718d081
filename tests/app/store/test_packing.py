import pytest
from pandas.testing import assert_frame_equal

from app.store.packing import pack, unpack
from tests.support import item_marks, ragged_marks, read, totals


@pytest.mark.parametrize(
    "marks", [item_marks().replace("Dr A", "Ōno 大野"), ragged_marks(), totals().drop(columns="rater")]
)
def test_ratings_come_back_as_they_were(marks):
    ratings = read(marks)
    again = unpack(pack(ratings))
    assert_frame_equal(again.scores, ratings.scores)
    assert_frame_equal(again.grades, ratings.grades)
    assert (again.scale, again.findings) == (ratings.scale, ratings.findings)
