"""Groups of candidates: their gaps in the whole exam, at each station and in each domain.

Readers know every candidate's scores, and an exact mean would let them work out who is in it. So all is rounded.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from osce.effects.fairness.levels import Sample, differs, extremes
from osce.effects.fairness.observed import Margins, level_means
from osce.effects.fairness.raters_part import RatersPart
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Floats, Indices
from osce.exam.privacy.groups import Grouping, groupings
from osce.exam.ratings import Ratings
from osce.findings import about_fairness
from osce.findings.finding import Finding
from osce.results.fairness import Effect, PartGap

_COUNTED_IN = 5
_RATES = ("pass_rate", "pass_rate_interval")


class Groups:
    """The groups of candidates under one heading of the class list."""

    def __init__(self, grouping: Grouping, who: Indices, margins: Margins, raters: RatersPart | None) -> None:
        """`who` are the candidates that the grouping divides."""
        self.grouping, self._who, self._margins, self._raters = grouping, who, margins, raters
        self.of_candidates = np.full(len(margins.shares), -1)
        self.of_candidates[who] = grouping.part

    @cached_property
    def _sample(self) -> Sample:
        """A ruling on one candidate's result must move no group's figures, so passes are on the marks alone."""
        judge = self._margins.judge
        verdicts = (judge.first_stage or judge).on_marks() if judge else None
        return Sample.of_candidates(self._margins, self.of_candidates, verdicts)

    @cached_property
    def _shows_rates(self) -> bool:
        passed = self._sample.passed
        return not np.isnan(passed).any() and self.grouping.can_show_rates(passed == 1)

    @cached_property
    def effects(self) -> list[Effect]:
        if not self.grouping.names:
            return []
        margins, found = self._margins, []
        raters = self._raters.of(self.of_candidates[margins.cells[0]], margins.weights) if self._raters else None
        for at, exact in enumerate(self._sample.figures(raters)):
            figures = {name: _rounded(value, 1) for name, value in exact.items()}
            figures |= {name: _rounded(exact[name], 2) if self._shows_rates else None for name in _RATES}
            figures["candidates"] = _COUNTED_IN * round(figures["candidates"] / _COUNTED_IN)
            figures |= {kind: [gaps[at] for gaps in parts] for kind, parts in self._parts.items()}
            level = self.grouping.names[at]
            found.append(Effect(facet=self.grouping.heading, level=level, kind="group", whole_exam=True, **figures))
        return found

    @cached_property
    def _parts(self) -> dict[str, list[list[PartGap]]]:
        margins = self._margins
        return {
            "stations": list(self._gaps(margins.scores.stations, margins.at_stations)),
            "domains": list(self._gaps(margins.scores.domains.names, margins.in_domains)),
        }

    def _gaps(self, names: list[str], margins: Floats) -> Iterator[list[PartGap]]:
        """Those that only some took are shown all or not at all, or the total would give a withheld one away."""
        values = margins[self._who]
        has = ~np.isnan(values.T)
        is_safe = all(self.grouping.can_show(took) for took in has if took.any())
        for name, column, took in zip(names, values.T, has, strict=True):
            if took.all() or (is_safe and took.any()):
                gaps = level_means(column[took], self.grouping.part[took], self._who[took], less_everyone=True)
                yield [
                    PartGap(name=name, observed=_rounded(gaps.point(at), 0), interval=_rounded(gaps.interval(at), 0))
                    for at in range(len(self.grouping.names))
                ]

    @property
    def stations_shown(self) -> set[str]:
        return {gaps[0].name for gaps in self._parts["stations"]}

    def findings(self) -> Iterator[Finding]:
        if self.effects and differs(self._sample.gaps):
            low, high = (pick(self.effects, key=lambda row: row.observed) for pick in (min, max))
            if high.observed - low.observed >= about_fairness.NOTABLE_GAP:
                widest = min(low.stations, key=lambda gap: gap.observed, default=None)
                yield about_fairness.group_gap(extremes(low, high), widest.name if widest else None)

    def unknowns(self) -> Iterator[Finding]:
        heading = self.grouping.heading
        if not self.effects:
            yield about_fairness.heading_withheld(heading)
            return
        taken = (~np.isnan(self._margins.at_stations[self._who])).any(axis=0).sum()
        if self._raters and any(row.from_raters is None for row in self.effects):
            yield about_fairness.groups_with_own_raters(heading)
        if self.grouping.has_merged:
            yield about_fairness.groups_merged(heading)
        if self._margins.judge and not self._shows_rates:
            yield about_fairness.rates_withheld(heading)
        if len(self.stations_shown) < taken:
            yield about_fairness.stations_withheld(heading)


def groups_of(counted: Ratings, settings: Settings, margins: Margins, raters: RatersPart | None) -> list[Groups]:
    """Only those with every mark are counted, so that no two figures are of nearly the same people."""
    scores = margins.scores
    who = np.flatnonzero(scores.first_stage.is_complete)
    found = groupings(counted.class_list, settings.fairness.groups, [scores.candidates[j] for j in who])
    return [Groups(grouping, who, margins, raters) for grouping in found]


def _rounded(value: Any, digits: int) -> Any:
    if isinstance(value, tuple):
        return tuple(_rounded(each, digits) for each in value)
    return None if value is None else round(value, digits) + 0
