"""Findings about raters, and about whether they can be compared."""

from collections.abc import Iterator

from pydantic import BaseModel

from osce.exam.figures import fixed, whole_range
from osce.exam.privacy.mentions import PlaceName, RaterName, RaterNames
from osce.exam.words import agreeing, called, counted, listed
from osce.findings.about_stations import Sameness
from osce.findings.finding import Words, entry

NOTABLE_POINTS = 5
NOTABLE_ITEM_POINTS = 15
LOW_CONSISTENCY = 0.7
NARROW_SPREAD = 0.75
FEW_CANDIDATES = 10
ONLY_TWO = "With only two raters to compare, the marks cannot show which is out of line."
_READ_DIFFERENTLY = "The wording may be at fault, so please tell us how you read it."
TO_THE_RATER = {
    "rater_severe": "Your marks run lower than those they were compared with. Where you are torn between two marks, "
    "check that you are asking no more than the descriptor does.",
    "rater_lenient": "Your marks run higher than those they were compared with. Where you are torn between two marks, "
    "check that the candidate did all that the descriptor asks.",
    "rater_inconsistent": "Candidates of similar ability sometimes had quite different marks from you. Marking each "
    "item as it happens, with the descriptors in view, usually helps.",
    "rater_restricted_range": "You used less of the scale than {others}. The highest and lowest marks are there to "
    "be given, whenever a performance fits them.",
    "rater_severe_on_items": f"On {{items}} you gave fewer marks than {{others}}. {_READ_DIFFERENTLY}",
    "rater_lenient_on_items": f"On {{items}} you gave more marks than {{others}}. {_READ_DIFFERENTLY}",
    "rater_unvarying": "You gave nearly every candidate the same marks{where}, so they could not tell stronger "
    "candidates from weaker ones. Every mark on the scale is there to be given, whenever a performance fits it.",
    "rater_drift": "Beside other raters', your marks moved between your first candidates and your last. Reading the "
    "descriptors again at each break helps to hold one standard all day.",
    "rater_group_gap": "Your marks differed between groups of candidates by more than other raters' did. That can "
    "happen by chance, and it does not show bias. The exam office would be glad to look at it with you, in private.",
    "rater_halo": "You gave a candidate much the same marks in every domain, more so than other raters did. Marking "
    "each domain on its own evidence, before you settle on an overall view, usually helps.",
}
"""What a rater's own letter suggests, for each finding about them."""


def _named(raters: list[str]) -> str:
    return listed(called("rater", name) for name in raters)


def _others(colleagues: list[str]) -> str:
    return _named(colleagues) if len(colleagues) == 1 else "colleagues"


def _higher_or_lower(points: float) -> str:
    return f"{counted(abs(round(points)), 'point')} {'lower' if points < 0 else 'higher'}"


class Gap(BaseModel):
    """How far a rater marks above colleagues, in percentage points, and whom they were compared with."""

    station: PlaceName | None
    points: float
    interval: tuple[float, float]
    in_marks: list[tuple[PlaceName, float, float]]
    """At each of their stations: the gap in marks, and the marks available."""
    colleagues: RaterNames
    linked: RaterNames
    left_out: RaterNames
    by_own_cluster: bool
    unvarying: bool
    against_linked: tuple[float, float] | None

    def words(self, rater: str, narrowly: str) -> Words:
        where = f" at {self.station}" if self.station else ""
        message = (
            f"{called('Rater', rater)} marks about {abs(self.points):.0f} percentage points "
            f"{'lower' if self.points < 0 else 'higher'}{where} than {self._against()} "
            f"(likely {whole_range(self.interval)}). {' '.join(self._details())}"
        )
        advice = (
            f"Look at the candidates of this rater who narrowly {narrowly}. "
            "Before the next exam, have the raters mark a few recorded performances together."
        )
        return Words(message, rater, abs(self.points), self.station, advice=advice)

    def _against(self) -> str:
        others, count = _others(self.colleagues), len(self.colleagues)
        if not self.by_own_cluster:
            return f"{others} would mark the same candidates"
        others = others if count == 1 else f"the {count} other raters of the same items"
        return f"{others}, beyond how their candidates differ at their other stations"

    def _details(self) -> Iterator[str]:
        in_marks = (
            f"{fixed(abs(gap), 1)} {'fewer' if gap < 0 else 'more'} out of {most:g}"
            + (f" at {station}" if len(self.in_marks) > 1 else "")
            for station, gap, most in self.in_marks
        )
        yield f"In marks, that is {listed(in_marks)}."
        if self.left_out:
            yield f"The comparison leaves out {_named(self.left_out)}, whose marks hardly vary."
        # Where one of two gives everyone the same marks, it is plain enough which is out of line.
        if len(self.colleagues) == 1 and not self.unvarying:
            yield ONLY_TWO
        if self.against_linked:
            low, high = map(_higher_or_lower, self.against_linked)
            linked = f"Against only {_named(self.linked)}, with whom they are linked"
            yield f"{linked}, their marks are likely between {low} and {high}."


