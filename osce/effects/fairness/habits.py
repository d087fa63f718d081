"""Each rater's drift, gaps between groups and halo, and who stands out for one."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from osce.effects.fairness.by_group import Groups
from osce.effects.fairness.discoveries import Discoveries, Tests
from osce.effects.fairness.halo import Halo
from osce.effects.fairness.slopes import Marking, Slopes
from osce.effects.model import RatingsModel
from osce.exam.grouping import Floats, Indices, Truths, combinations
from osce.exam.privacy.groups import FEWEST_IN_A_GROUP
from osce.findings import about_fairness
from osce.findings.about_fairness import NOTABLE_HABIT, Habit
from osce.findings.finding import Finding
from osce.results.fairness import RaterHabit, Search
from osce.standard.scoring.scores import Scores


@dataclass(frozen=True)
class _Group:
    """One group against the rest."""

    heading: str
    name: str
    member: Floats
    """For each of the model's ratings, 1 or 0, or NaN for a candidate who is in no group's figures."""

    def has_enough(self, owner: Indices, candidate: Indices) -> Truths:
        """For each owner of ratings, whether they saw enough of the group, and enough others."""
        pair, of_pair, _ = combinations(owner, candidate)
        member = self.member[np.unique(pair, return_index=True)[1]]
        return np.asarray(np.minimum(*(np.bincount(of_pair, member == side) for side in (0, 1))) >= FEWEST_IN_A_GROUP)


def _each_group(model: RatingsModel, scores: Scores, groups: Groups) -> Iterator[_Group]:
    """The groups to test. Where there are two, one gap is the reverse of the other, so only one is tested."""
    names, place = groups.grouping.names, pd.Index(scores.candidates).get_indexer(pd.Index(model.posts.candidates))
    part = np.append(groups.of_candidates, -1)[place][model.posts.rating_candidate]
    for at, name in enumerate(names[:1] if len(names) == 2 else names):
        yield _Group(groups.grouping.heading, name, np.where(part < 0, np.nan, part == at))


class RatersHabits:
    def __init__(self, model: RatingsModel, scores: Scores, places: Floats | None, groups: list[Groups]) -> None:
        """`places` has the place in the day of each of the model's ratings."""
        self._model, self._raters = model, model.posts.raters
        self._tests: dict[Tests, _Group | None] = {}
        self._halo = Halo(model, scores) if len(scores.domains.names) > 1 else None
        if places is not None and not np.isnan(places).all():
            self._tests[self._of_slopes("drift", Slopes(self._marking, places))] = None
        for group in (group for each in groups for group in _each_group(model, scores, each)):
            enough = group.has_enough(model.posts.rater[model.posts.rating_post], model.posts.rating_candidate)
            self._tests[self._of_slopes("group_gap", Slopes(self._marking, group.member, enough))] = group
        if self._halo:
            self._tests[Tests("halo", self._halo.estimates, self._halo.chance, self._halo.is_confirmed)] = None
        self._discoveries = Discoveries(list(self._tests))

    @cached_property
    def _marking(self) -> Marking:
        return Marking.of(self._model, self._model.posts.rater)

    def _of_slopes(self, habit: Habit, slopes: Slopes) -> Tests:
        """A gap at a station with only one rater may be the station's, and is not put to a person."""
        is_theirs = slopes.in_own_marks & slopes.beyond_station(if_alone=habit == "drift")
        return Tests(
            habit, slopes.estimates, slopes.chance, is_theirs & (np.abs(slopes.estimates.value) >= NOTABLE_HABIT)
        )

    def searches(self) -> Iterator[Search]:
        for habit in dict.fromkeys(tests.habit for tests in self._tests):
            own = [tests for tests in self._tests if tests.habit == habit]
            raters = np.any([~np.isnan(tests.estimates.value) for tests in own], axis=0).sum()
            detectable = self._discoveries.detectable(habit, own) if raters and habit != "halo" else None
            yield Search(habit=habit, raters=raters, detectable=detectable)

    @cached_property
    def rows(self) -> list[tuple[RaterHabit, bool]]:
        """Each with whether it stands out."""
        return [row for tests, group in self._tests.items() for row in self._rows(tests, group)]

    def _rows(self, tests: Tests, group: _Group | None) -> Iterator[tuple[RaterHabit, bool]]:
        value, reach, named = tests.estimates.value, tests.estimates.reach, self._discoveries.named(tests)
        figures = [value, value - reach, value + reach, self._discoveries.pooled(tests)]
        if self._halo and tests.habit == "halo":
            figures = list(map(self._halo.in_points, figures, (0, -1, 1, 0)))
        if group:
            figures = [each.round() + 0 for each in figures]
        about = {"habit": tests.habit, "facet": group and group.heading, "level": group and group.name}
        for r in np.flatnonzero(~np.isnan(value)):
            measured, low, high, pooled = (each[r] for each in figures)
            row = RaterHabit(rater=self._raters[r], measured=measured, interval=(low, high), pooled=pooled, **about)
            yield row, bool(named[r])

    def findings(self) -> Iterator[Finding]:
        """Favouring one group is a gap against each of the others, so only a rater's widest under a heading is told."""
        named = sorted((row for row, stands_out in self.rows if stands_out), key=lambda row: abs(row.pooled))
        for row in {(row.rater, row.habit, row.facet): row for row in named}.values():
            if row.habit == "drift":
                yield about_fairness.rater_drift(row.rater, row.pooled, row.interval)
            elif row.habit == "halo":
                yield about_fairness.rater_halo(row.rater, row.pooled, row.interval)
            else:
                yield about_fairness.rater_group_gap(
                    row.rater, row.facet or "", row.level or "", row.pooled, row.interval
                )


def station_gaps(model: RatingsModel, scores: Scores, groups: list[Groups], named: set[str]) -> Iterator[Finding]:
    """Where a group does worse or better than its other stations foretell, whoever marks it.

    The marks of raters who are `named` for a gap of their own are left out.
    """
    posts, seating = model.posts, scores.seating
    stations, owner = np.unique([seating.blueprint.station_of(label) for label in posts.stations], return_inverse=True)
    marking, found = Marking.of(model, owner[posts.station]), {}
    is_theirs = np.isin(posts.raters, list(named))[posts.rater[posts.rating_post]]
    for each in groups:
        for group in _each_group(model, scores, each):
            slopes = Slopes(
                marking, np.where(is_theirs, np.nan, group.member), np.isin(stations, list(each.stations_shown))
            )
            gaps, tests = slopes.estimates, len(stations) * (len(each.grouping.names) - 1) * len(groups)
            is_large = np.abs(gaps.value) >= about_fairness.NOTABLE_STATION_GAP
            for s in np.flatnonzero(slopes.in_own_marks & is_large & gaps.are_clear(tests)):
                low, high = (round(gaps.value[s] + side * gaps.reach[s]) for side in (-1, 1))
                fields = str(stations[s]), group.heading, group.name, round(gaps.value[s]), (low, high)
                found[fields] = about_fairness.station_group_gap(*fields)
    yield from {fields[:2]: found[fields] for fields in sorted(found, key=lambda fields: abs(fields[3]))}.values()
