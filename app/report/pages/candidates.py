"""Each candidate's score, decision and ability."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.formats import MISSING, about, coded, decision_cell, estimate_cell, number_cell
from app.report.blocks.kinds import Block, Cell, Column, Notes, Table
from app.report.pages.sections import places, verdict
from osce.exam.choices.regulations import Reporting
from osce.exam.names import name_key
from osce.results import Result
from osce.results.model import Ability
from osce.results.standard import Candidate
from osce.standard.rule.reported import printed_mark
from osce.standard.wording.printed_figures import places_for_candidate


def candidates(result: Result) -> Iterator[Block]:
    yield verdict.answer_for_a_chair(result)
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
    """Those who need a ruling first, then the highest scores. Those who are recalled have a list of their own."""
    rows = [row for row in result.candidates if row.decision != "pass" and row.outcome != "recall"]
    return sorted(
        rows,
        key=lambda row: (row.decision != "none" or bool(row.outcome), math.inf if row.score is None else -row.score),
    )


def candidate_table(
    rows: Sequence[Candidate],
    result: Result,
    abilities: dict[str, Ability] | None = None,
    name: str = "candidates",
    reasons: bool = True,
    reported: bool = False,
) -> Table:
    table, reporting = places.candidate_columns(result, rows), result.settings.reporting
    table.append(places.score_column(result, rows))
    if result.standard is not None and result.standard.pass_mark is not None:
        if not reasons and (result.standard.forms or result.standard.first_stage):
            marks = [number_cell(row.pass_mark, places_for_candidate(row, result.settings.rule)) for row in rows]
            table.append((Column("Pass mark (%)", True), marks))
        table.append(places.margin_column(rows))
        table.append((Column("Stations passed", True), [number_cell(row.stations_passed, 0) for row in rows]))
    if reported and reporting != Reporting() and any(row.reported is not None for row in rows):
        marks = [
            Cell(printed_mark(row, reporting) or MISSING, row.reported, aside="capped" * row.capped) for row in rows
        ]
        table.append((Column("Reported", True), marks))
    flagged = {flag.subject for flag in coded(result, "flag")}
    table.append((Column("Decision"), [_decision(row, flagged) for row in rows]))
    if reasons:
        table.append((Column("Why"), [Cell(why(row)) for row in rows]))
    if abilities:
        found = [abilities.get(row.candidate) for row in rows]
        cells = [estimate_cell(a.ability, (a.low, a.high)) if a else Cell(MISSING) for a in found]
        table.append((Column("Ability", True), cells))
        if result.linking and result.linking.clusters > 1:
            table.append((Column("Group", True), [number_cell(a.group if a else None, 0) for a in found]))
    return Table.by_columns(name, table)


def _decision(row: Candidate, flagged: set[str | None]) -> Cell:
    asides = (row.band, "flagged" * (row.candidate in flagged))
    return replace(decision_cell(row.decision, row.outcome), aside=", ".join(filter(None, asides)))


def why(row: Candidate) -> str:
    """What stood in their way or, if nothing did, their score. A result from the first release has no `clauses`."""
    return row.why or (row.reasons[0] if row.clauses else " ".join(row.reasons))


def not_passed_in_brief(result: Result, rows: Sequence[Candidate]) -> Table:
    """For paper, where a sentence for each part of the rule would take four lines a candidate."""
    table = candidate_table(rows, result, reasons=False)
    cells = [[*cells, Cell(_failed_on(result, row))] for cells, row in zip(table.rows, rows, strict=True)]
    return replace(table, columns=[*table.columns, Column("Why")], rows=cells)


def _failed_on(result: Result, row: Candidate) -> str:
    """Anything that the rule's own clauses do not explain, such as a ruling or an absence, is given in full."""
    rule, missed = result.settings.rule, [clause for clause, is_met in row.clauses.items() if not is_met]
    critical = {name_key(name) for name in (*rule.critical_stations, *rule.critical_domains)}
    stations = [(name, row.variants.get(name, name)) for name in row.stations_failed]
    words = {
        "score": ["Score too low"],
        "minimum_stations": ["Too few stations"],
        "critical_stations": [
            f"Failed {name}" for name, label in stations if critical & {name_key(name), name_key(label)}
        ],
        "critical_domains": [f"Failed {name}" for name in row.domains_failed if name_key(name) in critical],
    }
    is_plain = missed and all(words.get(clause) for clause in missed) and len(row.reasons) == len(row.clauses)
    return " ".join(f"{each}." for clause in missed for each in words[clause]) if is_plain else why(row)
