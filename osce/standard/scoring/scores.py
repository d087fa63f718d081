"""Each candidate's score at each station and in the exam."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from osce.exam.choices.changes import Allowance
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Floats, Truths
from osce.exam.ratings import Ratings
from osce.standard.cuts.reliability import by_form
from osce.standard.scoring.allowances import allowed, gain
from osce.standard.scoring.domain_marks import DomainMarks, with_domain_weights
from osce.standard.scoring.rulings import Rulings
from osce.standard.scoring.seating import Seating


@dataclass(frozen=True)
class Scores:
    """Matrices are candidates by stations."""

    ratings: pd.DataFrame
    """One row a rating, with its percent, grade and facets. Its `station` is one of the seating's labels."""
    seating: Seating
    rulings: Rulings
    marked: Floats
    """The mean over raters. NaN where a rating is missing or has a blank item."""
    unfinished: Truths
    """Whether a blank item has left a rating with no percent."""
    due: Truths
    """Whether the candidate should have a score. The second stage is due only from those who came to it."""
    sizes: Floats
    """For each label, how much it counts against the others."""
    domains: DomainMarks
    before_allowances: "Scores | None" = None

    @classmethod
    def of(cls, ratings: Ratings, settings: Settings, before_changes: Ratings) -> "Scores":
        seating = Seating.of(ratings, before_changes.context)
        ratings = with_domain_weights(ratings, settings.standard.domain_weights)
        rated = ratings.percentages(settings.standard.blank_items)
        given, unfinished = seating.marked_in(rated), seating.marked_in(rated[rated["percent"].isna()])
        marked = np.where(given, seating.means(rated, rated["percent"].to_numpy()), np.nan)
        came_back = seating.marked_in(before_changes.context)[:, seating.second].any(axis=1, keepdims=True)
        is_sequential = settings.rule.recall_sems is not None
        due = seating.on_form & (~seating.second | came_back | (not is_sequential))
        if not is_sequential:
            seating = replace(seating, second=np.zeros_like(seating.second))
        rulings = Rulings.of(settings, seating, due & ~given, before_changes)
        domains = DomainMarks.of(ratings, rated, seating, settings.standard.blank_items)
        found = cls(rated, seating, rulings, marked, unfinished, due, _sizes(ratings, settings), domains)
        return found.allowing_for(settings.allowances) if settings.allowances else found

    @property
    def candidates(self) -> list[str]:
        return self.seating.candidates

    @property
    def stations(self) -> list[str]:
        return self.seating.stations

    @property
    def as_marked(self) -> "Scores":
        """Before any allowance for raters' severity."""
        return self.before_allowances or self

    def allowing_for(self, allowances: Sequence[Allowance]) -> "Scores":
        """A rater's allowance touches only their own items, and not those that a simulated patient marked."""
        rated, (marks, grades) = self.ratings, allowed(self.ratings, allowances)
        own = gain(rated["own_percent"].to_numpy(), marks)
        rated = rated.assign(
            own_percent=rated["own_percent"] + own,
            percent=rated["percent"] + own * rated["share"],
            grade=rated["grade"] + grades,
        )
        marked = np.where(np.isnan(self.marked), np.nan, self.seating.means(rated, rated["percent"].to_numpy()))
        domains = self.domains.allowing_for(marks, rated, self.seating)
        return replace(self, ratings=rated, marked=marked, domains=domains, before_allowances=self)

    def with_marks(self, marked: Floats, in_domains: Floats) -> "Scores":
        """As if these were the station scores, and those in each domain. The `ratings` stay as they are."""
        return replace(self, marked=marked, domains=replace(self.domains, marked=in_domains))

    @cached_property
    def first_stage(self) -> "Scores":
        return self.judged_on_both(np.zeros(len(self.candidates), dtype=bool))

    def judged_on_both(self, recalled: Truths) -> "Scores":
        """With the second stage due only from those who are `recalled`."""
        second = self.seating.second
        return replace(self, due=self.due & (~second | recalled[:, None])) if second.any() else self

    @cached_property
    def zeroed(self) -> Truths:
        return self.due & self.rulings.zeroed

    @cached_property
    def excused(self) -> Truths:
        """Whether the candidate is judged without this station."""
        return self.due & self.rulings.excused

    @cached_property
    def withdrawn(self) -> Truths:
        return self.due & self.rulings.withdrawn

    @cached_property
    def absent(self) -> Truths:
        return np.asarray(self.due & np.isnan(self.marked) & ~self.unfinished & ~self.withdrawn)

    @cached_property
    def never_came(self) -> Truths:
        """For each candidate, whether they were absent from every station."""
        return np.asarray((self.absent == self.due).all(axis=1) & self.due.any(axis=1))

    @cached_property
    def counts(self) -> Truths:
        return self.due & ~self.excused

    @cached_property
    def counted(self) -> Floats:
        """NaN where a station does not count, or has no score."""
        return np.where(self.counts, np.where(self.zeroed, 0, self.marked), np.nan)

    def shares(self, of: Truths) -> Floats:
        """The weights of these stations, which add to 1 for each candidate."""
        weights = np.where(of, self.sizes[self.seating.taken], 0)
        return np.asarray(weights / np.where(weights.any(axis=1), weights.sum(axis=1), np.nan)[:, None])

    @cached_property
    def own_weights(self) -> Floats:
        return self.shares(self.counts)

    def weighted(self, values: Floats) -> Floats:
        """For each candidate, the weighted mean over the stations that count for them."""
        return np.asarray((np.where(self.counts, values, 0) * self.own_weights).sum(axis=1))

    @cached_property
    def exam(self) -> Floats:
        """NaN for a candidate who lacks a station, until the board rules on it."""
        return self.weighted(self.counted)

    @cached_property
    def is_complete(self) -> Truths:
        """For each candidate, whether they were marked at every station that was due."""
        return np.asarray(~(self.due & np.isnan(self.marked)).any(axis=1) & self.due.any(axis=1))

    def by_domain(self, cuts: Floats | None = None) -> Floats:
        """For each candidate and domain, the mean of their scores, or of the `cuts`, at their stations that have it."""
        scores, has, stations = self._in_domains
        return np.asarray(np.where(has, scores if cuts is None else cuts, 0).sum(axis=1) / stations)

    @cached_property
    def _in_domains(self) -> tuple[Floats, Truths, Floats]:
        """Each station's score in each domain, whether it counts, and how many do. NaN stands for none."""
        scores = self.domains.marked
        if self.zeroed.any():
            scores = np.where(self.zeroed[..., None] & (self.domains.shares[self.seating.taken] > 0), 0, scores)
        has = self.counts[..., None] & ~np.isnan(scores)
        stations = has.sum(axis=1)
        return scores, has, np.where((stations > 0) & ~np.isnan(self.exam)[:, None], stations, np.nan)

    def at(self, label: int) -> Floats:
        """The scores of those who took it."""
        station = self.seating.station_of[label]
        scores = self.marked[self.seating.taken[:, station] == label, station]
        return np.asarray(scores[~np.isnan(scores)])

    def above(self, cuts: Floats) -> Floats:
        """Each score less its own variant's cut, which makes variants comparable."""
        return np.asarray(self.marked - cuts[self.seating.taken])

    def has_all(self, cuts: Floats) -> Truths:
        """For each candidate, whether they have a score and a cut at every station of the first stage."""
        return np.asarray(~(self.first_stage.due & np.isnan(self.above(cuts))).any(axis=1))

    def parts(self, cuts: Floats, without: int | None = None) -> list[Floats]:
        """For each form, the weighted first-stage scores of those who have them all. Reliability rests on these."""
        due, kept = self.first_stage.due, np.arange(len(self.stations)) != without
        return list(by_form(self.above(cuts) * self.shares(due), due & kept, self.has_all(cuts)))

    def label_weights(self, cuts: Floats, first_stage: bool = False) -> Floats:
        """Each label's share of the standard, which is the mean of the own standards of those who came."""
        seating = self.seating
        stations = seating.on_form & ~(seating.second & first_stage) & ~np.isnan(cuts)[seating.taken]
        shares = np.nan_to_num(self.shares(stations)) * (self.never_came.all() | ~self.never_came[:, None])
        totals = np.bincount(seating.taken.ravel(), shares.ravel(), len(cuts))
        return np.asarray(totals / totals.sum())


def _sizes(ratings: Ratings, settings: Settings) -> Floats:
    by_marks = settings.standard.weighting == "sum_of_marks"
    sizes = ratings.station_maxima().to_numpy(float) if by_marks else np.ones(len(ratings.stations))
    weights = ratings.blueprint.by_label(settings.standard.station_weights, ratings.stations)
    return sizes * [weights.get(label, 1) for label in ratings.stations]
