"""Changes that are being tried out."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from osce.exam.choices.changes import Change, DropStation, MovePassMark, Percent
from osce.exam.choices.regulations import BlankItems, Place, Reporting, Rule, StandardSettings, Weight, Weighting
from osce.exam.choices.settings import Settings
from osce.exam.ratings import Ratings

NO_REASON_YET = "to be given"
ONLY_SIGNING_SIZES = "Only signing fixes the `points` of a move of the pass mark. Leave them out."
CHOOSE_MINIMUM = "The number of stations would change, so the board must choose how many a candidate must now pass."


class Proposal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: list[Change] = Field(default=[], max_length=100, description="Here a change need not have its own `reason`.")
    undo: list[int] = Field(default=[], description="Places in the settings' `changes`, from 0.")
    rule: Rule | None = Field(default=None, description="In place of the whole rule.")
    minimum_stations: int | None = Field(
        default=None,
        ge=0,
        description="The rule's new minimum. If the rule has one and a station is dropped or brought back, "
        "this or `rule` must be given.",
    )
    weighting: Weighting | None = None
    blank_items: BlankItems | None = None
    station_weights: dict[Place, Weight] | None = Field(default=None, description="In place of all of them.")
    domain_weights: dict[Place, Weight] | None = Field(default=None, description="In place of all of them.")
    angoff_cuts: dict[Place, Percent] | None = Field(default=None, description="In place of all of them.")
    reporting: Reporting | None = Field(default=None, description="In place of the whole section.")

    @model_validator(mode="before")
    @classmethod
    def _reasons_can_wait(cls, fields: Any) -> Any:
        if not (isinstance(fields, dict) and isinstance(added := fields.get("add"), list)):
            return fields
        return fields | {"add": [{"reason": NO_REASON_YET} | c if isinstance(c, dict) else c for c in added]}

    @model_validator(mode="after")
    def _new_moves_follow_the_error(self) -> "Proposal":
        if any(isinstance(change, MovePassMark) and change.points is not None for change in self.add):
            raise ValueError(ONLY_SIGNING_SIZES)
        return self

    def applied_to(self, settings: Settings, reason: str = NO_REASON_YET) -> Settings:
        kept = [change for n, change in enumerate(settings.changes) if n not in self.undo]
        added = [c.model_copy(update={"reason": reason}) if c.reason == NO_REASON_YET else c for c in self.add]
        standard = settings.standard.model_copy(update=self._given(*StandardSettings.model_fields))
        rule = (self.rule or settings.rule).model_copy(update=self._given("minimum_stations"))
        sections = {"rule": rule, "standard": standard, "reporting": self.reporting or settings.reporting}
        return settings.model_copy(update={"changes": kept + added} | sections)

    def _given(self, *names: str) -> dict[str, Any]:
        return self.model_dump(include=set(names), exclude_none=True)

    def leaves_minimum_open(self, settings: Settings, ratings: Ratings) -> bool:
        is_chosen = self.rule is not None or self.minimum_stations is not None
        return not is_chosen and needs_new_minimum(settings, self.applied_to(settings), ratings)


def needs_new_minimum(before: Settings, after: Settings, ratings: Ratings) -> bool:
    """Whether "4 stations out of 5" would become "4 out of 4", or the reverse. That is for the board to choose."""
    has_minimum = before.rule.minimum_stations not in (0, "derived")
    return has_minimum and stations_differ(before, after, ratings)


def stations_differ(before: Settings, after: Settings, ratings: Ratings) -> bool:
    """Whether the two settings leave the exam with different numbers of stations."""
    return _stations_left(before, ratings) != _stations_left(after, ratings)


def _stations_left(settings: Settings, ratings: Ratings) -> int:
    """A station is left for as long as one of its variants is."""
    names = dict.fromkeys(change.station for change in settings.changes if isinstance(change, DropStation))
    dropped = ratings.blueprint.by_label(names, ratings.stations)
    return len({ratings.blueprint.station_of(label) for label in ratings.stations if label not in dropped})
