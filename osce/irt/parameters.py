"""Which parameter a row of draws belongs to, so that a check can say where it failed."""

from dataclasses import dataclass

import numpy as np

from osce.effects.posts import Posts
from osce.irt.design import Design


@dataclass(frozen=True)
class Parameter:
    kind: str
    """Such as ability, severity, item_step or severity_spread."""
    candidate: str | None = None
    rater: str | None = None
    station: str | None = None
    item: str | None = None

    def in_words(self) -> str:
        """It names a station and an item, but never a person, who may be under a pseudonym for some readers."""
        if self.kind.endswith("_spread"):
            return f"the spread of {self.kind.removesuffix('_spread')}"
        what = "a step" if self.kind.endswith("_step") else f"the {self.kind.replace('_', ' ')}"
        owners = ((self.candidate, "a candidate"), (self.rater, "a rater"), (self.item, f"item {self.item}"))
        whose = " on ".join(words for name, words in owners if name)
        return what + (f" of {whose}" if whose else "") + (f" at {self.station}" if self.station else "")


def of_items(design: Design, name: str, row: int) -> Parameter:
    """The parameter in one row of the array of `Draws` that has this name."""
    kind = name.removeprefix("log_")
    if name == "ability":
        return Parameter(kind, candidate=design.candidates[row])
    if name in ("severity", "log_consistency"):
        return Parameter(kind, rater=design.raters[row])
    if name == "rater_step":
        return Parameter(kind, rater=design.raters[np.repeat(design.uses[:, 0], design.use_steps)[row]])
    if name == "location":
        station, item = design.items[design.pair_item[row]]
        return Parameter("severity", rater=design.raters[design.pair_rater[row]], station=station, item=item)
    if name == "item_step":
        row = np.repeat(np.arange(len(design.items)), design.item_steps)[row]
    station, item = design.items[row]
    return Parameter(kind, station=station, item=item)


def of_totals(posts: Posts, name: str, row: int) -> Parameter:
    """The parameter in one row of the array of `TotalsDraws` that has this name."""
    if name == "ability":
        return Parameter(name, candidate=posts.candidates[row])
    if name == "severity":
        return Parameter(name, rater=posts.raters[posts.rater[row]], station=posts.station_of(row))
    noises = (Parameter("noise", station=station) for station in posts.stations)
    return [Parameter("ability_spread"), Parameter("severity_spread"), *noises][row]
