"""Drift in the exam as a whole: how marks move from raters' first candidates to their last."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import hstack
from scipy.sparse.linalg import lsqr

from osce.effects.fairness.observed import Estimates
from osce.effects.model import RatingsModel
from osce.exam.grouping import Floats, Indices, membership
from osce.exam.order import places_in_the_day
from osce.findings import about_fairness
from osce.findings.finding import Finding
from osce.results.fairness import Effect

_FEWEST_CANDIDATES = 10
_LEAST_REORDERING = 0.05
"""The share of the variance in places that must lie within candidates, to set a candidate against themselves."""


def _places_of(model: RatingsModel) -> Floats:
    """For each of the model's ratings. A video is no part of a rater's day."""
    places = np.full(len(model.live), np.nan)
    places[model.live] = places_in_the_day(model.posts.ratings.assign(**model.posts.facets)[model.live])
    return places


class _Trend:
    """The slope of marks on the place in the day, in the ratings that have one."""

    def __init__(self, model: RatingsModel, places: Floats) -> None:
        posts, known = model.posts, ~np.isnan(places)
        self._places, self._marks = places[known], posts.rating_score[known]
        self._post, self._candidate = (
            pd.factorize(each[known])[0] for each in (posts.rating_post, posts.rating_candidate)
        )
        self.candidates = int(self._candidate.max(initial=-1)) + 1

    def _slope(self, *held: Indices) -> tuple[Estimates, float]:
        """With an effect for each level of what is `held`, and the variance in places that this leaves."""
        design = hstack([membership(level) / np.sqrt(np.bincount(level)) for level in held], format="csr")
        x, y = (each - design @ lsqr(design, each, atol=1e-10, btol=1e-10)[0] for each in (self._places, self._marks))
        spread, people = max(x @ x, 1e-9), self.candidates
        slope = x @ y / spread
        # One candidate's marks go together, so their pulls are added first.
        pulls = np.bincount(self._candidate, x * (y - slope * x)) / spread
        error = np.sqrt(pulls @ pulls * people / (people - 2) * len(x) / max(len(x) - self._post.max() - 1, 1))
        return Estimates(*np.array([[slope], [error], [people - 2]])), spread

    @cached_property
    def slopes(self) -> tuple[Estimates, Estimates | None] | None:
        """As observed, and for the same candidates where they came early to some raters and late to others."""
        if self.candidates < _FEWEST_CANDIDATES:
            return None
        (observed, spread), (same, left) = self._slope(self._post), self._slope(self._post, self._candidate)
        return (observed, same if left > _LEAST_REORDERING * spread else None) if spread > 1e-6 else None

    @property
    def clear(self) -> float:
        """The best of its slopes, or zero if that may be chance."""
        best = self.slopes and (self.slopes[1] or self.slopes[0])
        return float(best.value[0]) if best and best.are_clear()[0] else 0


class ExamDrift:
    def __init__(self, model: RatingsModel) -> None:
        self._model, self.places = model, _places_of(model)
        self._trend = _Trend(model, self.places)
        self._slopes = self._trend.slopes

    @cached_property
    def effects(self) -> list[Effect]:
        if self._slopes is None:
            return []
        observed, same = self._slopes
        figures = {"observed": observed.point(0), "observed_interval": observed.interval(0)}
        figures["from_raters"] = same.point(0) if same else None
        figures["from_raters_interval"] = same.interval(0) if same else None
        about = {"facet": "order", "level": "first to last", "kind": "order", "whole_exam": False}
        return [Effect.model_validate(about | figures | {"candidates": self._trend.candidates})]

    def findings(self) -> Iterator[Finding]:
        if self._slopes and abs(points := self._trend.clear) >= about_fairness.NOTABLE_GAP and self._is_shared(points):
            observed, same = self._slopes
            if ends := (same or observed).interval(0):
                yield about_fairness.exam_drift(points, ends, same is not None)

    def _is_shared(self, points: float) -> bool:
        """Whether it is still clear without the rater who adds most to it. One person's drift is not the exam's."""
        posts, known = self._model.posts, ~np.isnan(self.places)
        rater = (posts.rater if len(posts.raters) > 1 else np.arange(len(posts)))[posts.rating_post]
        if len(set(rater[known])) == 1:
            return len(posts) == 1
        places = pd.Series(self.places)
        away = (places - places.groupby(posts.rating_post).transform("mean")).fillna(0)
        most = np.bincount(rater[known], (points * away * posts.rating_score)[known]).argmax()
        return _Trend(self._model, np.where(rater == most, np.nan, self.places)).clear * points > 0

    def unknowns(self) -> Iterator[Finding]:
        if self._slopes is None:
            yield about_fairness.order_unclear()
        else:
            yield about_fairness.cause_of_drift(self._slopes[1] is not None)
