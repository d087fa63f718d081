"""The concerns that raters raised about candidates, and what raters wrote for them."""

from collections.abc import Iterator, Sequence

from app.report.blocks.formats import coded, decision_cell
from app.report.blocks.kinds import Cell, Column, Link, Section, Table, Text
from app.report.pages.sections import places
from osce.exam.notes import Note
from osce.exam.words import counted
from osce.results import Result

_MOST_UNFOLDED = 5


def flags_part(result: Result, folded: bool = False) -> Iterator[Section]:
    if flags := coded(result, "flag"):
        passing = {row.candidate for row in result.candidates if row.decision == "pass"}
        flagged = {flag.subject for flag in flags}
        text = (
            f"Raters flagged {counted(len(flagged), 'candidate')}, of whom {len(flagged & passing) or 'none'} "
            f"{'passes' if len(flagged & passing) < 2 else 'pass'}. "
            "The board records an outcome for each flag before it signs."
        )
        table = flags_table(result)
        listing = (
            Section(f"The {len(flags):,} flags", [table], folded=True)
            if folded and len(flags) > _MOST_UNFOLDED
            else table
        )
        yield Section("Flags", [Text(text, Link("Go to the agenda", "agenda#flags")), listing], "flags")


def flags_table(result: Result) -> Table:
    by_name = {row.candidate: row for row in result.candidates}
    flags = [flag.fields for flag in coded(result, "flag") if flag.subject in by_name]
    rows = [by_name[flag["candidate"]] for flag in flags]
    table = [
        *places.candidate_columns(result, rows),
        (Column("Station"), [Cell(flag["station"]) for flag in flags]),
        (Column("Rater"), [Cell(flag["rater"] or "") for flag in flags]),
        (Column("Flag"), [Cell(flag["text"]) for flag in flags]),
        (Column("Decision"), [decision_cell(row.decision, row.outcome) for row in rows]),
    ]
    return Table.by_columns("flags", table)


def comments_table(comments: Sequence[Note]) -> Table:
    rows = [[Cell(n.candidate), Cell(n.station), Cell(n.rater), Cell(n.text), Cell(n.cell.place)] for n in comments]
    return Table("comments", list(map(Column, ("Candidate", "Station", "Rater", "Comment", "Read from"))), rows)
