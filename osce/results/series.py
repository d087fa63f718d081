"""Some sittings of one exam, joined. Figures are percentages or percentage points, with 95% intervals."""

import datetime
from itertools import pairwise
from typing import Literal

from pydantic import Field

from osce.exam.privacy.mentions import PlaceName, RaterName, RaterNames, Sentence
from osce.findings.finding import Finding
from osce.results.model import Gap
from osce.results.part import Part

Habit = Literal["severe", "lenient"]


class Split(Part):
    """Why a sitting's mean differs from others'. Each part is above zero where it raised the marks."""

    cohort: Gap | None = Field(default=None, description="Null if it shares no station with them.")
    stations: Gap | None = Field(default=None, description="Below zero for a harder exam. Null likewise.")
    raters: Gap | None = Field(default=None, description="Below zero for stricter raters. Null if it shares none.")


class Comparison(Split):
    exams: int = Field(description="How many sittings it is set against.")
    observed: float = Field(description="Its mean, less theirs.")


class Sitting(Split):
    """Its `cohort`, `stations` and `raters` are against all the sittings of its `group`, itself among them."""

    exam: int
    name: Sentence = Field(default="", description="The exam's, as the reader may see it.")
    date: datetime.date
    revision: int
    provisional: bool = Field(default=True, description="Whether no revision of it has been signed.")
    group: int = Field(description="Shared stations link the sittings of one group. Groups cannot be compared.")
    candidates: int
    mean: float = Field(description="Of its station scores, as they were marked. A second stage is left out.")
    cut: float | None
    pass_mark: float | None
    pass_rate: float | None = Field(description="From 0 to 1.")
    sem: float | None
    length: int = Field(description="How many stations the SEM is for.")
    beside_others: Comparison | None = None
    last: int | None = Field(
        default=None, description="The exam before it, passing over any with under half its candidates, as a resit has."
    )
    beside_last: Comparison | None = Field(default=None, description="Against that one.")


class PooledCut(Part):
    cut: float
    error: float = Field(description="Its standard error.")


class Use(Part):
    """One station in one sitting."""

    exam: int
    label: PlaceName = Field(description="What that exam calls it.")
    version: int = Field(description="From 1. It changes with the station's items, and only like versions are pooled.")
    kept_as_same: bool = Field(description="Whether its items differ, and an officer has said that it is the same.")
    ratings: int
    mean: float | None
    r2: float | None
    cut: float | None
    error: float | None = Field(
        description="How far its cut may be from the station's lasting one. Null unless it came from its own marks."
    )
    before: PooledCut | None = Field(description="From the earlier sittings' uses of this version.")
    domain_cuts: dict[PlaceName, float]
    findings: list[Sentence] = Field(description="The titles of that exam's findings about it.")


class Station(Part):
    """Its figures are for its latest version."""

    station: PlaceName
    uses: list[Use]
    cut: Gap | None = Field(description="From every use that set its own cut.")
    cut_error: float | None
    mean: Gap = Field(description="What the series' average cohort would score, with average raters.")
    trend: Gap | None = Field(description="How much easier it gets with each use. It needs three.")
    domains: dict[PlaceName, float] = Field(description="The share of its marks in each.")


class Visit(Part):
    """One rater in one sitting. Each gap rests on their marks up to then, and is null while those show too little."""

    exam: int
    names: RaterNames = Field(description="What that exam calls them.")
    candidates: int
    gap: Gap | None = Field(description="In this sitting, judged with their past.")
    so_far: Gap | None = Field(description="Their lasting gap.")
    told: Habit | None = Field(description="What that exam's letter said of them.")
    since_letter: Gap | None = Field(description="The change since the first letter that said so.")


class Rater(Part):
    rater: RaterName
    gap: Gap | None = Field(description="Their marks less the series' average rater's. Below zero is severe.")
    sittings: list[Visit]


class LikelyMatch(Part):
    """Two names that may be one station or one rater. The second is the more usual."""

    of: Literal["station", "rater"]
    names: tuple[PlaceName, PlaceName]


class Series(Part):
    sittings: list[Sitting] = Field(description="The earliest first.")
    stations: list[Station]
    raters: list[Rater] = Field(description="Empty for a reader who sees names in only some of the sittings.")
    likely_matches: list[LikelyMatch] = Field(description="Empty under pseudonyms.")
    spreads: dict[str, float] = Field(
        description="The SD of `candidate`, `noise`, `rater`, `circuit`, and of how far a station (`use`), a rater "
        "(`post`) and a cut (`cut`) move between sittings."
    )
    findings: list[Finding]

    def sitting(self, exam: int) -> Sitting:
        return next(sitting for sitting in self.sittings if sitting.exam == exam)

    def with_other_items(self) -> list[Use]:
        """The uses whose items are not those of their station's use before."""
        pairs = (pair for station in self.stations for pair in pairwise(station.uses))
        return [after for before, after in pairs if after.version != before.version]
