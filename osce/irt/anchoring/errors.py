"""A fit's estimates of items as anchors, with each error split into the item's own and what it shares.

A shared error does not shrink as more items return, so to count it as each item's own would make a link look far
surer than it is.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.exam.choices.anchors import ItemAnchor, SharedError, StationAnchors
from osce.exam.grouping import Floats, Indices, averaging, components, group_means, membership
from osce.irt.curves import D
from osce.irt.posterior import Draws
from osce.results.model import Interval, RaterModel
from osce.standard.cuts.regression import Z_95

_PLACES = 3
_LEAST_OWN_SHARE = 0.25
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class _Panels:
    """A panel is the items of one station that share raters. A simulated patient's items are another."""

    model: RaterModel
    of_item: Indices
    item_raters: Floats
    """Items by raters: each one's share in the item's reported difficulty."""

    @classmethod
    def of(cls, model: RaterModel) -> "_Panels":
        number = {(row.station, row.item): i for i, row in enumerate(model.items)}
        item = np.array([number[pair.station, pair.item] for pair in model.pairs])
        rater = pd.factorize(np.array([pair.rater for pair in model.pairs]))[0]
        station = pd.factorize(np.array([pair.station for pair in model.pairs]))[0]
        post = pd.factorize(station * len(rater) + rater)[0]
        return cls(model, components(item, post)[0], (averaging(item) @ membership(rater)).toarray())

    @property
    def members(self) -> list[Indices]:
        return [np.flatnonzero(self.of_item == panel) for panel in range(self.of_item.max() + 1)]

    @property
    def takers(self) -> Floats:
        most = [max(self.model.items[i].scores for i in items) for items in self.members]
        return np.minimum(most, len(self.model.candidates)).astype(float)

    @property
    def stretch(self) -> Floats:
        """The variance of the log of the spread of a station's performances, which its slopes take up."""
        return 0.5 / self.takers

    def _variance(self, term: str) -> float:
        """With few raters their spread is itself in doubt, which makes the variance to expect larger."""
        return self.model.spreads[term] ** 2 * (1 + 1 / max(self.item_raters.shape[1] - 1, 1))

    def of_raters(self, term: str) -> Floats:
        """The covariance between panels of their raters' mean effect. It is large where raters mark several."""
        shares = group_means(self.item_raters, self.of_item)
        return np.asarray(self._variance(term) * shares @ shares.T)

    def of_own_raters(self, term: str) -> Floats:
        """For each item, the variance of its raters' mean effect."""
        return np.asarray(self._variance(term) * (self.item_raters**2).sum(axis=1))


def from_estimates(model: RaterModel) -> list[StationAnchors]:
    """For a fit that had no anchors. It needs only what every result holds, so any stored one will do."""
    panels = _Panels.of(model)
    at, stations = panels.of_item, np.array([model.items[items[0]].station for items in panels.members])
    luck = model.spreads.get("performance", 0) ** 2 / panels.takers * (stations[:, None] == stations)
    difficulty = _variances([row.difficulty_interval for row in model.items])
    slope = _variances(np.log([row.discrimination_interval for row in model.items]))
    unlinked = _of_unlinked(panels, difficulty - np.diag(luck)[at])
    level, consistency = (
        panels.of_raters("severity") + luck + np.outer(unlinked, unlinked),
        panels.of_raters("consistency"),
    )
    # A reported difficulty includes that year's raters, as a reported discrimination does not.
    own = _less(difficulty, (np.diag(luck) + unlinked**2)[at]) + panels.of_own_raters("interaction")
    own_slope = _less(slope, (np.diag(consistency) + panels.stretch)[at])
    errors = _split(level), _split(consistency), _split(np.diag(panels.stretch))
    return _stations(panels, np.array([row.difficulty for row in model.items]), own, own_slope, errors)


