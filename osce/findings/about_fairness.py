"""Findings about sites, days and other facets, about order and groups, and about raters' habits."""

import hashlib
from typing import Literal

from pydantic import BaseModel

from osce.exam.facets import FACETS
from osce.exam.figures import fixed, whole_range
from osce.exam.names import name_key
from osce.exam.privacy.groups import FEWEST_IN_A_GROUP, THE_REST
from osce.exam.privacy.mentions import LevelName, PlaceName, RaterName
from osce.exam.words import called, counted, listed
from osce.findings.finding import Finding, Words, entry

Ends = tuple[float, float]
Habit = Literal["drift", "group_gap", "halo"]
NOTABLE_GAP = 3
NOTABLE_STATION_GAP = 5
NOTABLE_HABIT = 10
HABITS: dict[Habit, str] = {"drift": "drift", "group_gap": "gap between groups", "halo": "halo"}
_VIDEOS = "Have all the raters of each station mark the same two or three recorded performances"
_SMALL = "A larger class, or broader groups in the class list, would let more be shown."


def facet_in_words(facet: str) -> str:
    return next((each.headings[0] for each in FACETS if each.name == facet), facet)


def release_key(finding: Finding) -> str | None:
    """For a finding that is the exam office's until they release it, what it is known by in every revision."""
    if finding.code != "rater_group_gap":
        return None
    about = [name_key(finding.fields[name]) for name in ("rater", "heading", "group")]
    return hashlib.sha256(repr((about, finding.fields["points"] < 0)).encode()).hexdigest()[:16]


def _side(points: float) -> str:
    return "lower" if points < 0 else "higher"


def _likely(interval: Ends) -> str:
    return f"likely {whole_range(interval)}"


def _members(heading: str, group: str) -> str:
    return f"candidates in “{group}” ({heading})"


class Extremes(BaseModel):
    """The lowest and the highest level of a facet, and how far apart they are in percentage points."""

    facet: LevelName
    low: LevelName
    high: LevelName
    observed: float
    from_raters: float | None

    def named(self, level: str) -> str:
        return called(self.facet, level) if level[:1].isdigit() else f"“{level}”"

    @property
    def raters_part(self) -> str:
        if self.from_raters is None:
            return "The marks cannot show how much of that is due to meeting severe or lenient raters."
        if self.from_raters < 1:
            return "Meeting severe or lenient raters does not explain it."
        points = min(self.from_raters, self.observed)
        return f"Meeting severe or lenient raters accounts for about {fixed(points, 1)} of those points."


@entry("gap", "warning", "Raters differ by place or time")
def raters_differ_by_facet(levels: Extremes) -> Words:
    points, low, high = levels.from_raters or 0, levels.named(levels.low), levels.named(levels.high)
    message = (
        f"By {levels.facet}, the raters of {low} give the same performances about {fixed(points, 1)} percentage "
        f"points less than those of {high}. Their candidates scored {fixed(abs(levels.observed), 1)} points "
        f"{_side(-levels.observed)}, against their own cuts."
    )
    advice = "See whose result would change with raters' severity taken off. Next time, brief the raters together."
    return Words(message, levels.facet, points, advice=advice)


@entry("gap", "warning", "Scores differ by place or time")
def facet_gap(levels: Extremes) -> Words:
    message = (
        f"By {levels.facet}, the candidates of {levels.named(levels.low)} scored {fixed(levels.observed, 1)} "
        f"percentage points less than those of {levels.named(levels.high)}, against their own cuts. "
        f"{levels.raters_part}"
    )
    advice = (
        "Ask how candidates were allocated, and whether anything went differently there. "
        "Look at those who narrowly failed."
    )
    return Words(message, levels.facet, levels.observed, advice=advice)


@entry("gap", "warning", "Marks move through the day")
def exam_drift(points: float, interval: Ends, same_candidates: bool) -> Words:
    message = (
        f"Over the whole exam, raters' last candidates were marked about {abs(points):.0f} percentage points "
        f"{_side(points)} than their first ({_likely(interval)}). "
    )
    message += (
        "That is for the same candidates, early at one station and late at another."
        if same_candidates
        else "Those who came late did so at every station, so they may simply differ in ability."
    )
    advice = "Look at those who narrowly failed. Next time, allocate slots by lot and give raters more breaks."
    return Words(message, "order", abs(points), advice=advice)


