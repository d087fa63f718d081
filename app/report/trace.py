"""One candidate's marks, each with the cell that it was read from."""

from collections.abc import Iterator
from urllib.parse import urlencode

from app.report.blocks import Answer, Block, Cell, Column, Empty, Notes, Table
from app.report.formats import coded
from osce.ratings import TracedScore
from osce.reading import Reading
from osce.results import Result
from osce.results.standard import Candidate

_DECISIONS = {"pass": "passes", "fail": "fails", "none": "has no decision"}


def trace(result: Result, candidate: Candidate, scores: list[TracedScore], reading: Reading) -> Iterator[Block]:
    yield Answer(f"Candidate {candidate.candidate} {_DECISIONS[candidate.decision]}.", " ".join(candidate.reasons))
    if not scores:
        yield Empty("No marks", "The files list this candidate, but give them no mark.")
        return
    places = tuple(f"{score.cell.place}:" for score in scores)
    yield Notes([finding for finding in coded(result, "corrected") if finding.message.startswith(places)])
    sheets = [(sheet.file, sheet.name) for sheet in reading.sheets]

    def correct(score: TracedScore) -> str:
        cell = score.cell
        query = {"any-sheet": sheets.index((cell.file, cell.sheet)), "any-cell": f"{cell.column}{cell.row}"}
        return f"check?{urlencode(query)}#corrections"

    table = [
        (Column("Station"), [Cell(score.station) for score in scores]),
        (Column("Rater"), [Cell(score.rater) for score in scores]),
        (Column("Item"), [Cell(score.item or "Total") for score in scores]),
        (Column("Mark", True), [Cell(f"{score.score:g}", score.score) for score in scores]),
        (Column("Out of", True), [Cell(f"{score.max:g}", score.max) for score in scores]),
        (Column("Read from"), [Cell(score.cell.place, path=correct(score)) for score in scores]),
    ]
    yield Table.by_columns("marks", table, note="Choose a cell to correct it.")
