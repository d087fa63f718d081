"""What the files may say of a rating besides its marks. One entry here has a facet read, stored, masked and coded."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from osce.exam.settings import ColumnRole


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


FACETS = [
    Facet("circuit", ("circuit",), role="circuit"),
    Facet("site", ("site", "campus", "centre", "center", "venue")),
    Facet("day", ("day",)),
    Facet("session", ("session",)),
    Facet("patient", ("simulated patient", "sp", "patient"), personal=True),
    Facet("order", ("order", "slot")),
    Facet("time", ("time", "start time", "timestamp", "date time", "completion time"), holds_times=True),
]
FACET_ROLES = tuple(facet.role for facet in FACETS if facet.role)


def facets_in(table: pd.DataFrame) -> list[Facet]:
    """The facets that the table has a column for. Few exams have them all."""
    return [facet for facet in FACETS if facet.name in table]
