"""The settings that a school's regulations fix: how the standard is set, who passes, and what mark is reported."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from osce.exam.choices.changes import Percent
from osce.exam.names import name_key
from osce.exam.privacy.mentions import Sentence, mentions

BlankItems = Literal["no_decision", "zero", "prorate"]
Weighting = Literal["mean_percent", "sum_of_marks"]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
Place = Annotated[Name, mentions("place")]
Weight = Annotated[float, Field(gt=0, le=1000)]
Count = Annotated[int, Field(ge=0)]
_USUAL_BANDS = (
    ("pass", "credit", "merit", "distinction", "high distinction"),
    ("pass", "satisfactory", "good", "very good", "excellent", "outstanding"),
    ("e", "d", "c", "b", "a"),
)


class Section(BaseModel):
    # A misspelt setting must not be passed over: it may be the one that decides who passes.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class StandardSettings(Section):
    borderline_grade: float | str | None = Field(
        default=None, description="The borderline grade as the file writes it: a number (2.5 too) or a name."
    )
    grades: Annotated[list[float | str], Field(min_length=2)] | None = Field(
        default=None, description="Every grade of the scale, worst to best."
    )
    weighting: Weighting = "mean_percent"
    station_weights: dict[Place, Weight] = Field(
        default={}, description="How many times a station counts, if not once."
    )
    domain_weights: dict[Place, Weight] = Field(
        default={}, description="What the marks and maxima of a domain's items are multiplied by."
    )
    angoff_cuts: dict[Place, Percent] = Field(default={}, description="By station, the cut that an Angoff panel set.")
    blank_items: BlankItems = Field(default="no_decision", description="For scores; the rater model leaves a gap.")
    angoff: float | None = Field(default=None, ge=0, le=100, description="A panel's standard, as a cross-check.")


class Rule(Section):
    sem_added: float = Field(default=0, ge=-5, le=5, description="SEMs added to the standard.")
    minimum_stations: Count | Literal["derived"] = Field(
        default=0,
        description="Stations that a candidate must pass, or `derived` for as many as a candidate at the pass mark "
        "is expected to. In a sequential exam, it is out of those of the first stage.",
    )
    critical_stations: list[Place] = Field(default=[], description="Stations that every candidate must pass.")
    critical_domains: list[Place] = Field(default=[], description="Domains whose cut every candidate must reach.")
    recall_sems: float | None = Field(
        default=None,
        ge=-5,
        le=5,
        description="Makes the exam sequential. Whoever clears the first stage's standard by this many SEMs passes, "
        "and the rest are recalled for the second stage.",
    )
    minimum_over_both_stages: Count | None = Field(
        default=None, description="Stations that someone who is recalled must pass. By default it is the same share."
    )
    decimal_places: int | None = Field(default=None, ge=0, le=4, description="By default, nothing is rounded.")
    rounded: Literal["both", "scores", "pass_mark"] = Field(default="both", description="What is rounded.")
    round_stations: bool = Field(default=False, description="Whether station scores and cuts are rounded likewise.")

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if self.recall_sems is None and self.minimum_over_both_stages is not None:
            raise ValueError("has a `minimum_over_both_stages` but no `recall_sems`, so there is no second stage")
        if self.recall_sems is not None and self.recall_sems < self.sem_added:
            raise ValueError(
                "has `recall_sems` below `sem_added`, so someone below the pass mark would not be recalled"
            )
        return self


class PassingLine(Section):
    """The share of their stations that a candidate is expected to pass, given their score less their standard."""

    at_standard: float
    slope: float = Field(description="For each point above the standard.")
    candidates: int = Field(description="How many it was regressed on.")


class Reporting(Section):
    """How a score becomes the mark that goes on a candidate's record. It decides nobody's pass."""

    pass_mark_as: float | None = Field(
        default=None, gt=0, lt=100, description="The mark that stands for the pass mark. By default, none is rescaled."
    )
    bands: dict[Annotated[Sentence, Field(pattern=r"\S", max_length=100)], Percent] = Field(
        default={}, max_length=30, description="The lowest reported mark in each band, from the lowest band up."
    )
    cap_resits: bool = Field(default=False, description="Whether a second or later attempt is held to the pass mark.")
    hold_fails_below: bool = Field(
        default=False, description="Whether whoever fails on another clause is given a mark below the pass mark."
    )
    decimal_places: int | None = Field(default=None, ge=0, le=4, description="Of the reported mark.")

    @model_validator(mode="after")
    def _bands_rise(self) -> Self:
        bands = _from_lowest(self.bands)
        for (lower, low), (higher, high) in pairwise(bands):
            if high <= low:
                order = f"{higher} starts at {high:g}, which is not above {lower} at {low:g}"
                raise ValueError(f"has bands out of order: {order}. Give them from the lowest to the highest")
        if bands and self.pass_mark_as is not None and bands[0][1] < self.pass_mark_as:
            name, start = bands[0]
            raise ValueError(f"has bands out of order: {name} starts at {start:g}, which is below the pass mark")
        return self


def _from_lowest(bands: dict[str, float]) -> list[tuple[str, float]]:
    """In the order that their names imply or, where they imply none, as they were given."""
    for usual in _USUAL_BANDS:
        if all(name_key(name) in usual for name in bands):
            return sorted(bands.items(), key=lambda band: usual.index(name_key(band[0])))
    return list(bands.items())
