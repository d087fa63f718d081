"""Looks for items that tell little about the candidates."""

from collections.abc import Iterator
from itertools import groupby
from statistics import geometric_mean

import numpy as np

from osce.exam.grouping import Floats, group_means
from osce.findings import about_items
from osce.findings.about_items import EASY, HARD, OVERUSED_SHARE, WEAK_DISCRIMINATION, Item
from osce.findings.finding import Finding
from osce.irt.design import Design
from osce.irt.estimates.colleagues import Marking
from osce.results.model import ItemEstimate

FEWEST_SCORES = 20


def item_findings(design: Design, items: list[ItemEstimate], marking: Marking, telling: Floats) -> Iterator[Finding]:
    """`telling` has how often each item was given each mark, by the raters whose marks vary."""
    rises = group_means(marking.rise, design.pair_item).mean(axis=1)
    several = items[0].station != items[-1].station
    for _, rows in groupby(zip(items, rises, telling, strict=True), key=lambda row: row[0].station):
        station = list(rows)
        available = sum(estimate.marks[-1] for estimate, *_ in station)
        typical = geometric_mean(estimate.discrimination for estimate, *_ in station)
        for estimate, rise, counts in station:
            if estimate.scores < FEWEST_SCORES:
                continue
            at = {"station": estimate.station, "name": estimate.item, "among_stations": several}
            item = Item.model_validate(at | {"marks": estimate.marks[-1], "station_marks": available})
            yield from _faults_of_use(item, estimate, counts)
            discrimination, (_, highest) = estimate.discrimination, estimate.discrimination_interval
            if discrimination <= WEAK_DISCRIMINATION * typical and highest < typical:
                yield about_items.item_weakly_discriminating(item, discrimination, typical, rise)


def _faults_of_use(item: Item, estimate: ItemEstimate, counts: Floats) -> Iterator[Finding]:
    """Each must also hold of these `counts`, or a rater who gave everyone one mark would make the item's fault."""
    marks, telling = estimate.marks, (counts[: len(estimate.marks)] / max(counts.sum(), 1)).tolist()
    for check in (_facility, _overuse):
        found, again = check(item, marks, estimate.shares), check(item, marks, telling)
        if found and again and found.code == again.code:
            yield found


def _facility(item: Item, marks: list[float], shares: list[float]) -> Finding | None:
    # A scale that starts at 1 has no marks to lose below it; a higher start is only a floor that no one reached.
    mean, floor = float(np.dot(marks, shares)), marks[0] if marks[0] <= 1 else 0
    if (height := (mean - floor) / (marks[-1] - floor)) >= EASY:
        return about_items.item_too_easy(item, mean, height)
    return about_items.item_too_hard(item, mean, height) if height <= HARD and mean < marks[-1] / 2 else None


def _overuse(item: Item, marks: list[float], shares: list[float]) -> Finding | None:
    """On a yes/no item this would only repeat that it is easy or hard."""
    if len(marks) < 3 or max(shares) < OVERUSED_SHARE:
        return None
    return about_items.item_category_overused(item, marks[np.argmax(shares)], max(shares))
