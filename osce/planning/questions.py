"""What a plan may be asked. The command, the pages and the API all ask in these terms."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator

from osce.exam.problems import require
from osce.exam.words import counted
from osce.planning.basis import Design

MOST_STATIONS, MOST_CIRCUITS, MOST_CANDIDATES, MOST_RATERS = 60, 500, 20_000, 4
Positive = Annotated[float, Field(gt=0, le=100)]


class Sizes(BaseModel):
    """Whatever is left out stays as it was in the exam."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    circuits: int | None = Field(
        default=None, ge=1, le=MOST_CIRCUITS, description="Each has its own raters at every station."
    )
    candidates: int | None = Field(default=None, ge=2, le=MOST_CANDIDATES)
    raters: int | None = Field(default=None, ge=1, le=MOST_RATERS, description="How many mark each performance.")

    def applied_to(self, own: Design) -> Design:
        design = own.model_copy(update=self.model_dump(include=set(Design.model_fields), exclude_none=True))
        circuits, candidates = counted(design.circuits or 1, "circuit"), counted(design.candidates, "candidate")
        require(((design.circuits or 1) <= design.candidates, f"{circuits} cannot be filled by {candidates}."))
        return design


class SizesWithStations(Sizes):
    stations: int | None = Field(default=None, ge=1, le=MOST_STATIONS)


class DesignQuestion(SizesWithStations):
    # It comes in an address, where every call passes over what it does not know.
    model_config = ConfigDict(extra="ignore")

    target_sem: Positive | None = Field(default=None, description="At most this, in percentage points.")
    target_reliability: float | None = Field(
        default=None, gt=0, lt=1, description="At least this. With no target at all, it is 0.8."
    )
    target_se: Positive | None = Field(default=None, description="The most that the standard's error may be.")
    target_accuracy: float | None = Field(
        default=None, gt=0, lt=100, description="The least share of right decisions, as 0.95 or as 95."
    )
    minutes: float = Field(default=10, gt=0, le=240, description="Of a rater's time, for each candidate.")
    briefing: float = Field(default=30, ge=0, le=1000, description="The minutes that each rater gives besides.")

    @field_validator("target_accuracy")
    @classmethod
    def _as_a_share(cls, given: float | None) -> float | None:
        share = given / 100 if given and given > 1 else given
        if share is not None and not 0.5 < share < 1:
            raise ValueError("must be above 50% and below 100%")
        return share


class StationsQuestion(Sizes):
    station: list[str] = Field(
        default=[], max_length=500, description="The label of each one chosen. By default, those of the exam."
    )


class RatersQuestion(SizesWithStations):
    names: str = Field(
        max_length=200_000, description="A line for each rater: their name and, after a comma or a tab, any station."
    )