@entry("rater", "warning", "Severe marking")
def rater_severe(rater: RaterName, gap: Gap) -> Words:
    return gap.words(rater, narrowly="failed")


@entry("rater", "warning", "Lenient marking")
def rater_lenient(rater: RaterName, gap: Gap) -> Words:
    return gap.words(rater, narrowly="passed")


def _inconsistent(rater: str, peers: list[str], evidence: str, size: float) -> Words:
    found = f"{called('Rater', rater)} follows the candidates' ability less closely than {_others(peers)}"
    advice = "Check the mark sheets for slips. Then go through what earns each mark, with examples."
    return Words(f"{found}: {evidence}.", rater, size, advice=advice)


@entry("rater", "warning", "Inconsistent marking")
def rater_inconsistent(rater: RaterName, peers: RaterNames, ratio: float, rise: float, their_rise: float) -> Words:
    evidence = (
        f"consistency is {ratio:.0%} of theirs. Strong candidates get {rise:.0f} points more than weak ones from "
        f"this rater, and {their_rise:.0f} more from {_others(peers)}"
    )
    return _inconsistent(rater, peers, evidence, (their_rise - rise) / 2)


@entry("rater", "warning", code="rater_inconsistent")
def rater_misfit(rater: RaterName, peers: RaterNames, infit: float, their_infit: float, stray: float) -> Words:
    infits = f"infit is {fixed(infit, 2)} to their {fixed(their_infit, 2)}"
    evidence = f"{infits}, and a mark strays some {stray:.0f} points too far"
    return _inconsistent(rater, peers, evidence, stray)


@entry("rater", "warning", "Little of the scale used")
def rater_restricted_range(
    rater: RaterName, peers: RaterNames, mark: float, share: float, spread: float, their_spread: float
) -> Words:
    message = (
        f"{called('Rater', rater)} uses less of the scale than {_others(peers)}: {share:.0%} of the marks were "
        f"{mark:g}. For the same candidates, the marks on an item would spread over {spread:.0f} points (SD), "
        f"against {their_spread:.0f} for {_others(peers)}."
    )
    advice = "Look together at performances that deserve the highest and the lowest marks."
    return Words(message, rater, their_spread - spread, advice=advice)


@entry("rater", "warning", code="rater_restricted_range")
def rater_unvarying(
    rater: RaterName, station: PlaceName, among_stations: bool, candidates: int, marks: Sameness, their_spread: float
) -> Words:
    message = (
        f"{called('Rater', rater)} gave much the same marks to {counted(candidates, 'candidate')}"
        f"{f' at {station}' if among_stations else ''}: {marks}. Other raters' marks there differ from one candidate "
        f"to another by about {their_spread:.0f} percentage points. No colleague is measured against these marks."
    )
    advice = (
        "Check the mark sheets, and ask the rater. Such marks say little about the candidates. "
        "If they do not reflect the performances, consider dropping them."
    )
    return Words(message, rater, their_spread - marks.spread, station, advice=advice)


