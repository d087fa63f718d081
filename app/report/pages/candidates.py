"""Each candidate's score, decision and ability."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.formats import MISSING, about, coded, decision_cell, estimate_cell, number_cell
from app.report.blocks.kinds import Block, Cell, Column, Notes, Table
from app.report.pages.sections import places, verdict
from osce.exam.choices.regulations import Reporting
from osce.results import Result
from osce.results.model import Ability
from osce.results.standard import Candidate
from osce.standard.rule.reported import printed_mark


def candidates(result: Result) -> Iterator[Block]:
    yield verdict.answer(result)
    abilities = {row.candidate: row for row in result.rater_model.candidates} if result.rater_model else {}
    if abilities:
        yield Notes(about(result, "linking"))
    notes = ["Margin is the score less the candidate's pass mark."] if result.standard else []
    if abilities:
        source = "rater model's estimate, allowing for raters" if verdict.abilities(result) else "mean mark"
        notes.append(f"Ability is the {source}, with its 95% interval. It decides nothing.")
        yield Notes(coded(result, "intervals_widened"))
    yield replace(
        candidate_table(result.candidates, result, abilities, reported=True), note=" ".join(notes), searchable=True
    )


def not_passed(result: Result) -> list[Candidate]:
    """The nearest misses first. Those who are recalled have a list of their own."""
    rows = [row for row in result.candidates if row.decision != "pass" and row.outcome != "recall"]
    return sorted(rows, key=lambda row: math.inf if row.score is None else -row.score)


def candidate_table(
    rows: Sequence[Candidate],
    result: Result,
    abilities: dict[str, Ability] | None = None,
    name: str = "candidates",
    reasons: bool = True,
    reported: bool = False,
) -> Table:
    table, reporting = places.candidate_columns(result, rows), result.settings.reporting
    table.append((Column("Score (%)", True), [number_cell(row.score) for row in rows]))
    if result.standard is not None and result.standard.pass_mark is not None:
        if not reasons and (result.standard.forms or result.standard.first_stage):
            table.append((Column("Pass mark (%)", True), [number_cell(row.pass_mark) for row in rows]))
        table.append((Column("Margin", True), [number_cell(row.margin, signed=True) for row in rows]))
        table.append((Column("Stations passed", True), [number_cell(row.stations_passed, 0) for row in rows]))
    if reported and reporting != Reporting() and any(row.reported is not None for row in rows):
        marks = [
            Cell(printed_mark(row, reporting) or MISSING, row.reported, aside="capped" * row.capped) for row in rows
        ]
        table.append((Column("Reported", True), marks))
    if abilities:
        found = [abilities.get(row.candidate) for row in rows]
        cells = [estimate_cell(a.ability, (a.low, a.high)) if a else Cell(MISSING) for a in found]
        table.append((Column("Ability", True), cells))
        if result.linking and result.linking.clusters > 1:
            table.append((Column("Group", True), [number_cell(a.group if a else None, 0) for a in found]))
    flagged = {flag.subject for flag in coded(result, "flag")}
    table.append((Column("Decision"), [_decision(row, flagged) for row in rows]))
    if reasons:
        table.append((Column("Why"), [Cell(why(row)) for row in rows]))
    return Table.by_columns(name, table)


def _decision(row: Candidate, flagged: set[str | None]) -> Cell:
    asides = (row.band, "flagged" * (row.candidate in flagged))
    return replace(decision_cell(row.decision, row.outcome), aside=", ".join(filter(None, asides)))


def why(row: Candidate) -> str:
    """What stood in their way or, if nothing did, their score. A result from the first release has no `clauses`."""
    return row.why or (row.reasons[0] if row.clauses else " ".join(row.reasons))