def from_draws(model: RaterModel, draws: Draws) -> list[StationAnchors]:
    """For an anchored fit, whose estimates also share the error of its own link."""
    panels = _Panels.of(model)
    (level, own), (slopes, own_slope) = (
        _within_and_between(values, panels.of_item) for values in (draws.bare_difficulty, draws.log_discrimination)
    )
    # What all the slopes share is the error of the unit, which stretches difficulties too.
    slope = [SharedError(station=each.station) for each in slopes]
    stretch = [
        SharedError(station=_error(variance), exam=each.exam)
        for variance, each in zip(panels.stretch, slopes, strict=True)
    ]
    return _stations(panels, draws.bare_difficulty.mean(axis=1), own, own_slope, (level, slope, stretch))


def _of_unlinked(panels: _Panels, unexplained: Floats) -> Floats:
    """Where a station was taken by only some of several clusters, its items all share the doubt about their level."""
    candidates = panels.model.candidates
    is_apart = (panels.takers < _NEARLY_ALL * len(candidates)) & (len({row.group for row in candidates}) > 1)
    return np.asarray(is_apart * np.sqrt([max(unexplained[items].min(), 0) for items in panels.members]))


def _within_and_between(values: Floats, panel: Indices) -> tuple[list[SharedError], Floats]:
    means, sizes = group_means(values, panel), np.bincount(panel)
    own = (values - means[panel]).var(axis=1) * (sizes / np.maximum(sizes - 1, 1))[panel]
    return _split(np.atleast_2d(np.cov(means)) - np.diag(np.bincount(panel, own) / sizes**2)), own


def _split(covariance: Floats) -> list[SharedError]:
    """One factor takes all the covariance between stations, so the error of their mean stays as it is."""
    variance = np.maximum(np.diag(covariance), 0)
    with_others = np.maximum(covariance.sum(axis=1) - np.diag(covariance), 0) / max(len(covariance) - 1, 1)
    shared = np.minimum(with_others**2 / max(with_others.mean(), 1e-12), variance)
    return [
        SharedError(station=_error(own), exam=_error(rest)) for own, rest in zip(variance - shared, shared, strict=True)
    ]


def _step_variances(panels: _Panels, of_slope: Floats) -> Floats:
    """A result has no intervals for steps, so these come from how often each mark was given."""
    found = []
    for row, slope in zip(panels.model.items, of_slope, strict=True):
        rarity = 1 / np.maximum(row.scores * np.array(row.expected_shares), 1e-3)
        information = (D * row.discrimination) ** 2 / (rarity[1:] + rarity[:-1])
        found.append(np.mean(1 / (1 + information) + slope * np.square(row.steps or 0)))
    # A rater's steps are the same on all their items, so each item gets only its share of what they tell.
    return np.asarray(found + panels.of_own_raters("step") * np.bincount(panels.of_item)[panels.of_item])


def _stations(
    panels: _Panels, difficulty: Floats, variance: Floats, of_slope: Floats, shared: Sequence[list[SharedError]]
) -> list[StationAnchors]:
    rows, of_steps = panels.model.items, _step_variances(panels, of_slope)

    def anchor(i: int) -> ItemAnchor:
        return ItemAnchor(
            item=rows[i].item,
            marks=rows[i].marks,
            difficulty=round(float(difficulty[i]), _PLACES),
            difficulty_error=_error(variance[i]),
            discrimination=round(rows[i].discrimination, _PLACES),
            discrimination_error=_error(of_slope[i]),
            steps=[round(step, _PLACES) for step in rows[i].steps],
            step_error=_error(of_steps[i]) if rows[i].steps else 1,
        )

    return [
        StationAnchors(
            station=rows[items[0]].station, level=level, slope=slope, stretch=stretch, items=list(map(anchor, items))
        )
        for items, level, slope, stretch in zip(panels.members, *shared, strict=True)
    ]


def _variances(intervals: Sequence[Interval] | Floats) -> Floats:
    return np.asarray((np.diff(intervals)[:, 0] / (2 * Z_95)) ** 2)


def _less(variance: Floats, shared: Floats) -> Floats:
    """The shared part is only a guess, so it never takes all of an item's error."""
    return np.maximum(variance - shared, _LEAST_OWN_SHARE * variance)


def _error(variance: float) -> float:
    return round(math.sqrt(variance), _PLACES)
