"""Sites, days, sessions, circuits and simulated patients: each level against the whole exam."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from osce.effects.fairness.observed import Estimates, Margins, as_passes, level_means, pass_rate
from osce.effects.fairness.raters_part import RatersPart
from osce.exam.facets import Facet, facets_in, levels_of
from osce.exam.grouping import Floats, Indices, codes
from osce.findings import about_fairness
from osce.findings.about_fairness import Extremes
from osce.findings.finding import Finding
from osce.results.fairness import Effect

_NEARLY_ALL = 0.9
_FEWEST_FOR_A_FINDING = 8


@dataclass(frozen=True)
class Sample:
    """What the levels' figures are taken over: whole exams, or single ratings."""

    level: Indices
    candidate: Indices
    score: Floats
    margin: Floats
    passed: Floats

    @classmethod
    def of_candidates(cls, margins: Margins, level: Indices, verdicts: Indices | None) -> "Sample":
        """`level` is -1 for anyone who is left out."""
        who, (score, margin) = (
            np.flatnonzero(level >= 0),
            map(margins.over_stations, (margins.scores.marked, margins.at_stations)),
        )
        passed = np.full(len(level), np.nan) if verdicts is None else as_passes(verdicts)
        return cls(level[who], who, score[who], margin[who], passed[who])

    @classmethod
    def of_ratings(cls, margins: Margins, level: Indices) -> "Sample":
        """Each is set against its own station, or a patient at an easy one would seem generous."""
        rows, rated = np.flatnonzero(level >= 0), margins.scores.ratings
        candidate, station = (each[rows] for each in margins.cells)
        score = rated["percent"].to_numpy()[rows]
        margin = score - margins.cuts[codes(rated["station"])[rows]]
        margin -= pd.Series(margin).groupby(station).transform("mean").to_numpy()
        passed = margins.judge.stations_passed[candidate, station].astype(float) if margins.judge else np.nan * score
        return cls(level[rows], candidate, score, margin, passed)

    @cached_property
    def gaps(self) -> Estimates:
        return level_means(self.margin, self.level, self.candidate, less_everyone=True)

    def figures(self, from_raters: Estimates | None) -> Iterator[dict[str, Any]]:
        """For each level, the fields of its `Effect`."""
        means = level_means(self.score, self.level, self.candidate)
        for at, rows in enumerate(pd.Series(self.level).groupby(self.level).indices.values()):
            rate, rate_interval = pass_rate(self.passed[rows])
            yield {
                "candidates": len(set(self.candidate[rows].tolist())),
                "mean": means.point(at),
                "mean_interval": means.interval(at),
                "observed": self.gaps.point(at),
                "observed_interval": self.gaps.interval(at),
                "from_raters": from_raters.point(at) if from_raters else None,
                "from_raters_interval": from_raters.interval(at) if from_raters else None,
                "pass_rate": rate,
                "pass_rate_interval": rate_interval,
            }


def differs(estimates: Estimates) -> bool:
    """Whether some level is clearly apart from the exam, allowing for how many were looked at."""
    return bool(estimates.are_clear(max((~np.isnan(estimates.value)).sum() - 1, 1)).any())


def extremes(low: Effect, high: Effect) -> Extremes:
    raters = None if low.from_raters is None or high.from_raters is None else high.from_raters - low.from_raters
    observed = high.observed - low.observed
    return Extremes(facet=low.facet, low=low.level, high=high.level, observed=observed, from_raters=raters)


