"""Which anchors an exam can use. An item returns if its station, its name and its maximum agree."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from osce.exam.blueprint import Blueprint
from osce.exam.choices.anchors import Anchors, ItemAnchor, StationAnchors
from osce.exam.names import name_key
from osce.exam.ratings import ITEM
from osce.findings import about_anchors
from osce.findings.finding import Finding
from osce.irt.design import Marks, scales_of


@dataclass(frozen=True)
class Returning:
    held: Anchors | None = None
    """Those that can be used, under this exam's own names for their stations and items."""
    absent: int = 0
    other_maximum: tuple[tuple[str, str], ...] = ()
    other_marks: tuple[tuple[str, str], ...] = ()
    """The items that have the same maximum, but a mark for which the earlier estimates have no place."""

    @classmethod
    def of(cls, anchors: Anchors, scores: pd.DataFrame, blueprint: Blueprint) -> "Returning":
        """From rows of `Ratings.item_scores`. The order of the anchors makes no difference."""
        items = scores[[*ITEM, "max"]].drop_duplicates(ITEM).itertuples(index=False)
        maxima = {(station, item): maximum for station, item, maximum in items}
        named = list(_named(anchors, list(maxima), blueprint))
        same = [(name, at, anchor) for name, at, anchor in named if math.isclose(anchor.marks[-1], maxima[name])]
        scales = scales_of(scores, [(name[0], anchor.marks) for name, _, anchor in same])
        fitting = [each for each in same if _alike(each[2].marks, scales[each[0][0], maxima[each[0]]])]
        found, with_maximum, held = ({name for name, *_ in each} for each in (named, same, fitting))
        return cls(
            anchors.model_copy(update={"stations": _regrouped(anchors, fitting)}) if fitting else None,
            anchors.items - len(named),
            tuple(sorted(found - with_maximum)),
            tuple(sorted(with_maximum - held)),
        )

    def findings(self) -> Iterator[Finding]:
        if self.held is None:
            yield about_anchors.no_item_returns()
        elif self.absent:
            yield about_anchors.anchors_absent(self.absent)
        yield from self.changed()

    def changed(self) -> Iterator[Finding]:
        if self.other_maximum:
            yield about_anchors.anchors_with_another_maximum(list(self.other_maximum))
        if self.other_marks:
            yield about_anchors.anchors_with_other_marks(list(self.other_marks))


_Found = tuple[tuple[str, str], int, ItemAnchor]
"""This exam's station and item, the place of the anchor's station among the anchors, and the anchor."""


def _named(anchors: Anchors, items: Sequence[tuple[str, str]], blueprint: Blueprint) -> Iterator[_Found]:
    by_station: dict[str, dict[str, tuple[int, ItemAnchor]]] = {}
    for at, station in enumerate(anchors.stations):
        by_station.setdefault(name_key(station.station), {}).update({name_key(i.item): (at, i) for i in station.items})
    by_label = blueprint.same_variants(by_station, list(dict.fromkeys(label for label, _ in items)))
    for label, item in items:
        if found := by_label.get(label, {}).get(name_key(item)):
            yield (label, item), *found


def _regrouped(anchors: Anchors, found: Sequence[_Found]) -> list[StationAnchors]:
    groups: dict[tuple[str, int], list[ItemAnchor]] = {}
    for (label, item), at, anchor in found:
        groups.setdefault((label, at), []).append(anchor.model_copy(update={"item": item}))
    return [
        anchors.stations[at].model_copy(update={"station": label, "items": items})
        for (label, at), items in groups.items()
    ]


def _alike(earlier: Sequence[float], now: Marks) -> bool:
    return len(earlier) == len(now) and all(map(math.isclose, earlier, now))