@entry("gap", "warning", "A gap between groups")
def group_gap(groups: Extremes, widest_at: PlaceName | None) -> Words:
    """One rater's own gap can make this one, and may be withheld. So the words neither blame nor clear the raters."""
    message = (
        f"Over the whole exam, {_members(groups.facet, groups.low)} scored {fixed(groups.observed, 1)} percentage "
        f"points less than those in “{groups.high}”, against their own cuts. {groups.raters_part} "
        "It may come from the stations, from the marking, or from what came before the exam."
    )
    advice = (
        "The marks cannot show the cause. Compare the stations and domains, set the gap beside the same candidates' "
        "other assessments, and refer it to whoever reviews equality."
    )
    return Words(message, groups.facet, groups.observed, widest_at, advice=advice)


@entry("gap", "warning", "A gap between groups at one station")
def station_group_gap(station: PlaceName, heading: LevelName, group: LevelName, points: float, interval: Ends) -> Words:
    message = (
        f"At {station}, {_members(heading, group)} scored about {abs(points):.0f} percentage points {_side(points)} "
        f"than others who did as well at the other stations ({_likely(interval)})."
    )
    advice = "Read the scenario and the checklist for anything that favours one group without good reason."
    return Words(message, heading, abs(points), station, advice=advice)


@entry("rater", "warning", "Marks that drift")
def rater_drift(rater: RaterName, points: float, interval: Ends) -> Words:
    message = (
        f"From the first candidate to the last, the marks of {called('rater', rater)} "
        f"{'fell' if points < 0 else 'rose'} by about {abs(points):.0f} percentage points more than other raters' "
        f"({_likely(interval)}). That allows for how the same candidates did elsewhere. "
        "Among many raters, such a pattern can still arise by chance."
    )
    advice = (
        "Ask whether the rater, the simulated patient or the equipment changed during the day. "
        "Look at this rater's first and last candidates, where they narrowly passed or failed."
    )
    return Words(message, rater, abs(points), advice=advice)


@entry("rater", "warning", "A pattern in one rater's marks")
def rater_group_gap(rater: RaterName, heading: LevelName, group: LevelName, points: float, interval: Ends) -> Words:
    message = (
        f"In the marks of {called('rater', rater)}, {_members(heading, group)} stand about {abs(points):.0f} "
        f"percentage points {_side(points)} against the rest than they do in other raters' marks "
        f"({_likely(interval)}). This is a pattern in one exam. "
        "It can arise by chance, or from the simulated patient, and does not show bias."
    )
    advice = (
        "Check the mark sheets and the class list first, and then speak to the rater in private. "
        "If a result turns on these marks, seek a second marking."
    )
    return Words(message, rater, abs(points), advice=advice)


@entry("rater", "info", "Domains marked alike")
def rater_halo(rater: RaterName, points: float, interval: Ends) -> Words:
    message = (
        f"{called('Rater', rater)} marks a candidate more alike across domains than colleagues at the same station do: "
        f"the domains differ by about {points:.0f} percentage points less (SD, {_likely(interval)}). "
        "One overall impression may be setting every mark, which is called halo."
    )
    advice = "Read this rater's domain scores with care. Go through performances that are strong in only one domain."
    return Words(message, rater, points, advice=advice)


# Each of the rest says what could not be known, and its advice says what would make it known.
_unknown = entry("fairness", "info", "What could not be known", code="fairness_unknown")


@_unknown
def not_linked_across(facet: LevelName) -> Words:
    message = f"Too little links one {facet}'s raters to another's to tell severe raters from weak candidates."
    return Words(message, advice=f"{_VIDEOS}, or move candidates between the raters.")


