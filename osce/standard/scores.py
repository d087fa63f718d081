"""Each candidate's score at each station and in the exam."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.ratings import Ratings
from osce.settings import StandardSettings
from osce.standard.regression import Floats


@dataclass(frozen=True)
class Scores:
    ratings: pd.DataFrame
    """One row a rating, with its percent and grade."""
    stations: pd.DataFrame
    """Candidates by stations: the mean over raters. NaN where a rating is missing or has a blank item."""
    unfinished: pd.DataFrame
    """Candidates by stations: whether a blank item has left a rating with no percent."""
    weights: Floats

    @classmethod
    def of(cls, ratings: Ratings, settings: StandardSettings) -> "Scores":
        rated = ratings.percentages(settings.blank_items)
        cells = rated.groupby(["candidate", "station"], observed=False)["percent"]
        unfinished = (cells.size() > cells.count()).unstack()
        maxima = ratings.station_maxima().to_numpy()
        weights = maxima if settings.weighting == "sum_of_marks" else np.ones(len(maxima))
        return cls(rated, cells.mean().unstack().mask(unfinished), unfinished, weights / weights.sum())

    @property
    def exam(self) -> Floats:
        """NaN for a candidate who lacks a station."""
        return np.asarray((self.stations.to_numpy() * self.weights).sum(axis=1))

    @property
    def complete_parts(self) -> Floats:
        """What each station adds to the exam score, for candidates who have them all."""
        return np.asarray(self.stations.dropna().to_numpy() * self.weights)
