"""One candidate's decision, followed back through the rule and the station scores to the cells of the files."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlencode

from app.report.blocks.formats import about, coded, percent
from app.report.blocks.kinds import (
    Answer,
    Block,
    Cell,
    Column,
    Empty,
    Headline,
    Headlines,
    Link,
    Notes,
    Section,
    Table,
    Text,
)
from app.report.pages.sections import verdict
from app.report.pages.sections.irt.domain_abilities import own_abilities
from app.report.pages.sections.own_marks import domain_scores, reported_headline, station_scores
from app.report.pages.sections.places import item_names
from osce.exam.names import name_key
from osce.exam.notes import Note
from osce.exam.problems import Place
from osce.exam.ratings import TracedScore
from osce.exam.tracing import Blank, TracedGrade
from osce.findings.finding import Finding
from osce.results import Result
from osce.results.standard import Candidate
from osce.standard.wording.printed_figures import places_for_candidate
from osce.standard.wording.rule_words import blank_items_sentence

_VERDICTS = {
    "pass": "passes",
    "fail": "fails",
    "none": "has no decision",
    "recall": "is recalled",
    "absent": "was absent",
    "deferred": "is deferred",
    "void": "has a void attempt",
    "withheld": "has their result withheld",
}
Sheets = list[tuple[str, str | None]]


@dataclass(frozen=True)
class Given:
    """What raters gave one candidate, and what they left out."""

    scores: list[TracedScore]
    grades: list[TracedGrade]
    blanks: list[Blank]
    comments: list[Note]


def trace(result: Result, candidate: Candidate, given: Given, sheets: Sheets | None) -> Iterator[Block]:
    """With the `sheets` of the files, each cell leads to its correction."""
    scores, comments = given.scores, given.comments
    who = f"{candidate.name} ({candidate.candidate})" if candidate.name else f"Candidate {candidate.candidate}"
    yield Answer(f"{who} {_VERDICTS[candidate.outcome or candidate.decision]}.", " ".join(candidate.reasons))
    if headlines := list(_headlines(result, candidate)):
        yield Headlines(headlines)
    yield Text("", Link("Rule on this candidate", f"what-if?candidate={result.candidates.index(candidate) + 1}"))
    if given.blanks:
        yield Section("Items left blank", [_blanks(result, given.blanks)], "blanks")
    if flags := [flag for flag in coded(result, "flag") if flag.subject == candidate.candidate]:
        rows = [
            [Cell(f.station or ""), Cell(f.fields["rater"] or ""), Cell(f.fields["text"]), _source(f.cell, sheets)]
            for f in flags
        ]
        yield Section("Flags", [Table("flags", list(map(Column, ("Station", "Rater", "Flag", "Read from"))), rows)])
    if changes := verdict.changes_bearing_on(result, candidate.candidate):
        yield Section("Changes by the board", [Notes(changes)])
    yield Section("Station scores", [station_scores(result, candidate, for_the_board=True)])
    if candidate.domains:
        yield Section("Domains", [domain_scores(result, candidate), *own_abilities(result, candidate)])
    if comments:
        rows = [[Cell(c.station), Cell(c.rater), Cell(c.text), _source(c.cell, sheets)] for c in comments]
        yield Section(
            "Comments", [Table("comments", list(map(Column, ("Station", "Rater", "Comment", "Read from"))), rows)]
        )
    if corrections := [finding for finding in about(result, "input") if _concerns(finding, candidate, scores)]:
        yield Section("Corrections", [Notes(corrections)])
    if scores:
        yield Section("Each mark, and its cell", [_marks(scores, sheets)])
    else:
        yield Empty("No marks", "The files list this candidate, but give them no mark.")
    if given.grades:
        unknown = "Not recorded" if any(score.cell for score in scores) else "Withheld"
        yield Section("Each global grade, and its cell", [_grades(given.grades, sheets, unknown)])
    yield from verdict.whole_rule(result)


def _headlines(result: Result, candidate: Candidate) -> Iterator[Headline]:
    places = places_for_candidate(candidate, result.settings.rule)
    if candidate.score is not None:
        yield Headline("Score", percent(candidate.score, places))
    if candidate.pass_mark is not None:
        yield Headline("Pass mark", percent(candidate.pass_mark, places))
    if (passed := candidate.stations_passed) is not None:
        yield Headline("Stations passed", f"{passed} of {passed + len(candidate.stations_failed)}")
    yield from reported_headline(result, candidate)


def _blanks(result: Result, blanks: list[Blank]) -> Table:
    names = item_names(result)
    rows = [[Cell(b.station), Cell(b.rater), Cell(names.get((b.station, b.item), b.item))] for b in blanks]
    note = (
        blank_items_sentence(result.settings.standard) or "A blank is not counted as zero, so its station has no score."
    )
    return Table("blanks", list(map(Column, ("Station", "Rater", "Item"))), rows, note=note)


def _grades(grades: list[TracedGrade], sheets: Sheets | None, unknown: str) -> Table:
    rows = [
        [
            Cell(each.station),
            Cell(each.rater),
            Cell(each.grade or "None given", aside="" if each.counted else "not counted"),
            _source(each.cell, sheets) if each.cell else Cell(unknown if each.grade else ""),
        ]
        for each in grades
    ]
    note = "Global grades set each station's cut. They are no part of this candidate's score."
    return Table("grades", list(map(Column, ("Station", "Rater", "Global grade", "Read from"))), rows, note=note)


def _concerns(finding: Finding, candidate: Candidate, scores: list[TracedScore]) -> bool:
    """A correction names its candidate where that is known, and otherwise lies in a row that holds their marks."""
    if finding.code not in ("corrected", "renamed"):
        return False
    rows = {(score.cell.file, score.cell.sheet, score.cell.row) for score in scores if score.cell}
    cell = finding.cell
    named = name_key(finding.subject or "") == name_key(candidate.candidate)
    return named or (cell is not None and (cell.file, cell.sheet, cell.row) in rows)


def _source(cell: Place | None, sheets: Sheets | None) -> Cell:
    if cell is None:
        return Cell("Withheld")
    if sheets is None:
        return Cell(cell.place)
    query = {"any-sheet": sheets.index((cell.file, cell.sheet)), "any-cell": f"{cell.column}{cell.row}"}
    return Cell(cell.place, path=f"check?{urlencode(query)}#corrections")


def _marks(scores: list[TracedScore], sheets: Sheets | None) -> Table:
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
        (Column("Read from"), [_source(score.cell, sheets) for score in scores]),
    ]
    return Table.by_columns("marks", table, note="" if sheets is None else "Choose a cell to correct it.")
