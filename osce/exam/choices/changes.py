"""What a board may decide about one sitting. Each change has its reason, and can say itself in a sentence."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from osce.exam.blueprint import variant_label
from osce.exam.figures import fixed
from osce.exam.privacy.mentions import CandidateName, PlaceName, RaterName, mentions
from osce.exam.words import called, counted

Percent = Annotated[float, Field(ge=0, le=100)]
OtherCuts = Annotated[dict[str, Percent], mentions("other_cuts", dict[str, float])]


class _Change(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    reason: Annotated[str, mentions("reason")] = Field(pattern=r"\S", max_length=2000)


class DropStation(_Change):
    action: Literal["drop_station"]
    station: PlaceName

    def __str__(self) -> str:
        return f"{called('Station', self.station)} is dropped."


class DropItem(_Change):
    action: Literal["drop_item"]
    station: PlaceName
    item: PlaceName

    def __str__(self) -> str:
        return f"Item {self.item} at {self.station} is dropped."


class DropRater(_Change):
    action: Literal["drop_rater"]
    rater: RaterName
    station: PlaceName | None = Field(default=None, description="By default, at all of theirs.")
    prorate: bool = Field(default=False, description="Whether those left without the station are judged on the rest.")

    def __str__(self) -> str:
        where = f" at {self.station}" if self.station else ""
        then = "is judged on the rest" if self.prorate else "has no decision"
        return f"The marks of {called('rater', self.rater)}{where} are dropped. Anyone left without a station {then}."


class SetCut(_Change):
    action: Literal["set_cut"]
    station: PlaceName
    variant: PlaceName | None = Field(default=None, description="By default, the cut is for all its variants.")
    cut: Percent

    @property
    def label(self) -> str:
        return variant_label(self.station, self.variant) if self.variant else self.station

    def __str__(self) -> str:
        return f"The cut at {self.label} is set by hand to {self.cut:g}%."


class ShareCut(_Change):
    action: Literal["share_cut"]
    station: PlaceName = Field(description="The variant that needs a cut, such as `Suturing (B)`.")
    source: PlaceName = Field(description="The variant whose cut it takes.")

    def __str__(self) -> str:
        return f"{called('Station', self.station)} takes the cut of {self.source}."


class SetDomainCut(_Change):
    action: Literal["set_domain_cut"]
    domain: PlaceName
    cut: Percent

    def __str__(self) -> str:
        return f"The cut for the domain {self.domain} is set by hand to {self.cut:g}%."


class BorrowCuts(_Change):
    action: Literal["borrow_cuts"]
    source: Annotated[str, mentions("other_exam")] = Field(max_length=300, description="The exam that they come from.")
    cuts: OtherCuts = Field(min_length=1, description="By station. Those not in this exam are passed over.")
    errors: OtherCuts = Field(default={}, description="The standard errors of those cuts, where they are known.")
    sem: Percent | None = Field(default=None, description="Scaled if this exam has another number of stations.")
    length: int | None = Field(
        default=None, ge=1, description="The stations that the SEM is for. By default, there is one for each cut."
    )
    domain_cuts: dict[PlaceName, OtherCuts] = Field(default={}, description="By domain, and then by station.")

    def __str__(self) -> str:
        return f"Cuts{'' if self.sem is None else ' and the SEM'} are taken from {self.source}."


class Absence(_Change):
    action: Literal["prorate", "zero"]
    candidate: CandidateName | None = Field(default=None, description="By default, everyone who missed a station.")

    def __str__(self) -> str:
        who = f"Candidate {self.candidate}" if self.candidate else "Anyone who missed a station"
        if self.action == "zero":
            return f"{who} is given zero for each station missed."
        return f"{who} is judged on the stations taken, against their cuts."


class Ruling(_Change):
    """It touches only this candidate. Their ratings still help to set the cuts, so nobody else's result moves."""

    action: Literal["absent", "deferred", "void", "withheld", "fail"]
    candidate: CandidateName

    def __str__(self) -> str:
        return {
            "absent": "Candidate {} is recorded as absent.",
            "deferred": "Candidate {} is deferred to a later sitting.",
            "void": "The attempt of candidate {} is void.",
            "withheld": "The result of candidate {} is withheld.",
            "fail": "Candidate {} fails by the board's ruling, whatever their marks.",
        }[self.action].format(self.candidate)


