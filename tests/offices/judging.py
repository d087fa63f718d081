"""What became of a simulated exam when it was read."""

import math

from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings
from osce.sheets import acceptance
from tests.offices import written


def differences(exam, ratings):
    """Every way in which the ratings would give another result than the exam's true marks."""
    rated, truth = ratings.percentages("no_decision"), exam.truth()
    # A file that is the whole upload has no need of its station's name.
    stations = dict(zip(ratings.stations, exam.stations, strict=False)) if len(exam.stations) == 1 else {}
    borderline = ratings.scale.borderline if ratings.scale else math.nan
    found = [
        ((row.candidate, stations.get(row.station, row.station)), (row.percent, row.grade - borderline))
        for row in rated.itertuples()
    ]
    wrong = [(key, read, truth.get(key)) for key, read in found if not _close(read, truth.get(key))]
    wrong += [(key, None, truth[key]) for key in truth.keys() - dict(found).keys()]
    wrong += [(name, "listed", None) for name in set(ratings.candidates) - set(exam.candidates)]
    return wrong + [("ratings", len(found), len(truth))] * (len(found) != len(truth))


def _close(read, true):
    return true is not None and all(abs(a - b) < 1e-6 for a, b in zip(read, true, strict=True))


def outcome(plan):
    """ "right", "asked" or "wrong", with the problems or the differences."""
    exam, files = written(plan)
    _, ratings = acceptance.check(files, Settings())
    if not isinstance(ratings, Ratings):
        return "asked", ratings
    wrong = differences(exam, ratings)
    return "wrong" if wrong else "right", wrong
