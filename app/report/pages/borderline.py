"""How sure the decisions are: who lies within each error, and whether raters decided anyone's result."""

from collections.abc import Iterator

from app.report.blocks.formats import decimal, decision_cell, number_cell, share, span
from app.report.blocks.kinds import Answer, Block, Column, Section, Table, Text
from app.report.pages.sections import places, verdict
from app.report.pages.sections.raters.without_raters import raters_part
from osce.exam.words import counted
from osce.results import Result
from osce.results.standard import Candidate, Doubt, Standard


def borderline(result: Result) -> Iterator[Block]:
    if (standard := result.standard) is None or standard.pass_mark is None:
        yield verdict.answer(result)
        return
    if standard.interval:
        within = counted(len(in_doubt(result, "standard")), "decision")
        detail = verdict.one_error(standard)
        if standard.at_low and standard.at_high:
            low, high = share(standard.at_high.pass_rate), share(standard.at_low.pass_rate)
            detail += f" The pass rate would then lie between {low} and {high}." * (low != high)
        yield Answer(f"{within} could differ if the standard were off by its error.", detail)
    else:
        yield Answer("The standard has no error to judge close decisions by.")
    yield from close_decisions(result, standard)
    yield from another_exam(standard)
    yield Section("Did raters decide anyone's result?", list(raters_part(result)), "raters")


def another_exam(standard: Standard) -> Iterator[Section]:
    if said := verdict.repeatability(standard):
        note = "These are simulated from this exam's own variances, through the whole pass rule."
        yield Section("Would another exam agree?", [Text(f"{said} {note}")], "consistency")


def in_doubt(result: Result, *doubts: Doubt) -> list[Candidate]:
    rows = [row for row in result.candidates if any(doubt in row.doubts for doubt in doubts)]
    return sorted(rows, key=lambda row: row.margin or 0)


def close_decisions(result: Result, standard: Standard) -> Iterator[Block]:
    if standard.interval:
        text = (
            f"The standard is likely to lie from {span(standard.interval)}%. "
            f"{'These decisions' if in_doubt(result, 'standard') else 'No decision'} would differ within that range."
        )
        yield Section("Within the standard's error", [Text(text), *_table(result, "standard")])
    if rows := list(_table(result, "station_cut")):
        text = "These meet or miss the rule on stations by one station, whose own cut is too uncertain to settle it."
        yield Section("Within one station's error", [Text(text), *rows])
    if standard.sem is not None:
        count = counted(len(in_doubt(result, "own_score")), "candidate")
        text = (
            "This is another matter: how exact one candidate's score is. "
            f"The SEM is {decimal(standard.sem)} points, "
            f"and for {count} a score that much higher or lower would change the decision."
        )
        rows = list(_table(result, "own_score"))
        yield Section("Within one SEM", [Text(text), *([Section(f"The {count}", rows, folded=True)] if rows else [])])


def _table(result: Result, doubt: Doubt) -> Iterator[Table]:
    if rows := in_doubt(result, doubt):
        table = [
            *places.candidate_columns(result, rows),
            places.score_column(result, rows),
            places.margin_column(rows),
            (Column("Stations passed", True), [number_cell(row.stations_passed, 0) for row in rows]),
            (Column("Decision"), [decision_cell(row.decision, row.outcome) for row in rows]),
        ]
        yield Table.by_columns(f"within-{doubt.replace('_', '-')}-error", table)
