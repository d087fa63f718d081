"""Whether it mattered where, when and by whom a candidate was examined, or which group they are in."""

from typing import Literal

from pydantic import Field

from osce.exam.privacy.mentions import LevelName, PlaceName, RaterName
from osce.findings.about_fairness import Ends, Habit
from osce.results.part import Part


class PartGap(Part):
    """A group's gap from everyone, at one station or in one domain, in whole percentage points."""

    name: PlaceName
    observed: float
    interval: Ends


class Effect(Part):
    """One level against the whole exam, in percentage points, with 95% intervals. A group's figures are rounded."""

    facet: LevelName = Field(description="A facet, a heading of the class list, or `order`.")
    level: LevelName = Field(
        description="For `order` it is `first to last`, and the effect is the change between them."
    )
    kind: Literal["facet", "group", "order"]
    whole_exam: bool = Field(
        description="Whether candidates took their whole exam there. If not, as with a simulated patient, "
        "the mean and the pass rate are of the stations that they took there."
    )
    candidates: int = Field(description="For a group, to the nearest five.")
    mean: float | None = Field(default=None, description="The mean score.")
    mean_interval: Ends | None = None
    observed: float = Field(description="How far above their own cuts they scored, less the same for everyone.")
    observed_interval: Ends | None
    from_raters: float | None = Field(description="The part that is due to the raters. Null where it cannot be known.")
    from_raters_interval: Ends | None
    pass_rate: float | None = Field(default=None, description="From 0 to 1. Null with no pass mark, or if withheld.")
    pass_rate_interval: Ends | None = None
    stations: list[PartGap] = Field(default=[], description="Only for a group, as are `domains`.")
    domains: list[PartGap] = []


class RaterHabit(Part):
    """One rater against the others, in percentage points."""

    rater: RaterName
    habit: Habit = Field(
        description="`drift` is the change from their first candidate to their last. `group_gap` is one group less the "
        "rest, and is given only to the exam's officers. `halo` is how much less a candidate's domains differ (SD)."
    )
    facet: LevelName | None = Field(default=None, description="For a gap, the heading, and in `level` the group.")
    level: LevelName | None = None
    measured: float
    interval: Ends
    pooled: float = Field(description="The best estimate: what was measured, drawn towards the other raters'.")


class Search(Part):
    """How far one habit could be looked for."""

    habit: Habit
    raters: int = Field(description="How many could be compared with others.")
    detectable: float | None = Field(
        description="The smallest size at which a typical rater, if no other had the habit, would be named nine times "
        "in ten. It is not given for halo."
    )


class Fairness(Part):
    searches: list[Search]
    raters: list[RaterHabit]
