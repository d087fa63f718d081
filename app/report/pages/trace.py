"""One candidate's decision, followed back through the rule and the station scores to the cells of the files."""

from collections.abc import Iterator
from urllib.parse import urlencode

from app.report.blocks.formats import MISSING, about, number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Empty, Notes, Section, Table, Text
from app.report.pages import verdict
from osce.exam.names import name_key
from osce.exam.ratings import TracedScore
from osce.findings.finding import Finding
from osce.results import Result
from osce.results.standard import Candidate
from osce.standard.printed_figures import places_for_station

_VERDICTS = {"pass": "passes", "fail": "fails", "none": "has no decision"}
Sheets = list[tuple[str, str | None]]


def trace(result: Result, candidate: Candidate, scores: list[TracedScore], sheets: Sheets | None) -> Iterator[Block]:
    """With the `sheets` of the files, each cell leads to its correction."""
    yield Answer(f"Candidate {candidate.candidate} {_VERDICTS[candidate.decision]}.", " ".join(candidate.reasons))
    yield Section("The rule", [Text(verdict.rule(result)), Notes(about(result, "board"))])
    yield Section("Station scores", [station_scores(result, candidate)])
    if corrections := [finding for finding in about(result, "input") if _concerns(finding, candidate, scores)]:
        yield Section("Corrections", [Notes(corrections)])
    if scores:
        yield Section("Each mark, and its cell", [_marks(scores, sheets)])
    else:
        yield Empty("No marks", "The files list this candidate, but give them no mark.")


def station_scores(result: Result, candidate: Candidate) -> Table:
    standard = result.standard if candidate.stations_passed is not None else None
    cuts = [station.cut for station in standard.stations] if standard else [None] * len(result.stations)
    places = [
        2 if score is None or cut is None else places_for_station(score, cut, result.settings.rule)
        for score, cut in zip(candidate.stations, cuts, strict=True)
    ]
    table = [
        (Column("Station"), [Cell(station) for station in result.stations]),
        (Column("Score (%)", True), list(map(number_cell, candidate.stations, places))),
    ]
    if standard:
        table.append((Column("Cut (%)", True), list(map(number_cell, cuts, places))))
        if result.settings.standard.weighting == "sum_of_marks" and standard.weights:
            table.append((Column("Weight (%)", True), [number_cell(100 * weight) for weight in standard.weights]))
        table.append((Column("Result"), list(_station_results(result, candidate))))
    note = f"Where two raters marked the same items, the station's score is their mean.{rounding_note(result)}"
    return Table.by_columns("station-scores", table, note=note)


def _station_results(result: Result, candidate: Candidate) -> Iterator[Cell]:
    for station, score in zip(result.stations, candidate.stations, strict=True):
        if score is None:
            yield Cell(MISSING)
        else:
            yield Cell("Fail", tone="fail") if station in candidate.stations_failed else Cell("Pass", tone="pass")


def rounding_note(result: Result) -> str:
    rule = result.settings.rule
    return (
        " Each result is after the rule's rounding." if rule.round_stations and rule.decimal_places is not None else ""
    )


def _concerns(finding: Finding, candidate: Candidate, scores: list[TracedScore]) -> bool:
    """A correction names its candidate where that is known, and otherwise lies in a row that holds their marks."""
    if finding.code not in ("corrected", "renamed"):
        return False
    rows = {(score.cell.file, score.cell.sheet, score.cell.row) for score in scores if score.cell}
    cell = finding.cell
    named = name_key(finding.subject or "") == name_key(candidate.candidate)
    return named or (cell is not None and (cell.file, cell.sheet, cell.row) in rows)


def _marks(scores: list[TracedScore], sheets: Sheets | None) -> Table:
    def source(score: TracedScore) -> Cell:
        if (cell := score.cell) is None:
            return Cell("Withheld")
        if sheets is None:
            return Cell(cell.place)
        query = {"any-sheet": sheets.index((cell.file, cell.sheet)), "any-cell": f"{cell.column}{cell.row}"}
        return Cell(cell.place, path=f"check?{urlencode(query)}#corrections")

    weighted = any(score.weight != 1 for score in scores)
    # The cell has the mark as it was given, before its weight.
    scores = [s.model_copy(update={"score": s.score / s.weight, "max": s.max / s.weight}) for s in scores]
    table = [
        (Column("Station"), [Cell(score.station) for score in scores]),
        (Column("Rater"), [Cell(score.rater) for score in scores]),
        (Column("Item"), [Cell(score.item or "Total") for score in scores]),
        (
            Column("Mark", True),
            [Cell(f"{s.score:g}", s.score, aside="" if s.counted else "not counted") for s in scores],
        ),
        (Column("Out of", True), [Cell(f"{score.max:g}", score.max) for score in scores]),
        *([(Column("Weight", True), [Cell(f"× {s.weight:g}", s.weight) for s in scores])] if weighted else []),
        (Column("Read from"), [source(score) for score in scores]),
    ]
    return Table.by_columns("marks", table, note="" if sheets is None else "Choose a cell to correct it.")
