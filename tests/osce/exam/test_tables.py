"""The quick groups and joins give what pandas's own do."""

import numpy as np
import pandas as pd
import pytest

from osce.exam.tables import Groups, joined, met

KEYS = ["left", "right"]


def table(rows, left=("z", "unused", "a", "m"), seed=0):
    rng = np.random.default_rng(seed)
    used = [name for name in left if name != "unused"]
    return pd.DataFrame(
        {
            "left": pd.Categorical(rng.choice(used, rows), left),
            "right": pd.Categorical(rng.choice(list("pqrs"), rows), list("srqp")),
            "value": np.where(rng.random(rows) < 0.2, np.nan, rng.random(rows)),
        }
    )


@pytest.mark.parametrize("rows", [0, 1, 15, 200])
def test_groups_are_those_of_a_groupby(rows):
    given = table(rows)
    groups, expected = Groups(given, KEYS), given.groupby(KEYS, as_index=False)["value"].agg(["mean", "size"])
    found = groups.table(mean=groups.of("value", "mean"), size=groups.sizes)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)
    assert groups.names() == list(expected[KEYS].itertuples(index=False, name=None))
    assert list(Groups(given, ["left"]).distinct("right")) == list(given.groupby("left")["right"].nunique())
    counts = given.groupby(KEYS, observed=False).size().to_numpy().reshape(4, 4)
    assert (met(given, *KEYS).to_numpy() == (counts > 0)).all()


@pytest.mark.parametrize("rows", [0, 6, 200])
def test_a_join_goes_by_the_names_whatever_their_codes(rows):
    given, other = table(30)[KEYS][::2], table(rows, ("m", "new", "z", "newer"), seed=1).drop_duplicates(KEYS)
    expected = given.astype(object).merge(other.astype(dict.fromkeys(KEYS, object)), how="left")
    found = joined(given, other, KEYS, ["value"])
    pd.testing.assert_frame_equal(found.astype(dict.fromkeys(KEYS, object)), expected, check_exact=True)
