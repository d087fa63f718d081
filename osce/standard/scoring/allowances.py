"""Raters' severity, taken off their marks and grades by the figures that a board has adopted.

This is plain arithmetic on stored figures, and fits no model, so a signed result comes out the same in any version.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from osce.exam.choices.changes import Allowance
from osce.exam.grouping import Floats, Indices, codes, combinations
from osce.exam.names import name_key

MIDDLE = 50
_NO_TAPER = 1e-12


def place_among(rated: pd.DataFrame, posts: Sequence[tuple[str, str]]) -> Indices:
    """For each rating, where its station and rater are in the list, or -1."""
    places = {(name_key(station), name_key(rater)): n for n, (station, rater) in enumerate(posts)}
    stations, raters = (list(map(name_key, rated[column].cat.categories)) for column in ("station", "rater"))
    post, station, rater = combinations(*(codes(rated[column]) for column in ("station", "rater")))
    return np.array([places.get((stations[s], raters[r]), -1) for s, r in zip(station, rater, strict=True)])[post]


def allowed(rated: pd.DataFrame, allowances: Sequence[Allowance]) -> tuple[Floats, Floats]:
    """What is added to each rating's marks, in points of the rater's own items, and to its grade."""
    post = place_among(rated, [(each.station, each.rater) for each in allowances])
    marks, grades, taper = np.array([*((a.marks, a.grades, a.taper) for a in allowances), (0.0, 0.0, 0.0)])[post].T
    # Where everyone has the same grade there is no line, and raters' allowances must not make one.
    has_line = rated.groupby("station")["grade"].transform("nunique").to_numpy() > 1
    return moved_by(rated["own_percent"].to_numpy(), marks, taper), grades * has_line


def stretched(percents: Floats, taper: Floats | float) -> Floats:
    """Points from the middle, on a scale that is drawn out towards 0 and 100%. As the taper nears 1 it is the logit."""
    bend = np.sqrt(np.maximum(taper, _NO_TAPER)) / MIDDLE
    return np.asarray(np.arctanh(bend * (percents - MIDDLE)) / bend)


def moved_by(percents: Floats, allowance: Floats, taper: Floats | float) -> Floats:
    """How far marks move when the allowance is added on the `stretched` scale. With no taper, it is the allowance."""
    bend, away = np.sqrt(np.maximum(taper, _NO_TAPER)) / MIDDLE, np.nan_to_num(percents.clip(0, 100) - MIDDLE)
    step = np.tanh(bend * allowance)
    return np.where(taper == 0, allowance, step / bend * (1 - (bend * away) ** 2) / (1 + bend * away * step))


def gain(percents: Floats, allowance: Floats) -> Floats:
    """How much of an allowance the marks can take, within 0 to 100."""
    return np.asarray(np.clip(percents + allowance, np.minimum(percents, 0), np.maximum(percents, 100)) - percents)
