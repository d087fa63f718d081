"""Findings about stations. Those of the line are the signs that Hejri et al. read from their Figure 1."""

from typing import Literal

from pydantic import BaseModel

from osce.exam.figures import beside, fixed, nearest, places_apart
from osce.exam.privacy.mentions import PlaceName
from osce.exam.words import counted
from osce.findings.finding import Words, entry

LOW_R2 = 0.5
STEEP_RISE = 80
"""Points from the worst grade to the best: Hejri's limit of 20 a grade, on five grades."""
FEW_SHARE = 0.05
NOTABLE_SHIFT = 5
PERFECT_R2 = 0.95
CIRCUITS_WANTED, CIRCUITS_CONCERN = 0.3, 0.4
NOTABLE_ALPHA_GAIN = 0.02
ALPHA_LIMITS = (0.7, 0.8)
"""From which reliability is called acceptable, and good."""


@entry("station", "warning", "Checklist and global grade disagree")
def station_low_r2(station: PlaceName, r2: float, scatter: float) -> Words:
    message = (
        f"At {station}, the checklist and the global grade agree poorly: R² is {beside(r2, LOW_R2)}, where "
        f"{LOW_R2} or more is wanted. "
        f"Candidates with one grade typically score {scatter:.0f} points above or below the line."
    )
    advice = "Ask the raters what they valued that the checklist misses, and whether they read the grades alike."
    return Words(message, station, scatter, advice=advice)


@entry("station", "warning", "A steep line")
def station_steep(station: PlaceName, slope: float, limit: float) -> Words:
    places = places_apart(slope, limit)
    message = (
        f"At {station}, the line is steep: {fixed(slope, places)} points for each grade, "
        f"where under {nearest(limit, places):.10g} is usual. "
        f"Half a grade's difference in what borderline means would move the cut by {slope / 2:.0f} points."
    )
    advice = "Check whether the marks are all or nothing, or whether the raters used only the middle grades."
    return Words(message, station, slope / 2, advice=advice)


@entry("station", "warning", "A line that rests on a few ratings")
def station_few_points(
    station: PlaceName, few: int, ratings: int, sign: Literal["one_grade", "pull", "reach"], shift: float, reach: float
) -> Words:
    evidence = {
        "one_grade": "the rest share one grade, and give no cut",
        "pull": f"without them the cut moves by {fixed(shift, 1)} points",
        "reach": f"they make up {reach:.0%} of the spread in grades, and move the cut by {fixed(shift, 1)} points",
    }
    message = f"At {station}, the line rests on {few} of {counted(ratings, 'rating')}: {evidence[sign]}."
    advice = "Check those ratings for slips. If they are right, ask whether the station suited this cohort."
    return Words(message, station, shift, advice=advice)


@entry("station", "warning", "Grades that copy the marks")
def station_too_perfect(station: PlaceName, r2: float, banded: bool, scatter: float) -> Words:
    overlap = ", and no one has a better grade than a candidate with more marks" if banded else ""
    message = (
        f"At {station}, the global grade was probably worked out from the marks: R² is {fixed(r2, 2)}{overlap}. "
        f"Scores typically lie only {fixed(scatter, 1)} points from the line."
    )
    advice = "Ask how the grade was given. If it came from the total, the cut only repeats that rule."
    return Words(message, station, scatter, advice=advice)


@entry("station", "warning", "Circuits differ")
def station_circuits_differ(station: PlaceName, between: float, sd: float) -> Words:
    message = (
        f"At {station}, {beside(100 * between, 100 * CIRCUITS_CONCERN, least=0)}% of the variance in scores lies "
        f"between circuits. Under {CIRCUITS_WANTED:.0%} is wanted, and over {CIRCUITS_CONCERN:.0%} is a concern."
    )
    advice = "See whether the raters differ, or the circuits' candidates, patients or equipment."
    return Words(message, station, sd * between**0.5, advice=advice)


@entry("station", "warning", "A station that lowers reliability")
def station_lowers_alpha(station: PlaceName, alpha: float, without: float) -> Words:
    rise = f"Without {station}, alpha would rise from {beside(alpha, *ALPHA_LIMITS)} to {fixed(without, 2)}"
    advice = "It may test something else on purpose. If not, check its checklist and how it was run."
    message = f"{rise}: it ranks the candidates unlike the other stations."
    return Words(message, station, 100 * (without - alpha), advice=advice)


class Sameness(BaseModel):
    """How alike some marks are. Either `percent` of them are one thing, or they lie within `spread` points."""

    of: Literal["marks", "totals"]
    count: int
    spread: float
    alike: Literal["full", "usual"] | float | None = None
    percent: int = 0

    def __str__(self) -> str:
        if self.alike is None:
            points = counted(max(1, round(self.spread)), "point")
            return f"the {self.of} stayed within about {points} of the rater's usual"
        words = {"full": "full marks", "usual": "the same as the rater gave other candidates on that item"}
        what = words[self.alike] if isinstance(self.alike, str) else f"{self.alike:g}"
        return f"{self.percent}% of the {self.count:,} {self.of} were {what}"


@entry("station", "warning", "Marks that hardly vary")
def station_marks_hardly_vary(station: PlaceName, marks: Sameness, raters: int) -> Words:
    whose = "That holds for its raters alike, so no one of them is singled out."
    if raters == 1:
        whose = "They are one rater's, so they cannot show whether the rater or the station is the cause."
    advice = "The station hardly tells candidates apart. Look at its checklist, and at how its raters were briefed."
    return Words(f"The marks at {station} hardly vary: {marks}. {whose}", station, advice=advice)