class Levels:
    """The levels of one facet, such as the sites."""

    def __init__(self, facet: Facet, margins: Margins, raters: RatersPart | None) -> None:
        self.facet, self._margins, self._raters = facet, margins, raters
        named = levels_of(margins.scores.ratings, facet.name).where(margins.counts).cat.remove_unused_categories()
        self.names, self.of_ratings = list(named.cat.categories), codes(named)

    @cached_property
    def _of_candidates(self) -> Indices | None:
        """Each one's level, if nearly all stayed in one. Whoever did not is left out."""
        known = self.of_ratings >= 0
        own = pd.Series(self.of_ratings[known]).groupby(self._margins.cells[0][known]).agg(["min", "max"])
        stayed = own.loc[own["min"] == own["max"], "min"]
        is_complete = np.bincount(self._margins.cells[0], self._margins.weights * known)[own.index] > 0.5
        if (is_complete & (own["min"] == own["max"])).mean() < _NEARLY_ALL or stayed.nunique() < len(self.names):
            return None
        return stayed.reindex(range(len(self._margins.shares)), fill_value=-1).to_numpy()

    @cached_property
    def _sample(self) -> Sample:
        margins = self._margins
        if self._of_candidates is None:
            return Sample.of_ratings(margins, self.of_ratings)
        return Sample.of_candidates(margins, self._of_candidates, margins.judge.verdicts() if margins.judge else None)

    @cached_property
    def _from_raters(self) -> Estimates | None:
        margins, own = self._margins, self._of_candidates
        level, weights = (
            (self.of_ratings, margins.counts.astype(float)) if own is None else (own[margins.cells[0]], margins.weights)
        )
        return self._raters.of(level, weights, self.facet.name) if self._raters else None

    @cached_property
    def effects(self) -> list[Effect]:
        whole = self._of_candidates is not None
        return [
            Effect(facet=self.facet.name, level=name, kind="facet", whole_exam=whole, **figures)
            for name, figures in zip(self.names, self._sample.figures(self._from_raters), strict=True)
        ]

    def findings(self) -> Iterator[Finding]:
        """A gap counts only where candidates took their whole exam at one level. Elsewhere it evens out."""
        large = np.array([row.candidates >= _FEWEST_FOR_A_FINDING for row in self.effects])
        if self._of_candidates is None or self.facet.personal or large.sum() < 2:
            return
        is_split = self._from_raters is not None and not np.isnan(self._from_raters.value[large]).any()
        for estimates, by_raters in ((self._from_raters, True), (self._sample.gaps, False))[not is_split :]:
            assert estimates is not None
            among = Estimates(np.where(large, estimates.value, np.nan), estimates.error, estimates.freedom)
            low, high = (self.effects[int(pick(among.value))] for pick in (np.nanargmin, np.nanargmax))
            if differs(among) and np.nanmax(among.value) - np.nanmin(among.value) >= about_fairness.NOTABLE_GAP:
                found = about_fairness.raters_differ_by_facet if by_raters else about_fairness.facet_gap
                yield found(extremes(low, high))
                return

    def unknowns(self) -> Iterator[Finding]:
        name, missing = self.facet.name, sum(row.from_raters is None for row in self.effects)
        if stations := self._with_variants():
            yield about_fairness.goes_with_variants(name, stations)
        if self._raters and missing:
            found = about_fairness.people_with_their_raters if self.facet.personal else about_fairness.not_linked_across
            yield found(name)

    def _with_variants(self) -> list[str]:
        """The stations whose variant follows from the level."""
        seating, label = self._margins.scores.seating, codes(self._margins.scores.ratings["station"])
        met = pd.DataFrame({"level": self.of_ratings, "label": label})[self.of_ratings >= 0].drop_duplicates()
        by_station = met.groupby(seating.station_of[met["label"]])
        levels, labels = by_station["level"].nunique(), by_station["label"].nunique()
        is_bound = (labels > 1) & (by_station.size() == levels)
        # Each circuit or patient is in one place on one day, so only a variant of their very own is worth telling.
        if self.facet.within or self.facet.personal:
            is_bound &= levels == labels
        return [seating.stations[s] for s in levels.index[is_bound]]


def facets_of(margins: Margins, raters: RatersPart | None) -> list[Levels]:
    """The widest first. One with a single level says nothing."""
    facets = [facet for facet in facets_in(margins.scores.ratings) if not facet.is_sequence]
    found = (Levels(facet, margins, raters) for facet in sorted(facets, key=lambda f: (f.personal, len(f.within))))
    return [levels for levels in found if len(levels.names) > 1]


def inseparable(facets: list[Levels]) -> Iterator[tuple[str, str]]:
    """The pairs of facets that divide the ratings in the same way."""
    for one, other in combinations(facets, 2):
        both = (one.of_ratings >= 0) & (other.of_ratings >= 0)
        pairs = np.unique(one.of_ratings[both] * len(other.names) + other.of_ratings[both])
        if len(pairs) == len(one.names) == len(other.names):
            yield one.facet.name, other.facet.name
