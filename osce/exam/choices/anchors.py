"""Earlier estimates of items, to which the model of items holds those that return. They are on one scale, in logits."""

from collections import Counter
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from osce.exam.choices.regulations import Name, Place, Section
from osce.exam.names import name_key
from osce.exam.privacy.mentions import mentions
from osce.exam.words import counted, listed

MAX_CATEGORIES = 30
"""How many different marks a model of items takes on one item."""
MODELS_THAT_ANCHOR = ("auto", "pooled")
Logit = Annotated[float, Field(ge=-50, le=50)]
Error = Annotated[float, Field(ge=0, le=50)]
OtherExam = Annotated[Name, Field(max_length=300), mentions("other_exam")]


class ItemAnchor(Section):
    """Each error is a standard error, without what the item shares with the rest of its station."""

    item: Place
    marks: list[float] = Field(
        min_length=2, max_length=MAX_CATEGORIES, description="The mark of each category. The last is the maximum."
    )
    difficulty: Logit
    difficulty_error: Error
    discrimination: float = Field(ge=0.001, le=1000)
    discrimination_error: Error = Field(description="Of its logarithm.")
    steps: list[Logit] = Field(default=[], description="A yes/no item has none. Without them, its steps are free.")
    step_error: Error = 1

    @model_validator(mode="after")
    def _fits_its_marks(self) -> Self:
        if any(higher <= lower for lower, higher in pairwise(self.marks)):
            raise ValueError("must have its `marks` in order, from the lowest to the maximum")
        if self.steps and len(self.steps) != len(self.marks) - 1:
            raise ValueError("must have one of its `steps` for each of its `marks` but the lowest, or no steps")
        return self


class SharedError(Section):
    """An error that moves all of a station's anchors together, in two parts."""

    station: Error = Field(default=0, description="The part that is the station's own.")
    exam: Error = Field(default=0, description="The part that moves the other stations too.")


class StationAnchors(Section):
    """Items of one station that the same raters marked in one sitting."""

    station: Place
    source: OtherExam = Field(default="", description="The sitting that they come from.")
    level: SharedError = Field(default=SharedError(), description="In difficulties, as from raters' severity.")
    slope: SharedError = Field(default=SharedError(), description="In log discriminations, as from their consistency.")
    stretch: SharedError = Field(default=SharedError(), description="In the logarithm of the scale's unit.")
    items: list[ItemAnchor] = Field(min_length=1, max_length=1000)


class Anchors(Section):
    scale: OtherExam = Field(pattern=r"\S", description="The sitting whose scale they are on.")
    scale_key: int = Field(default=0, ge=0, lt=2**53, description="The same for all estimates on that scale, or 0.")
    stations: list[StationAnchors] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _one_each(self) -> Self:
        names = [(station.station, item.item) for station in self.stations for item in station.items]
        counts = Counter(tuple(map(name_key, name)) for name in names)
        if twice := [name for name in names if counts[tuple(map(name_key, name))] > 1]:
            raise ValueError("has two anchors for item {1} at {0}".format(*twice[0]))
        return self

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(station.source or self.scale for station in self.stations))

    @property
    def items(self) -> int:
        return sum(len(station.items) for station in self.stations)

    @property
    def in_brief(self) -> str:
        stations = counted(len({name_key(station.station) for station in self.stations}), "station")
        whence = "" if self.sources == [self.scale] else f", from {listed(self.sources)}"
        return f"{self.scale}, by {counted(self.items, 'item')} at {stations}{whence}"

    def __str__(self) -> str:
        return f"The rater model is anchored to the scale of {self.in_brief}."
