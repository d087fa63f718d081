"""Which parameter a row of draws belongs to, so that a check can say where it failed."""

import numpy as np

from osce.effects.posts import Posts
from osce.findings.about_sampling import Parameter
from osce.irt.design import Design


def of_items(design: Design, name: str, row: int) -> Parameter:
    """The parameter in one row of the array of `Draws` that has this name."""
    kind = name.removeprefix("log_")
    if name == "ability":
        return Parameter(kind=kind, candidate=design.candidates[row])
    if name in ("severity", "log_consistency"):
        return Parameter(kind=kind, rater=design.raters[row])
    if name == "rater_step":
        return Parameter(kind=kind, rater=design.raters[np.repeat(design.uses[:, 0], design.use_steps)[row]])
    if name == "location":
        station, item = design.items[design.pair_item[row]]
        return Parameter(kind="severity", rater=design.raters[design.pair_rater[row]], station=station, item=item)
    if name == "item_step":
        row = np.repeat(np.arange(len(design.items)), design.item_steps)[row]
    station, item = design.items[row]
    return Parameter(kind=kind, station=station, item=item)


def of_totals(posts: Posts, name: str, row: int) -> Parameter:
    """The parameter in one row of the array of `TotalsDraws` that has this name."""
    if name == "ability":
        return Parameter(kind=name, candidate=posts.candidates[row])
    if name == "severity":
        return Parameter(kind=name, rater=posts.raters[posts.rater[row]], station=posts.station_of(row))
    noises = (Parameter(kind="noise", station=station) for station in posts.stations)
    return [Parameter(kind="ability_spread"), Parameter(kind="severity_spread"), *noises][row]
