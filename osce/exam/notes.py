"""What raters wrote beside their marks: comments for the candidate, and flags for the board."""

from dataclasses import dataclass
from typing import Literal

from osce.exam.problems import Place
from osce.exam.ratings import Ratings

NoteKind = Literal["comment", "flag"]


@dataclass(frozen=True, slots=True)
class Note:
    candidate: str
    station: str
    rater: str
    text: str
    cell: Place


def notes_of(ratings: Ratings, kind: NoteKind, candidate: str | None = None) -> list[Note]:
    """By default everyone's, except those on a video."""
    if (notes := ratings.notes) is None:
        return []
    wanted = notes["candidate"] == candidate if candidate else ~notes["candidate"].isin(ratings.videos)
    rows = notes.loc[wanted & (notes["kind"] == kind), ["candidate", "station", "rater", "text", *Place.model_fields]]
    return [
        Note(whose, station, rater, text, Place(file=file, sheet=sheet or None, row=row, column=column))
        for whose, station, rater, text, file, sheet, row, column in rows.itertuples(index=False)
    ]
