"""How each rater's marks move with something about their candidates, such as coming late or being in one group.

Candidates who differ in that way may differ in ability too. So the slope of their marks from other raters is taken
off, in the proportion in which this rater's marks follow ability: a ceiling flattens both alike.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import digamma, ndtri, polygamma

from osce.effects.fairness.observed import Estimates
from osce.effects.model import GRADES, RatingsModel
from osce.exam.grouping import Floats, Indices, Truths

FEWEST_RATINGS, FEWEST_TO_COMPARE = 10, 3
_SD_OF_LOADINGS = 0.5
_MOST_BORROWED_FREEDOM = 50
_CONFIRMING_ERRORS = 2
_SHARE_FOR_GRADES = 0.05
"""Of the chance that a fair rater is named. The second test needs little, and the first is then hardly weakened."""
_MEDIAN_OVER_MEAN = np.pi / 2


@dataclass(frozen=True)
class Marking:
    """The ratings of live candidates by raters whose marks vary, beside what other raters made of the same people."""

    rows: Indices
    """Among the model's ratings."""
    post: Indices
    panel: Indices
    """For each post."""
    owner: Indices
    """For each post, whose it is: its rater or, to ask about stations, its station."""
    marks: Floats
    grades: Floats
    """NaN where there is none."""
    ability: Floats

    @classmethod
    def of(cls, model: RatingsModel, owner: Indices) -> "Marking":
        posts, ability = model.posts, model.ability_elsewhere(owner)
        rows = np.flatnonzero(~np.isnan(ability))
        grades = model.outcomes[rows, GRADES] if model.has_grades else np.full(len(rows), np.nan)
        given = posts.rating_score[rows], grades
        return cls(rows, posts.rating_post[rows], posts.panel, owner, *given, ability[rows])


