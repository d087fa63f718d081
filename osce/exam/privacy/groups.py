"""The groups of the class list, as far as they can be shown without giving a small one away."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, maximum_flow

from osce.exam.grouping import Indices, Truths
from osce.exam.names import in_natural_order, name_key

FEWEST_IN_A_GROUP = 10
THE_REST = "All others"


@dataclass(frozen=True, eq=False)
class Grouping:
    """One heading's division of some candidates. Everyone is in one part, and no part is small."""

    heading: str
    names: list[str]
    """Of the parts. There are none if the whole heading is withheld."""
    part: Indices
    has_merged: bool
    """Whether any group was too small to be shown by itself."""

    @classmethod
    def of(cls, heading: str, groups: pd.Series) -> "Grouping":
        """Small groups and blanks go together. The next smallest joins them if they could be found by subtraction."""
        counts = groups[groups != THE_REST].value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown = counts[counts >= FEWEST_IN_A_GROUP]
        if 0 < len(groups) - shown.sum() < FEWEST_IN_A_GROUP:
            shown = shown.iloc[:-1]
        names = in_natural_order(shown.index)
        part = pd.Index(names).get_indexer(pd.Index(groups))
        names += [THE_REST] * bool((part < 0).any())
        part = np.where(part < 0, len(names) - 1, part)
        return cls(heading, names if len(names) > 1 else [], part, len(shown) < len(counts))

    def _sizes(self, among: Truths) -> Indices:
        return np.bincount(self.part[among], minlength=len(self.names))

    def can_show(self, among: Truths) -> bool:
        """Whether each part has enough of these candidates, and leaves none or enough of its own outside them."""
        inside, outside = self._sizes(among), self._sizes(~among)
        return bool(((inside >= FEWEST_IN_A_GROUP) & ((outside == 0) | (outside >= FEWEST_IN_A_GROUP))).all())

    def can_show_rates(self, passed: Truths) -> bool:
        """Readers know who failed. So those must not be few, or all in one part, and nor must those who passed."""
        sides = self._sizes(passed), self._sizes(~passed)
        return all(sizes.sum() >= FEWEST_IN_A_GROUP and sizes.max() < sizes.sum() for sizes in sides)

    def gives_away_with(self, other: "Grouping") -> bool:
        """Whether some parts of one, less some of the other, leave only a few people.

        Take the parts as nodes, joined by the candidates whom they share. Those few people are then a small cut.
        """
        size, theirs = len(self.names) + len(other.names), other.part + len(self.names)
        shared = csr_array((np.ones(len(theirs), np.int32), (self.part, theirs)), shape=(size, size))
        graph = csr_array(shared + shared.T)
        nodes = np.argsort(connected_components(graph)[1], kind="stable")
        return any(0 < maximum_flow(graph, *pair).flow_value < FEWEST_IN_A_GROUP for pair in pairwise(nodes.tolist()))


def groupings(class_list: pd.DataFrame | None, headings: list[str], candidates: list[str]) -> list[Grouping]:
    """For each heading that the list has. Of two that give a small group away between them, the later is withheld."""
    if class_list is None:
        return []
    listed = class_list.set_index(class_list["candidate"].astype(str)).drop(columns="candidate").reindex(candidates)
    columns, found = {name_key(column): column for column in listed.columns}, list[Grouping]()
    for heading in dict.fromkeys(columns[key] for key in map(name_key, headings) if key in columns):
        each = Grouping.of(heading, listed[heading].astype("str"))
        if each.names and any(each.gives_away_with(earlier) for earlier in found if earlier.names):
            each = Grouping(heading, [], each.part, True)
        found.append(each)
    return found
