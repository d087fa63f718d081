"""Each candidate's score at each station and in the exam."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osce.exam.changes import Absence, DropRater
from osce.exam.grouping import Floats
from osce.exam.names import name_key
from osce.exam.ratings import Ratings
from osce.exam.settings import Settings

Truths = NDArray[np.bool_]


@dataclass(frozen=True)
class Scores:
    """Arrays are candidates by stations."""

    ratings: pd.DataFrame
    """One row a rating, with its percent, grade and facets."""
    candidates: list[str]
    stations: list[str]
    marked: Floats
    """The mean over raters. NaN where a rating is missing or has a blank item."""
    unfinished: Truths
    """Whether a blank item has left a rating with no percent."""
    withdrawn: Truths
    """Whether the only marks there were have been dropped, or are only for linking."""
    zeroed: Truths
    excused: Truths
    """Whether the candidate is judged without this station."""
    weights: Floats

    @classmethod
    def of(cls, ratings: Ratings, settings: Settings, before_changes: Ratings) -> "Scores":
        rated = ratings.percentages(settings.standard.blank_items)
        cells = rated.groupby(["candidate", "station"], observed=False)["percent"]
        given, unfinished = cells.size().unstack(), (cells.size() > cells.count()).unstack().to_numpy()
        maxima = ratings.station_maxima().to_numpy()
        weights = maxima if settings.standard.weighting == "sum_of_marks" else np.ones(len(maxima))
        marked = np.where(unfinished, np.nan, cells.mean().unstack().to_numpy())
        rulings = _rulings(given == 0, settings, before_changes.context)
        return cls(rated, ratings.candidates, ratings.stations, marked, unfinished, *rulings, weights / weights.sum())

    @cached_property
    def absent(self) -> Truths:
        return np.asarray(np.isnan(self.marked) & ~self.unfinished & ~self.withdrawn)

    @cached_property
    def counted(self) -> Floats:
        return np.where(self.zeroed, 0, self.marked)

    @cached_property
    def own_weights(self) -> Floats:
        weights = np.where(self.excused, 0, self.weights)
        return np.asarray(weights / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)[:, None])

    @cached_property
    def exam(self) -> Floats:
        """NaN for a candidate who lacks a station, until the board rules on it."""
        return np.asarray((np.where(self.excused, 0, self.counted) * self.own_weights).sum(axis=1))

    @cached_property
    def complete(self) -> Floats:
        """The rows of candidates who were marked at every station."""
        return np.asarray(self.marked[~np.isnan(self.marked).any(axis=1)])


def _rulings(lacking: pd.DataFrame, settings: Settings, context: pd.DataFrame) -> tuple[Truths, Truths, Truths]:
    """Withdrawn, zeroed and excused. A ruling on one candidate outranks one on everyone, and a later an earlier."""
    zeroed, excused = np.zeros((2, *lacking.shape), dtype=bool)

    def lost(ratings: pd.DataFrame) -> Truths:
        seen = ratings.groupby(["candidate", "station"], observed=False).size().unstack()
        return np.asarray((seen.reindex_like(lacking) > 0).to_numpy() & lacking.to_numpy())

    withdrawn = lost(context)
    for change in settings.changes:
        if isinstance(change, DropRater):
            theirs = _named(context["rater"], change.rater) & _named(context["station"], change.station)
            excused[lost(context[theirs])] = change.prorate
    absences = [change for change in settings.changes if isinstance(change, Absence)]
    for ruling in sorted(absences, key=lambda ruling: ruling.candidate is not None):
        theirs = _named(lacking.index.to_series(), ruling.candidate)[:, None] & lacking.to_numpy()
        # Whoever's marks were set aside was not absent: they are never given zero, and are pro-rated only by name.
        if ruling.action == "zero" or ruling.candidate is None:
            theirs &= ~withdrawn
        zeroed[theirs], excused[theirs] = ruling.action == "zero", ruling.action == "prorate"
    return withdrawn, zeroed, excused


def _named(names: pd.Series, wanted: str | None) -> Truths:
    """Everyone, if no one is named."""
    key = wanted and name_key(wanted)
    return names.isin([name for name in names.unique() if not key or name_key(name) == key]).to_numpy()
