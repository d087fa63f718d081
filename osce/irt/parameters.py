"""Which parameter a row of draws belongs to, so that a check can say where it failed."""

from itertools import combinations

import numpy as np

from osce.findings.about_sampling import Parameter
from osce.irt.design import Design


def of_items(design: Design, name: str, row: int) -> Parameter:
    """The parameter in one row of the array of `Draws` that has this name."""
    kind = name.removeprefix("log_").removeprefix("bare_")
    if name == "ability":
        return Parameter(kind=kind, candidate=design.candidates[row])
    if name == "domain_ability":
        domain, candidate = divmod(row, len(design.candidates))
        return Parameter(kind="ability", candidate=design.candidates[candidate], domains=[design.domains.names[domain]])
    if name == "domain_correlation":
        return Parameter(kind="correlation", domains=list(list(combinations(design.domains.names, 2))[row]))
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