class OnItems(BaseModel):
    """How many marks a rater gives above colleagues on some items of one station."""

    station: PlaceName
    among_stations: bool
    gaps: list[tuple[PlaceName, float]]
    available: float
    peers: RaterNames

    def words(self, rater: str, side: str) -> Words:
        items, gaps = zip(*self.gaps, strict=True)
        message = (
            f"{called('Rater', rater)} marks {agreeing(len(items), 'item', 'items')} {listed(items, 12)}"
            f"{f' at {self.station}' if self.among_stations else ''} {side} than {_others(self.peers)}, unlike the "
            f"other items: by {listed((f'{fixed(abs(gap), 1)}' for gap in gaps), 12)} of the station's "
            f"{self.available:g} marks.{f' {ONLY_TWO}' if len(self.peers) == 1 else ''}"
        )
        advice = "The raters may read these items differently. Agree what each mark needs, and reword the item."
        return Words(message, rater, 100 * abs(sum(gaps)) / self.available, self.station, items, advice)


@entry("rater", "info", "Severe on particular items")
def rater_severe_on_items(rater: RaterName, on: OnItems) -> Words:
    return on.words(rater, "lower")


@entry("rater", "info", "Lenient on particular items")
def rater_lenient_on_items(rater: RaterName, on: OnItems) -> Words:
    return on.words(rater, "higher")


@entry("model", "info")
def no_colleagues(raters: RaterNames, some_unvarying: bool) -> str:
    who = f"No linked colleague{' whose marks vary' if some_unvarying else ''}"
    return f"{who} marked the same items as {listed(raters)}, so their severity cannot be judged."


@entry("model", "info")
def raters_with_few_candidates(raters: RaterNames, of: int, pooled: bool) -> str:
    found = (
        f"{len(raters):,} of {counted(of, 'rater')} marked fewer than {FEW_CANDIDATES} candidates: {listed(raters)}."
    )
    return f"{found} Their severity is rough{', and drawn towards the average' if pooled else ''}."


def _unlinked(found: str, second_raters: list[tuple[str, str]]) -> Words:
    unknown = "A strict group of raters cannot be told from a weak group of candidates, so compare only within a group."
    advice = "For a firm link, have all the raters of each station mark the same two or three recorded performances."
    if second_raters:
        some = listed((f"{called('rater', rater)} at {station}" for rater, station in second_raters), 3)
        advice = f"{counted(len(second_raters), 'double marking')} would join the groups, by {some}. {advice}"
    return Words(f"{found} {unknown}", advice=advice)


@entry("linking", "warning")
def raters_not_linked(groups: int, second_raters: list[tuple[RaterName, PlaceName]]) -> Words:
    found = f"The raters are not linked: they fall into {groups} groups with no candidate in common."
    return _unlinked(found, second_raters)


@entry("linking", "warning")
def raters_weakly_linked(groups: int, second_raters: list[tuple[RaterName, PlaceName]]) -> Words:
    found = f"The raters fall into {groups} groups that too few candidates link to compare them."
    return _unlinked(found, second_raters)


@entry("adjustment", "info")
def no_rater_effect(linked: bool) -> str:
    why = "no station has two raters to compare"
    if not linked:
        why = "the raters are not firmly linked. If circuits were drawn by lot, say so in the settings"
    return f"Whether raters decided anyone's result cannot be shown, since {why}."


@entry("adjustment", "info", code="no_rater_effect")
def no_adjusted_standard() -> str:
    return "Whether raters decided anyone's result cannot be shown, since the adjusted marks give no pass mark."


@entry("station", "warning", "One circuit's raters differ from the other's")
def circuits_raters_differ(
    station: PlaceName, lower: RaterNames, higher: RaterNames, points: float, interval: tuple[float, float]
) -> Words:
    message = (
        f"At {station}, the marks of {listed(lower)} are about {points:.0f} percentage points below those of "
        f"{listed(higher)}, beyond how their candidates differ at other stations "
        f"(likely {whole_range(interval)}). "
        "The marks cannot show which circuit's raters are out of line, so nobody is singled out."
    )
    advice = "Look at those who narrowly passed or failed there. Next time, have all its raters mark the same videos."
    return Words(message, station, points, advice=advice)
