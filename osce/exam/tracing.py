"""What a candidate's page shows beside their marks: their global grades, and the items that were left blank."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from osce.exam.problems import Place
from osce.exam.ratings import Ratings
from osce.exam.tables import met


@dataclass(frozen=True)
class TracedGrade:
    station: str
    rater: str
    grade: str | None
    """Its label, or None if the rater gave none."""
    cell: Place | None
    """None under pseudonyms, and for marks that were stored before grades' cells were kept."""
    counted: bool


@dataclass(frozen=True)
class Blank:
    station: str
    rater: str
    item: str


def grades_of(ratings: Ratings, counted: Ratings, candidate: str) -> list[TracedGrade]:
    """One for each of their ratings. A simulated patient's marks need no grade."""
    if ratings.scale is None:
        return []
    labels = {grade.value: grade.label for grade in ratings.scale.grades}
    grades, cells = _by_rating(ratings.grades, candidate), _by_rating(ratings.grade_cells, candidate)
    counting = _by_rating(counted.context, candidate)
    return [
        TracedGrade(
            *key, labels[grades[key]["grade"]] if key in grades else None, _place(cells.get(key)), key in counting
        )
        for key, rating in _by_rating(ratings.context, candidate).items()
        if key in grades or not rating["part"]
    ]


def _by_rating(table: pd.DataFrame | None, candidate: str) -> dict[tuple[str, str], dict[Any, Any]]:
    rows = [] if table is None else table[table["candidate"] == candidate].to_dict("records")
    return {(row["station"], row["rater"]): row for row in rows}


def _place(row: dict[str, Any] | None) -> Place | None:
    return Place(file=row["file"], sheet=row["sheet"] or None, row=row["row"], column=row["column"]) if row else None


def blanks_of(counted: Ratings, candidate: str) -> list[Blank]:
    """The items that a rater left out at a station where they gave other marks. Another part's are not theirs."""
    own, items = counted.scores[counted.scores["candidate"] == candidate], met(counted.scores, "station", "item")
    parts = {key: rating["part"] for key, rating in _by_rating(counted.context, candidate).items()}
    given = {key: set(rows["item"]) for key, rows in own.groupby(["station", "rater"], observed=True)}
    found = []
    for (station, rater), part in parts.items():
        here = {key: each for key, each in parts.items() if key[0] == station}
        if part == min(here.values()):
            marked = set().union(given[station, rater], *(given[key] for key, each in here.items() if each != part))
            found += [
                Blank(station, rater, str(item)) for item in items if items.at[station, item] and item not in marked
            ]
    return found
