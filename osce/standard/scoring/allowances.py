"""Raters' severity, taken off their marks and grades by the figures that a board has adopted.

This is plain arithmetic on stored figures, and fits no model, so a signed result comes out the same in any version.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from osce.exam.choices.changes import Allowance
from osce.exam.grouping import Floats, Indices, codes, combinations
from osce.exam.names import name_key


def place_among(rated: pd.DataFrame, posts: Sequence[tuple[str, str]]) -> Indices:
    """For each rating, where its station and rater are in the list, or -1."""
    places = {(name_key(station), name_key(rater)): n for n, (station, rater) in enumerate(posts)}
    stations, raters = (list(map(name_key, rated[column].cat.categories)) for column in ("station", "rater"))
    post, station, rater = combinations(*(codes(rated[column]) for column in ("station", "rater")))
    return np.array([places.get((stations[s], raters[r]), -1) for s, r in zip(station, rater, strict=True)])[post]


def allowed(rated: pd.DataFrame, allowances: Sequence[Allowance]) -> tuple[Floats, Floats]:
    """What is added to each rating's marks, in points of the rater's own items, and to its grade."""
    post = place_among(rated, [(each.station, each.rater) for each in allowances])
    marks, grades = np.array([*((each.marks, each.grades) for each in allowances), (0.0, 0.0)])[post].T
    # Where everyone has the same grade there is no line, and raters' allowances must not make one.
    has_line = rated.groupby("station")["grade"].transform("nunique").to_numpy() > 1
    return marks, grades * has_line


def gain(percents: Floats, allowance: Floats) -> Floats:
    """How much of an allowance the marks can take, within 0 to 100."""
    return np.asarray(np.clip(percents + allowance, np.minimum(percents, 0), np.maximum(percents, 100)) - percents)
