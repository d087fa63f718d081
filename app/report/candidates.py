"""Each candidate's score, decision and ability."""

from collections.abc import Iterator, Sequence

from app.report import verdict
from app.report.blocks import Block, Cell, Column, Notes, Table
from app.report.formats import MISSING, about, estimate_cell, number_cell
from osce.results import Result
from osce.results.model import Ability
from osce.results.standard import Candidate

_DECISIONS = {"pass": "Pass", "fail": "Fail", "none": "No decision"}


def candidates(result: Result) -> Iterator[Block]:
    yield verdict.answer(result)
    abilities = {row.candidate: row for row in result.rater_model.candidates} if result.rater_model else {}
    if abilities:
        yield Notes(about(result, "linking"))
    yield candidate_table(result.candidates, result, abilities, searchable=True)


def candidate_table(
    rows: Sequence[Candidate], result: Result, abilities: dict[str, Ability] | None = None, searchable: bool = False
) -> Table:
    table = [(Column("Candidate"), [Cell(row.candidate) for row in rows])]
    table.append((Column("Score (%)", True), [number_cell(row.score) for row in rows]))
    if decided := result.standard is not None and result.standard.pass_mark is not None:
        table.append((Column("Margin", True), [number_cell(row.margin, signed=True) for row in rows]))
        table.append((Column("Stations passed", True), [number_cell(row.stations_passed, 0) for row in rows]))
    if abilities:
        found = [abilities.get(row.candidate) for row in rows]
        cells = [estimate_cell(a.ability, (a.low, a.high)) if a else Cell(MISSING) for a in found]
        table.append((Column("Ability (95% interval)", True), cells))
        if result.linking and not result.linking.linked:
            table.append((Column("Group", True), [number_cell(a.group if a else None, 0) for a in found]))
    table.append((Column("Decision"), [Cell(_DECISIONS[row.decision], tone=row.decision) for row in rows]))
    table.append((Column("Why"), [Cell(" ".join(row.reasons)) for row in rows]))
    notes = ["Margin is the score less the pass mark."] if decided and searchable else []
    if abilities:
        notes.append("Ability is the rater model's estimate, allowing for raters and items. It decides nothing.")
    return Table.by_columns("", table, " ".join(notes), searchable)
