"""What the files may say of a rating besides its marks. One entry here has a facet read, stored, masked and coded."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from osce.exam.choices.settings import ColumnRole
from osce.exam.names import in_natural_order
from osce.exam.words import called


@dataclass(frozen=True)
class Facet:
    name: str
    """Its column in `Ratings.context`."""
    headings: tuple[str, ...]
    """In lower case, the most telling first. They advise that a column is no item, so a new one must raise READER."""
    of: Literal["rating", "candidate"] = "rating"
    """What has one level of it. Where the rows of one disagree, its level is left missing."""
    personal: bool = False
    """Whether its levels are people, who get pseudonyms."""
    holds_times: bool = False
    """Whether the column is known by its dates or times. Its heading then advises nothing, as Time may be an item."""
    role: ColumnRole | None = None
    """Set if the settings can name its column. Rows that disagree are then refused."""
    within: tuple[str, ...] = ()
    """The facets inside which its names are used again. "Red" at two sites is two circuits."""
    is_sequence: bool = False
    """Whether it gives a rating's place in the rater's day. It then has a slope, and its levels are not compared."""


FACETS = [
    Facet("circuit", ("circuit",), role="circuit", within=("site", "day", "session")),
    Facet("site", ("site", "campus", "centre", "center", "venue")),
    Facet("day", ("day",)),
    Facet("session", ("session",)),
    Facet("patient", ("simulated patient", "sp", "patient"), personal=True),
    Facet("order", ("order", "slot"), is_sequence=True),
    Facet(
        "time", ("time", "start time", "timestamp", "date time", "completion time"), holds_times=True, is_sequence=True
    ),
]
FACET_ROLES = tuple(facet.role for facet in FACETS if facet.role)


def facets_in(table: pd.DataFrame) -> list[Facet]:
    """The facets that the table has a column for. Few exams have them all."""
    return [facet for facet in FACETS if facet.name in table]


def levels_of(table: pd.DataFrame, name: str) -> pd.Series:
    """Each row's level of a facet, named in full where its own name is not enough, as in "Royal, day 2, Red"."""
    facet = next(facet for facet in FACETS if facet.name == name)
    rows = table[table[name].notna()]
    if not (outer := [other for other in facet.within if other in rows and rows[other].nunique(dropna=False) > 1]):
        return table[name].cat.remove_unused_categories()
    parts = [*outer, name]
    together = rows.groupby(parts, dropna=False, sort=False).ngroup()
    names = [
        ", ".join(called(part, level) for part, level in zip(parts, row, strict=True) if pd.notna(level))
        for row in rows.loc[~together.duplicated(), parts].itertuples(index=False)
    ]
    in_full = together.map(dict(zip(together.unique(), names, strict=True))).reindex(table.index)
    return in_full.astype(pd.CategoricalDtype(in_natural_order(set(names))))