@_unknown
def people_with_their_raters(facet: LevelName) -> Words:
    who = facet_in_words(facet)
    message = f"A {who} who kept to their own raters cannot be told from those raters, or from their candidates."
    return Words(message, advice=f"Have each {who} change rooms at a break, so that they work with other raters.")


@_unknown
def goes_with_variants(facet: LevelName, stations: list[PlaceName]) -> Words:
    message = (
        f"At {listed(stations)}, the variant changed with the {facet_in_words(facet)}, and cannot be told from it. "
        "Each variant has its own cut, and its raters are compared only with each other."
    )
    return Words(message, advice=f"Use each variant in more than one {facet_in_words(facet)}.")


@_unknown
def same_division(facet: LevelName, other: LevelName) -> Words:
    one, two = facet_in_words(facet), facet_in_words(other)
    message = f"Each {one} had its own {two}, so a gap between them may be due to either."
    return Words(message, advice=f"Give each {one} more than one {two}, and each {two} more than one {one}.")


@_unknown
def order_unclear() -> Words:
    message = (
        "The files' order or times do not clearly place enough candidates in a rater's day, so drift is not known."
    )
    return Words(message, advice="Number each rater's candidates in a column called Order, or use the 24-hour clock.")


@_unknown
def cause_of_drift(is_reordered: bool) -> Words:
    if is_reordered:
        message = "A drift that all the raters share cannot be told from candidates or patients who tire or warm up."
        return Words(message, advice="Have raters mark a recorded performance at the start and at the end of the day.")
    message = (
        "Those who came late to one rater came late to all, so a drift that all share cannot be told from ability."
    )
    return Words(message, advice="Allocate slots by lot, or vary the order of candidates between stations.")


@_unknown
def no_raters_to_judge() -> Words:
    message = "No rater could be compared with another, so neither their part in a gap nor their habits are known."
    return Words(message, advice="Give each rating's rater in the files.")


@_unknown
def limits_of_search(habit: Habit, judged: int, raters: int, detectable: float | None) -> Words:
    needs = {
        "drift": f"{FEWEST_IN_A_GROUP} candidates in a known order, whom others marked too",
        "group_gap": f"{FEWEST_IN_A_GROUP} candidates of a group and {FEWEST_IN_A_GROUP} others",
        "halo": f"{FEWEST_IN_A_GROUP} candidates, two domains and a colleague at the station",
    }[habit]
    said = []
    if detectable is not None:
        said.append(
            f"A rater's own {HABITS[habit]} would have to be about {detectable:.0f} percentage points to be found nine "
            "times in ten, so a smaller one may have been missed."
        )
    if judged < raters:
        who = f"{raters - judged:,} of {counted(raters, 'rater')} could not" if judged else "No rater could"
        said.append(f"{who} be judged for {'a ' * (habit == 'group_gap')}{HABITS[habit]}: that takes {needs}.")
    return Words(" ".join(said), advice="More candidates for each rater would show more.")


@_unknown
def heading_withheld(heading: LevelName) -> Words:
    message = (
        f"Nothing is shown by {heading}. It has no two groups of {FEWEST_IN_A_GROUP} or more, "
        "or a smaller group could be found by subtraction."
    )
    return Words(message, advice=_SMALL)


@_unknown
def groups_with_own_raters(heading: LevelName) -> Words:
    message = f"By {heading}, the groups fell unevenly to raters who are not linked, so their part is not known."
    return Words(message, advice=f"{_VIDEOS}, or allocate candidates by lot.")


@_unknown
def groups_merged(heading: LevelName) -> Words:
    message = (
        f"By {heading}, groups of fewer than {FEWEST_IN_A_GROUP} are counted only in “{THE_REST}”, "
        "along with any group from which they could be found by subtraction."
    )
    return Words(message, advice=_SMALL)


@_unknown
def rates_withheld(heading: LevelName) -> Words:
    return Words(
        f"Pass rates by {heading} are withheld, since they could show which group a candidate is in.", advice=_SMALL
    )


@_unknown
def stations_withheld(heading: LevelName) -> Words:
    message = f"By {heading}, stations that only some candidates took are withheld, since a small group could be found."
    return Words(message, advice=_SMALL)
