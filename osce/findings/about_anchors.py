"""Findings about anchors: those that could not be used, and those that this exam's marks contradict."""

from typing import Literal

from osce.exam.figures import fixed
from osce.exam.privacy.mentions import PlaceName
from osce.exam.words import counted, listed
from osce.findings.finding import Words, entry

Items = list[tuple[PlaceName, PlaceName]]
"""Each is a station and an item."""
Respect = Literal["difficulty", "discrimination", "steps"]

ERRORS_APART = 2
LEAST_DEPARTURE = 0.2
"""In logits, or in the logarithm of a discrimination."""
CREDIBILITY = 0.95
"""An item's anchor is contradicted if it is this likely to be out by more than both of those."""
FALSE_ALARMS = 0.05
"""The share of exams in which some station may seem to have moved, though none has."""
FEW_STATIONS = 3
_OWN_SCALE = "The abilities are on this exam's own scale, and cannot be compared with another sitting's."
_LET_GO = "It is held only loosely, so it hardly moves the scale."


def _moved(by: float) -> str:
    return f"{fixed(abs(by), 1)} {'harder' if by > 0 else 'easier'} than it was, on the scale of ability"


def _named(items: Items) -> str:
    return listed(f"{item} at {station}" for station, item in items)


@entry("model", "warning", code="anchors_unused")
def no_item_returns() -> str:
    return f"The anchors are not used, since no item has the station, name and marks of one of them. {_OWN_SCALE}"


@entry("model", "warning", code="anchors_unused")
def anchors_need_items() -> str:
    return f"The anchors are not used, since only the pooled model of each item's marks can take them. {_OWN_SCALE}"


@entry("model", "info", code="anchors_passed_over")
def anchors_absent(count: int) -> str:
    return f"The rater model passes over the anchors of {counted(count, 'item')} with no marks in this exam."


@entry("model", "info", code="anchors_passed_over")
def anchors_with_another_maximum(items: Items) -> str:
    return f"These items are not anchored, since their maximum has changed: {_named(items)}."


@entry("model", "info", code="anchors_passed_over")
def anchors_with_other_marks(items: Items) -> str:
    return (
        "These items are not anchored, since their station now has a mark that nobody got there before, "
        f"such as a zero or a half mark: {_named(items)}."
    )


@entry("model", "info", "Few stations are anchored")
def few_anchored_stations(count: int) -> str:
    return (
        f"The link to the earlier scale rests on {counted(count, 'station')}. With fewer than {FEW_STATIONS}, "
        "a station that has grown easier cannot be told from an abler cohort."
    )


@entry("item", "warning", "Items that have changed since their anchors")
def item_anchor_contradicted(station: PlaceName, item: PlaceName, respect: Respect, by: float) -> Words:
    """`by` is this exam's value less the anchor's. For a discrimination, it is a difference of logarithms."""
    change = {
        "difficulty": f"it is about {_moved(by)}",
        "discrimination": f"it follows ability {'more' if by > 0 else 'less'} closely than it did",
        "steps": "its marks are spread over its scale in another way",
    }[respect]
    message = f"This exam's marks contradict the anchor of item {item} at {station}: {change}. {_LET_GO}"
    advice = "Check whether its wording, its marking guide or its teaching has changed, or whether it has become known."
    return Words(message, item, None, station, (item,), advice)


@entry("station", "warning", "Stations that have changed since their anchors")
def station_anchor_contradicted(station: PlaceName, by: float, is_let_go: bool) -> Words:
    then = "Its anchors are left out of the fit." if is_let_go else "It is still anchored, so the scale is in doubt."
    message = (
        f"This exam's marks contradict the anchors at {station}. Beside the other anchored stations, it is about "
        f"{_moved(by)}, which a change of raters would hardly explain. {then}"
    )
    advice = "Check whether its scenario, timing or briefing of raters has changed, or whether it has become known."
    return Words(message, station, None, station, advice=advice)
