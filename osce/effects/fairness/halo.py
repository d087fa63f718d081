"""Halo: a rater's marks agree across domains more than colleagues' do at the same station."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from osce.effects.contrast import SD_OVER_MAD
from osce.effects.fairness.observed import Estimates
from osce.effects.fairness.slopes import FEWEST_RATINGS
from osce.effects.model import RatingsModel
from osce.exam.grouping import Floats, Indices, Truths
from osce.standard.cuts.regression import Z_95
from osce.standard.scoring.allowances import place_among
from osce.standard.scoring.scores import Scores

_ROOM_AT_THE_ENDS = 0.02
_USUAL_DIFFERENCE, _FEWEST_TO_MEASURE_IT = 0.15, 20
"""Between raters, in the log of their scatter, since some use the ends of an item's scale more than others do."""
_MOST_SCATTER, _CONFIRMING_ERRORS = 0.6, 2


class Halo:
    """Two signs are needed. A ceiling alone makes domains close, and varied candidates make them correlate."""

    def __init__(self, model: RatingsModel, scores: Scores) -> None:
        posts, marked = model.posts, scores.as_marked
        post = place_among(marked.ratings, [(posts.station_of(p), posts.raters[r]) for p, r in enumerate(posts.rater)])
        # A domain that a simulated patient helped to mark is not the rater's own.
        percents = np.where(marked.domains.own_shares > 1 - 1e-9, marked.domains.percents, np.nan)
        panel = np.where((post >= 0) & ~model.apart[post], posts.panel[post], -1)
        tables = [
            table
            for at, rows in pd.Series(panel).groupby(panel).indices.items()
            if at != -1
            for table in _against_colleagues(percents[rows], post[rows])
        ]
        self._raters = len(posts.raters)
        self._posts = pd.concat(tables) if tables else None
        self._rater = posts.rater[self._posts.index] if self._posts is not None else np.empty(0, np.intp)

    def _mean(self, column: str, power: int = 1) -> Floats:
        """Over each rater's posts. With a `power` of 2, it is the variance of such a mean."""
        if self._posts is None:
            return np.full(self._raters, np.nan)
        weights = self._posts["ratings"].to_numpy(float)
        totals = np.bincount(self._rater, weights, self._raters)
        sums = np.bincount(self._rater, weights**power * self._posts[column], self._raters)
        return np.asarray(sums / np.where(totals > 0, totals, np.nan) ** power)

    @cached_property
    def _between(self) -> float:
        """The variance between raters who have no halo, in the log of their scatter."""
        gaps, variances = self._mean("closer"), self._mean("closer_variance", 2)
        if (known := ~np.isnan(gaps)).sum() < _FEWEST_TO_MEASURE_IT:
            return _USUAL_DIFFERENCE**2
        measured = (SD_OVER_MAD * np.median(np.abs(gaps[known]))) ** 2 - np.median(variances[known])
        return max(_USUAL_DIFFERENCE**2 / 4, float(measured))

    @cached_property
    def estimates(self) -> Estimates:
        """Of the log of colleagues' scatter over the rater's own."""
        errors = np.sqrt(self._mean("closer_variance", 2) + self._between)
        return Estimates(self._mean("closer"), errors, self._mean("freedom"))

    @property
    def chance(self) -> Floats:
        """Only too little scatter is halo, so the test has one side."""
        return np.where(self.estimates.value > 0, self.estimates.chance / 2, 1)

    @property
    def is_confirmed(self) -> Truths:
        correlates = self._mean("agreement") > _CONFIRMING_ERRORS * np.sqrt(self._mean("agreement_variance", 2))
        return np.asarray(correlates & (self._mean("closer") > -np.log(_MOST_SCATTER)))

    def in_points(self, logs: Floats, side: int = 0) -> Floats:
        """How much less a candidate's domains differ than they would with colleagues, as an SD.

        The low or high `side` of an interval allows for doubt about colleagues' SD too, and for how far this
        rater's would differ from it anyway. Under a strong halo that is nearly all the doubt there is.
        """
        doubt = side * np.sign(logs) * Z_95 * np.sqrt(self._mean("their_variance", 2) + self._between) / 2
        return np.asarray(self._mean("their_sd") * np.exp(doubt) * (1 - np.exp(-logs / 2)))


def _against_colleagues(percents: Floats, post: Indices) -> Iterator[pd.DataFrame]:
    """One panel's table, with a row for each post that has a colleague."""
    table = pd.DataFrame(percents, index=post).dropna(axis=1, thresh=max(len(post) // 2, 1)).dropna()
    table = table[table.groupby(level=0).transform("size").to_numpy() >= FEWEST_RATINGS] if table.size else table
    if (domains := table.shape[1]) < 2 or table.index.nunique() < 2:
        return
    away = table - table.groupby(level=0).transform("mean")
    level, shared = table.mean(axis=1) / 100, away.mean(axis=1)
    scatter, room = away.var(axis=1), level * (1 - level) + _ROOM_AT_THE_ENDS
    sums = pd.DataFrame({"scatter": scatter, "room": room, "shared": shared**2, "ratings": 1}).groupby(level=0).sum()
    if (sums["scatter"] < 1e-9).all():
        return
    # A rater who gives every domain the same mark has no scatter, and no logarithm.
    own = sums["scatter"].clip(lower=0.02 * sums["scatter"].sum() * sums["ratings"] / len(table))
    expected = room * (own / sums["room"]).reindex(table.index)
    relative = max(((scatter - expected) ** 2).sum() / (expected**2).sum(), 2 / (domains - 1))
    variance = relative * (room**2).groupby(level=0).sum() / sums["room"] ** 2
    of_shared = variance + 2 / (sums["ratings"] - 1)
    logs, ratios = np.log(own / sums["room"]), np.log(sums["shared"].clip(lower=1e-9) / own)
    theirs, others = _middle_of_others(logs), len(sums) - 1
    yield sums[["ratings"]].assign(
        closer=theirs - logs,
        closer_variance=variance + (variance.sum() - variance) / others**2,
        agreement=ratios - _middle_of_others(ratios),
        agreement_variance=of_shared + (of_shared.sum() - of_shared) / others**2,
        their_sd=np.sqrt(np.exp(theirs) * sums["room"] / sums["ratings"]),
        their_variance=(variance.sum() - variance + others * _USUAL_DIFFERENCE**2) / others**2,
        freedom=2 / variance,
    )


def _middle_of_others(values: pd.Series) -> Floats:
    """For each, the median of all but itself. In their order, those from its own place on move up by one."""
    ordered, place = np.sort(values.to_numpy()), values.to_numpy().argsort().argsort()
    low, high = (ordered[at + (at >= place)] for at in ((len(values) - 2) // 2, (len(values) - 1) // 2))
    return np.asarray((low + high) / 2)
