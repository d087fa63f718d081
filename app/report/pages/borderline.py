"""How sure the decisions are: who lies within each error, and whether raters decided anyone's result."""

from collections.abc import Iterator

from app.report.blocks.formats import DECISIONS, about, decimal, decision_cell, number_cell, percent, share, span
from app.report.blocks.kinds import Answer, Block, Cell, Column, Link, Notes, Section, Table, Text
from app.report.pages import places, verdict
from osce.exam.words import counted
from osce.results import Result
from osce.results.standard import Candidate, Doubt, RaterEffect, Standard


def borderline(result: Result) -> Iterator[Block]:
    if (standard := result.standard) is None or standard.pass_mark is None:
        yield verdict.answer(result)
        return
    if standard.interval:
        within = counted(len(in_doubt(result, "standard")), "decision")
        yield Answer(f"{within} could differ if the standard were off by its error.", verdict.sensitivity(standard))
    else:
        yield Answer("The standard has no error to judge close decisions by.")
    yield from close_decisions(result, standard)
    yield Section("Did raters decide anyone's result?", list(raters_part(result)), "raters")


def in_doubt(result: Result, *doubts: Doubt) -> list[Candidate]:
    rows = [row for row in result.candidates if any(doubt in row.doubts for doubt in doubts)]
    return sorted(rows, key=lambda row: row.margin or 0)


def close_decisions(result: Result, standard: Standard) -> Iterator[Block]:
    if standard.interval:
        text = (
            "This is how exact the standard is: "
            f"with other raters and candidates it would likely lie from {span(standard.interval, 1)}%."
        )
        yield Section("Within the standard's error", [Text(text), *_table(result, "standard")])
    if rows := list(_table(result, "station_cut")):
        text = "These meet or miss the rule on stations by one station, whose own cut is too uncertain to settle it."
        yield Section("Within one station's error", [Text(text), *rows])
    if standard.sem is not None:
        count = counted(len(in_doubt(result, "own_score")), "candidate")
        text = (
            "This is another matter: how exact one candidate's score is. "
            f"The SEM is {decimal(standard.sem, 1)} points, "
            f"and for {count} a score that much higher or lower would change the decision."
        )
        rows = list(_table(result, "own_score"))
        yield Section("Within one SEM", [Text(text), *([Section(f"The {count}", rows, folded=True)] if rows else [])])


def _table(result: Result, doubt: Doubt) -> Iterator[Table]:
    if rows := in_doubt(result, doubt):
        table = [
            *places.candidate_columns(result, rows),
            (Column("Score (%)", True), [number_cell(row.score) for row in rows]),
            (Column("Margin", True), [number_cell(row.margin, signed=True) for row in rows]),
            (Column("Stations passed", True), [number_cell(row.stations_passed, 0) for row in rows]),
            (Column("Decision"), [decision_cell(row.decision, row.outcome) for row in rows]),
        ]
        yield Table.by_columns(f"within-{doubt.replace('_', '-')}-error", table)


def raters_part(result: Result) -> Iterator[Block]:
    if (effect := result.rater_effect) is None:
        if reasons := about(result, "adjustment"):
            yield Notes(reasons)
            yield Text("", Link("See the linking", "linking"))
        else:
            yield verdict.no_estimates(result, "Scores with severity taken off")
        return
    yield Text(f"{raters_verdict(effect)} This informs the board, and changes no decision.")
    if rows := effect.candidates:
        table = [
            (Column("Candidate"), places.candidate_cells(result, [row.candidate for row in rows])),
            (Column("Score (%)", True), [number_cell(row.score, 1) for row in rows]),
            (Column("Decision"), [Cell(DECISIONS[row.decision], tone=row.decision) for row in rows]),
            (Column("Adjusted score (%)", True), [number_cell(row.adjusted_score, 1) for row in rows]),
            (Column("Would be"), [Cell(DECISIONS[row.adjusted_decision], tone=row.adjusted_decision) for row in rows]),
            (Column("Chance that it differs", True), [Cell(_chance(row.probability), row.probability) for row in rows]),
        ]
        note = (
            "Everyone with a chance of 5% or more. Regressed cuts are derived again from the adjusted marks and the "
            "grades as given, so they rise where severe raters also grade low. Adjusting can make marks less accurate."
        )
        yield Table.by_columns("severity-removed", table, note=note)


def raters_verdict(effect: RaterEffect) -> str:
    flipped = [row.decision for row in effect.candidates if row.decision != row.adjusted_decision]
    opening = f"With raters' severity taken off, the pass mark would be {percent(effect.outcomes.pass_mark)}"
    if not flipped:
        return f"{opening}, and most likely no decision would change."
    up, down = flipped.count("fail"), flipped.count("pass")
    return f"{opening}: {up or 'none'} who failed would pass, and {down or 'none'} who passed would fail."


def _chance(probability: float) -> str:
    return "over 99%" if probability > 0.99 else share(probability, 0)
