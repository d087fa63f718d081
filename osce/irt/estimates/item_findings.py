"""Findings about items: those that tell little about the candidates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from statistics import geometric_mean

import numpy as np

from osce.exam.grouping import Floats, group_means
from osce.findings.finding import Finding
from osce.irt.design import Design
from osce.irt.estimates.colleagues import Marking
from osce.results.model import ItemEstimate

FEWEST_SCORES = 20
EASY, HARD = 0.85, 0.25
"""How far up its scale an item's mean mark lies."""
OVERUSED_SHARE = 0.8
WEAK_DISCRIMINATION = 0.6
"""As a share of what is typical at the station."""


def item_findings(design: Design, items: list[ItemEstimate], marking: Marking, telling: Floats) -> Iterator[Finding]:
    """`telling` has how often each item was given each mark, by the raters whose marks vary."""
    rises = group_means(marking.rise, design.pair_item).mean(axis=1)
    several = items[0].station != items[-1].station
    for _, rows in groupby(zip(items, rises, telling, strict=True), key=lambda row: row[0].station):
        station = list(rows)
        available = sum(estimate.marks[-1] for estimate, *_ in station)
        typical = geometric_mean(estimate.discrimination for estimate, *_ in station)
        for estimate, rise, counts in station:
            if estimate.scores >= FEWEST_SCORES:
                item = _Item(estimate, available, several)
                yield from filter(None, (*item.faults_of_use(counts), item.weakness(typical, rise)))


@dataclass(frozen=True)
class _Item:
    estimate: ItemEstimate
    station_marks: float
    name_station: bool

    def _finding(self, code: str, degree: float, message: str, advice: str) -> Finding:
        """What is at stake is the item's share of the station's marks, times the `degree` of its fault (0 to 1)."""
        item = self.estimate
        where = f" at {item.station}" if self.name_station else ""
        return Finding(
            code=code,
            level="info",
            topic="item",
            subject=item.item,
            station=item.station,
            items=(item.item,),
            message=f"Item {item.item}{where} {message} It carries {item.marks[-1]:g} of {self.station_marks:g} marks.",
            size=degree * 100 * item.marks[-1] / self.station_marks,
            advice=advice,
        )

    def faults_of_use(self, counts: Floats) -> list[Finding]:
        """Those that also hold of these `counts`, or a rater who gave everyone one mark would make the item's fault."""
        shares = counts[: len(self.estimate.marks)] / max(counts.sum(), 1)
        rest = replace(self, estimate=self.estimate.model_copy(update={"shares": shares.tolist()}))
        pairs = ((self.facility(), rest.facility()), (self.overuse(), rest.overuse()))
        return [found for found, again in pairs if found and again and found.code == again.code]

    def facility(self) -> Finding | None:
        marks = self.estimate.marks
        mean = float(np.dot(marks, self.estimate.shares))
        # A scale that starts at 1 has no marks to lose below it; a higher start is only a floor that no one reached.
        floor = marks[0] if marks[0] <= 1 else 0
        height, evidence = (mean - floor) / (marks[-1] - floor), f"the mean mark is {mean:.2f} of {marks[-1]:g}."
        if height >= EASY:
            advice = "Keep it if it is essential for safety. Otherwise ask more of it, or drop it."
            return self._finding("item_too_easy", height, f"is very easy: {evidence}", advice)
        if height <= HARD and mean < marks[-1] / 2:
            advice = "Check that it was taught, and that the scenario gave candidates the chance to show it."
            return self._finding("item_too_hard", 1 - height, f"is very hard: {evidence}", advice)
        return None

    def overuse(self) -> Finding | None:
        """On a yes/no item this would only repeat that it is easy or hard."""
        marks, shares = self.estimate.marks, self.estimate.shares
        if len(marks) < 3 or max(shares) < OVERUSED_SHARE:
            return None
        return self._finding(
            "item_category_overused",
            max(shares),
            f"overuses one category: {max(shares):.0%} of its scores are {marks[np.argmax(shares)]:g}.",
            "Describe what earns each of the other marks, or make it a yes/no item.",
        )

    def weakness(self, typical: float, rise: float) -> Finding | None:
        item = self.estimate
        if item.discrimination > WEAK_DISCRIMINATION * typical or item.discrimination_interval[1] >= typical:
            return None
        return self._finding(
            "item_weakly_discriminating",
            1 - item.discrimination / typical,
            f"follows ability only loosely: its discrimination is {item.discrimination:.2f}, where {typical:.2f} is "
            f"typical here. Strong candidates get {rise:.1f} marks more on it than weak ones.",
            "Check that it is worded clearly, and that it tests the same skill as the rest of the station.",
        )
