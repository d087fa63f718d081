"""Which domains get an ability of their own in `pooled`."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.exam.blueprint import ItemDomain
from osce.exam.grouping import Floats
from osce.exam.names import in_natural_order
from osce.exam.ratings import ITEM, PERFORMANCE
from osce.findings import about_abilities
from osce.findings.finding import Finding

MAX_DOMAINS = 8
Items = tuple[tuple[str, str], ...]
"""Each is a station and an item."""


@dataclass(frozen=True)
class Domains:
    """With no `names`, the model has one ability."""

    names: tuple[str, ...] = ()
    items: tuple[Items, ...] = ()
    """Those of each domain. The items in none may follow: they get an ability too, which is not reported."""
    at_one_station: tuple[str, ...] = ()
    too_many: int = 0
    """How many domains there are, if that is past the limit."""
    same_items: tuple[str, ...] = ()
    """The domains, if every item is in all of them."""

    @classmethod
    def of(cls, scores: pd.DataFrame, blueprint: Sequence[ItemDomain], videos: Collection[str]) -> "Domains":
        """From rows of `Ratings.item_scores`. The order of the rows and of the blueprint makes no difference."""
        if not blueprint or scores.empty:
            return cls()
        marked = set(scores[ITEM].drop_duplicates().itertuples(index=False, name=None))
        performances = scores.loc[~scores["candidate"].isin(videos), PERFORMANCE].drop_duplicates()
        tested = _by_domain(blueprint, marked)
        kept = {name: items for name, items in tested.items() if _recurs(items, performances)}
        lone = tuple(name for name in tested if name not in kept)
        if len(kept) > MAX_DOMAINS:
            return cls(too_many=len(kept))
        rest = tuple(sorted(marked.difference(*kept.values())))
        sets = (*kept.values(), *([rest] if _recurs(rest, performances) else []))
        if len(set(sets)) < 2:
            return cls(at_one_station=lone, same_items=tuple(kept))
        return cls(tuple(kept), sets, lone)

    @property
    def key(self) -> str:
        """All of it that a fit depends on."""
        return repr((self.names, self.items)) if self.names else ""

    def tests(self, items: Sequence[tuple[str, str]]) -> Floats:
        """A row for each of these items, with a 1 in the column of each ability that it tests."""
        sets = list(map(set, self.items))
        return np.array([[item in each for each in sets] for item in items], dtype=float)

    def findings(self) -> Iterator[Finding]:
        if self.too_many:
            yield about_abilities.too_many_domains(self.too_many, MAX_DOMAINS)
        if self.same_items:
            yield about_abilities.domains_have_same_items(list(self.same_items))
        if self.at_one_station:
            yield about_abilities.domains_at_one_station(list(self.at_one_station))


def _by_domain(blueprint: Sequence[ItemDomain], marked: set[tuple[str, str]]) -> dict[str, Items]:
    found: dict[str, set[tuple[str, str]]] = {}
    for row in blueprint:
        if (row.station, row.item) in marked:
            found.setdefault(row.domain, set()).add((row.station, row.item))
    return {name: tuple(sorted(found[name])) for name in in_natural_order(sorted(found))}


def _recurs(items: Items, performances: pd.DataFrame) -> bool:
    """Whether half of those who meet these items do so at two stations or more. One shows only a performance."""
    met = performances.loc[performances["station"].isin({station for station, _ in items}), "candidate"].value_counts()
    return 2 * int((met > 1).sum()) >= int((met > 0).sum()) > 0