class Slopes:
    """Arrays have a value for each owner, which is NaN for one who cannot be judged."""

    def __init__(self, marking: Marking, along: Floats, wanted: Truths | None = None) -> None:
        """`along` has a value for each of the model's ratings, or NaN. Only the `wanted` owners are given a figure."""
        kept = ~np.isnan(along[marking.rows])
        self._marking, self._post, self._along = marking, marking.post[kept], along[marking.rows][kept]
        self._owner = marking.owner[self._post]
        self._x, self._marks, self._grades, self._ability = (
            self._within_posts(each[kept])
            for each in (along[marking.rows], marking.marks, marking.grades, marking.ability)
        )
        posts = np.bincount(marking.owner, np.bincount(self._post, minlength=len(marking.owner)) > 0)
        ratings, self._spread = self._sum(np.ones(len(self._x))), self._sum(self._x**2)
        self._freedom = ratings - posts - 2
        self._is_usable = (ratings >= FEWEST_RATINGS) & (self._freedom >= FEWEST_RATINGS / 2) & (self._spread > 1e-9)
        self._is_judged = self._is_usable & (True if wanted is None else wanted)
        self._is_judged &= self._is_usable.sum() >= FEWEST_TO_COMPARE

    def _within_posts(self, values: Floats) -> Floats:
        """Each less its post's mean. A missing one becomes that mean."""
        return np.nan_to_num(values - pd.Series(values).groupby(self._post).transform("mean").to_numpy())

    def _sum(self, values: Floats) -> Floats:
        return np.bincount(self._owner, values, self._marking.owner.max() + 1).astype(float)

    def _slope(self, values: Floats) -> Floats:
        return self._sum(self._x * values) / np.maximum(self._spread, 1e-9)

    def _off_the_line(self, values: Floats) -> Floats:
        return values - self._slope(values)[self._owner] * self._x

    def _noise(self, left: Floats) -> tuple[Floats, Floats]:
        """Each owner's variance, drawn towards the others' as far as they are alike, and its freedom (Smyth 2004)."""
        freedom, usable = np.maximum(self._freedom, 1), self._is_usable
        own = np.maximum(self._sum(left**2) / freedom, 1e-6)
        logs = (np.log(own) - digamma(freedom / 2) + np.log(freedom / 2))[usable]
        beyond_chance = logs.var(ddof=1) - polygamma(1, freedom[usable] / 2).mean()
        borrowed = min(2 / max(beyond_chance, 1e-9), _MOST_BORROWED_FREEDOM, freedom[usable].sum() / 2)
        return (freedom * own + borrowed * np.exp(logs.mean())) / (freedom + borrowed), freedom + borrowed

    def _less_ability(self, values: Floats) -> tuple[Floats, Floats]:
        """The values less what ability gives each owner's, and the variance that this adds to their slope."""
        own, marks, ability = map(self._off_the_line, (values, self._marks, self._ability))
        rise, run = self._sum(own * ability), self._sum(ability**2)
        # The usual rater gives a point for a point of ability, so any shortfall is due to the error in abilities.
        reliability = max(float(marks @ ability / max(run.sum(), 1e-9)), 0.0)
        usual = rise.sum() / (marks @ ability) if reliability else 1
        noise, _ = self._noise(own - (rise / np.maximum(run, 1e-9))[self._owner] * ability)
        variance = 1 / (reliability**2 * run / noise + _SD_OF_LOADINGS**-2)
        loadings = (reliability * rise / noise + usual / _SD_OF_LOADINGS**2) * variance
        return values - loadings[self._owner] * self._ability, variance * self._slope(self._ability) ** 2

    @cached_property
    def _beyond_ability(self) -> tuple[Floats, Floats]:
        return self._less_ability(self._marks)

    def _estimates(self, values: Floats, more_variance: Floats | float = 0) -> Estimates:
        """Each owner's slope less the middle one. Marks may scatter more at one end, as in one group than another."""
        left = self._off_the_line(values)
        noise, freedom = self._noise(left)
        scatter = left**2 / noise[self._owner]
        line = np.polyval(np.polyfit(self._along, scatter, 1), self._along) / max(scatter.mean(), 1e-9)
        variance = (
            noise * self._slope(self._x * np.maximum(line, 0.25)) / np.maximum(self._spread, 1e-9) + more_variance
        )
        slopes, usable = self._slope(values), self._is_usable
        variance += _MEDIAN_OVER_MEAN * np.median(variance[usable]) / usable.sum()
        gaps = np.where(self._is_judged, slopes - np.median(slopes[usable]), np.nan)
        return Estimates(gaps, np.sqrt(variance), freedom)

    @cached_property
    def estimates(self) -> Estimates:
        if not self._is_judged.any():
            return Estimates(*np.full((3, len(self._is_judged)), np.nan))
        return self._estimates(*self._beyond_ability)

    @cached_property
    def chance(self) -> Floats:
        """Of so steep a slope from a fair rater. One that their grades do not share is seen far more sharply."""
        if not (self._is_judged.any() and self._grades.any()):
            return self.estimates.chance
        known = np.column_stack([self._grades, self._ability, self._x])
        per_grade = np.linalg.lstsq(known, self._marks)[0][0]
        for_grade = self._estimates(*self._less_ability(self._marks - per_grade * self._grades))
        second = np.where(self._agrees(self.estimates, for_grade.value), for_grade.chance, 1)
        return np.asarray(np.minimum(self._chance_in_both / (1 - _SHARE_FOR_GRADES), second / _SHARE_FOR_GRADES))

    @property
    def _chance_in_both(self) -> Floats:
        """By the marks alone, or with the grades as a second measure of the same performances, whichever is clearer."""
        marks, grades, ability = map(self._off_the_line, (self._marks, self._grades, self._ability))
        if marks @ ability <= 0 or grades @ ability <= 0:
            return self.estimates.chance
        # What is left of marks less grades is only the luck of each, so taking some of it off leaves less noise.
        luck = self._marks - self._grades * (marks @ ability) / (grades @ ability)
        noise, left = self._off_the_line(self._beyond_ability[0]), self._off_the_line(luck)
        share = float(np.clip(noise @ left / (left @ left + 1e-9), 0, 1))
        both = self._estimates(*self._less_ability(self._marks - share * luck))
        least = np.minimum(self.estimates.chance, np.where(self._agrees(self.estimates, both.value), both.chance, 1))
        # The two tests are much alike, so asking both costs only this much, by Hunter's bound.
        angle = np.arcsin(np.minimum(share * np.sqrt(left @ left / (noise @ noise + 1e-9)), 1))
        return np.asarray(least + angle / np.pi * np.exp(-(ndtri(least / 2) ** 2) / 2))

    @staticmethod
    def _agrees(estimates: Estimates, direction: Floats) -> Truths:
        return np.asarray(np.sign(direction) * estimates.value > _CONFIRMING_ERRORS * estimates.error)

    @cached_property
    def in_own_marks(self) -> Truths:
        """Whether their marks alone show it too. With few stations, one rater's habit is mirrored in the others."""
        if not self._is_judged.any():
            return self._is_judged
        return self._agrees(self._estimates(self._marks), self.estimates.value)

    def beyond_station(self, if_alone: bool) -> Truths:
        """Whether they differ from the colleagues who marked the same items too, or the station may be the cause."""
        if not self._is_judged.any():
            return self._is_judged
        panel, owner = self._marking.panel, self._marking.owner
        spread, rise = (
            np.bincount(self._post, self._x * each, len(panel)) for each in (self._x, self._beyond_ability[0])
        )
        noise = (self.estimates.error**2 * self._spread)[owner]
        their_spread, their_rise, their_noise = (
            np.bincount(panel, each)[panel] - each for each in (spread, rise, noise * spread)
        )
        share, theirs = spread * (their_spread > 1e-9), np.maximum(their_spread, 1e-9)
        compared = np.bincount(owner, share)
        gap = np.bincount(owner, (share > 0) * rise - share * their_rise / theirs)
        variance = np.bincount(owner, share * noise + share**2 * their_noise / theirs**2)
        is_clear = np.sign(self.estimates.value) * gap > _CONFIRMING_ERRORS * np.sqrt(variance)
        return np.where(compared > 1e-9, is_clear, if_alone)