class Discount(_Change):
    action: Literal["discount"]
    candidate: CandidateName
    station: PlaceName

    def __str__(self) -> str:
        return f"Candidate {self.candidate} has {called('station', self.station)} discounted and is judged on the rest."


class DeriveAgain(_Change):
    action: Literal["derive_again"]

    def __str__(self) -> str:
        return "The standard is derived again from the marks, in place of the one that was signed."


class Borderline(_Change):
    model_config = ConfigDict(coerce_numbers_to_str=False)

    action: Literal["borderline"]
    grade: float | str = Field(description="As the files write it.")

    def __str__(self) -> str:
        return f"The cuts are read off at the grade {self.grade if isinstance(self.grade, str) else f'{self.grade:g}'}."


class MovePassMark(_Change):
    action: Literal["move_pass_mark"]
    errors: float = Field(ge=-5, le=5, description="Standard errors of the standard: with raters, or else the RMSE.")
    points: float | None = Field(
        default=None, ge=0, le=100, description="How far that is. Signing fixes it; until then it follows the error."
    )

    @property
    def size(self) -> str:
        errors = counted(1, "standard error") if abs(self.errors) == 1 else f"{abs(self.errors):g} standard errors"
        return f"{errors} of the standard"

    @property
    def unsized(self) -> "MovePassMark":
        return self.model_copy(update={"points": None})

    def in_points(self, error: float | None) -> float | None:
        """The move, negative if it is downwards, given the standard's error."""
        if self.points is not None:
            return math.copysign(self.points, self.errors)
        return None if error is None else self.errors * error

    def __str__(self) -> str:
        held = "" if self.points is None else f" It stays at the {fixed(self.points, 2)} points that were signed."
        return f"The pass mark is moved {'up' if self.errors > 0 else 'down'} by {self.size}.{held}"


class Allowance(BaseModel):
    """What is added to each rating by one rater at one station. It is above zero for a severe rater."""

    model_config = _Change.model_config

    station: PlaceName
    rater: RaterName
    marks: float = Field(ge=-100, le=100, description="In percentage points of the rater's own items.")
    grades: float = Field(default=0, ge=-1000, le=1000, description="On the regression's axis.")
    taper: float = Field(
        default=0,
        ge=0,
        lt=1,
        description="`marks` is added near 50%, and about this share of it is lost at 0 and 100%.",
    )


class RemoveSeverity(_Change):
    """It holds its own figures, so that no later mark, and no later version of the model, can move them."""

    action: Literal["remove_severity"]
    allowances: list[Allowance] | None = Field(
        default=None, max_length=10_000, description="A what-if, or `osce analyse`, fills them in from `rater_effect`."
    )
    error: float = Field(default=0, ge=0, le=100, description="What doubt about them adds to the standard's error.")

    def __str__(self) -> str:
        raters = counted(len({each.rater for each in self.allowances or ()}), "rater")
        return f"The severity or leniency of {raters} is taken off their marks and grades, before cuts are derived."


Change = Annotated[
    DropStation
    | DropItem
    | DropRater
    | SetCut
    | ShareCut
    | SetDomainCut
    | BorrowCuts
    | Absence
    | Ruling
    | Discount
    | DeriveAgain
    | Borderline
    | RemoveSeverity
    | MovePassMark,
    Field(discriminator="action"),
]


def bearing_on_cuts(changes: list[Change]) -> list[dict[str, object]]:
    """Those that alter how the standard is derived, without their reasons. A ruling on a candidate never does."""
    others = Absence | Ruling | Discount | MovePassMark | DeriveAgain
    return [change.model_dump(exclude={"reason", "prorate"}) for change in changes if not isinstance(change, others)]


def lacks_allowances(change: Change) -> bool:
    return isinstance(change, RemoveSeverity) and change.allowances is None


def with_allowances(changes: list[Change], estimated: RemoveSeverity) -> list[Change]:
    """Fills in each removal of severity that has no figures of its own."""
    return [estimated.model_copy(update={"reason": c.reason}) if lacks_allowances(c) else c for c in changes]
