"""Did raters decide anyone's result? The exam with their severity taken off, and who made the difference."""

from collections import Counter
from collections.abc import Iterator

from app.report.blocks.formats import DECISIONS, about, decimal, number_cell, percent, share, span
from app.report.blocks.kinds import Block, Cell, Column, Link, Notes, Section, Table, Text
from app.report.pages.sections import places, verdict
from osce.exam.choices.changes import Allowance
from osce.exam.words import called, counted, listed
from osce.results import Result
from osce.results.standard import Adjusted, Cause, RaterEffect

_MOST_NAMED = 3


def raters_part(result: Result, brief: bool = False) -> Iterator[Block]:
    """The `brief` one names one rater for each candidate, and fits on paper."""
    if (effect := result.rater_effect) is None:
        if reasons := about(result, "adjustment"):
            yield Notes(reasons)
            yield Text("", Link("See the linking", "linking"))
        else:
            yield verdict.no_severities(result, "Scores with severity taken off")
    else:
        yield from _effect(result, effect, brief)
    if adopted := result.settings.allowances:
        yield Section("What the board added to each rater's marks and grades", [_allowances(adopted)], folded=True)


def _effect(result: Result, effect: RaterEffect, brief: bool) -> Iterator[Block]:
    if effect.adopted:
        yield Text(f"{raters_verdict(result)} {_standard(result, effect)}")
    else:
        adopt = (
            Link("Try it as a change", "what-if?action=remove_severity#remove_severity") if effect.allowances else None
        )
        yield Text(f"{raters_verdict(result)} This informs the board, and changes no decision.", adopt)
        if more := " ".join(filter(None, (_standard(result, effect), _made_the_difference(effect)))):
            yield Text(more)
    if effect.candidates:
        yield _candidates(result, effect, brief)


def raters_verdict(result: Result, with_mark: bool = True) -> str:
    effect = result.rater_effect
    assert effect is not None
    flips = [(row.decision, row.adjusted_decision) for row in effect.candidates if _flips(row)]
    up, down = flips.count(("fail", "pass")), flips.count(("pass", "fail"))
    if effect.adopted and not flips:
        return "The board has taken raters' severity off, so the scores and the decisions already allow for it."
    mark = "mean pass mark" if result.standard and result.standard.forms else "pass mark"
    opening = "With raters' severity taken off, "
    if effect.adopted:
        opening = "The board has taken raters' severity off. Estimated afresh, "
    if with_mark:
        opening += f"the {mark} would be {percent(effect.outcomes.pass_mark)}{': ' if flips else ', and '}"
    if not flips:
        return f"{opening}most likely no decision would change."
    said = f"{opening}{up or 'none'} who failed would pass, and {down or 'none'} who passed would fail."
    others = len(flips) - up - down
    return f"{said} {counted(others, 'other')} would change to or from no decision, or a recall." if others else said


def _flips(row: Adjusted) -> bool:
    return row.decision != row.adjusted_decision


def _standard(result: Result, effect: RaterEffect) -> str:
    if effect.interval is None or result.standard is None:
        return ""
    against = "" if effect.adopted else f", against {percent(result.standard.cut)} as marked"
    cut = f"{percent(effect.cut)} (likely {span(effect.interval)})"
    return f"Each station's average rater would give these performances a standard of {cut}{against}."


def _made_the_difference(effect: RaterEffect) -> str:
    """Each decision that would change is put down to the rater who did most to it."""
    counts = Counter(row.raters[0].rater for row in effect.candidates if _flips(row) and row.raters)
    most = sorted(counts.items(), key=lambda each: (-each[1], each[0]))[:_MOST_NAMED]
    if not (named := [f"{called('rater', name)} ({count})" for name, count in most if count > 1]):
        return ""
    return f"The most decisions turn on {listed(named)}."


def chance(probability: float) -> Cell:
    return Cell("over 99%" if probability > 0.99 else share(probability, 0), probability)


def _would_be(row: Adjusted) -> Cell:
    """The best estimate and the chance can point opposite ways, as when several stations lie near their cuts."""
    decision = DECISIONS[row.adjusted_decision]
    if round(100 * row.probability) == 50 or _flips(row) != (row.probability > 0.5):
        return Cell("Too close to call", aside=f"counted as {decision.lower()}")
    return Cell(decision, tone=row.adjusted_decision) if _flips(row) else Cell("Probably the same")


def _candidates(result: Result, effect: RaterEffect, brief: bool) -> Table:
    rows, people = effect.candidates, {row.candidate: row for row in result.candidates}
    whom = [people[row.candidate] for row in rows]
    table = [
        *places.candidate_columns(result, whom),
        places.score_column(result, whom),
        (Column("Decision"), [Cell(DECISIONS[row.decision], tone=row.decision) for row in rows]),
    ]
    if effect.allowances != result.settings.allowances or not effect.adopted:
        would_be, scores = list(map(_would_be, rows)), [number_cell(row.adjusted_score) for row in rows]
        table += [(Column("Adjusted" if brief else "Adjusted score (%)", True), scores), (Column("Would be"), would_be)]
    table.append((Column("Chance of a change", True), [chance(r.probability) for r in rows]))
    note = "Everyone with a chance of 5% or more of another decision, since severity is only an estimate."
    if not effect.adopted and any(row.raters for row in rows):
        causes = [_causes(row.raters[: 1 if brief else None]) for row in rows]
        table.append((Column(f"{'Rater' if brief else 'Raters'} who mattered most"), causes))
        note += " Beside a rater is how far the exam score moves once their severity is taken off."
    return Table.by_columns("severity-removed", table, note=note)


def _causes(causes: list[Cause]) -> Cell:
    return Cell(", ".join(f"{cause.rater} ({decimal(cause.points, 1, True)})" for cause in causes) or "The cuts")


def _allowances(rows: list[Allowance]) -> Table:
    table = [
        (Column("Station"), [Cell(row.station) for row in rows]),
        (Column("Rater"), [Cell(row.rater) for row in rows]),
        (Column("Added to marks (points)", True), [number_cell(row.marks, 2, signed=True) for row in rows]),
        (Column("Added to grades", True), [number_cell(row.grades, 3, signed=True) for row in rows]),
    ]
    note = (
        "These bring each rater to the average of the station's raters, themselves included, so they are a little "
        "smaller than the gaps from colleagues. No score is taken below 0 or above 100%."
    )
    if taper := max(row.taper for row in rows):
        note += (
            " The points are those added to a mark near 50%. Severity has less room towards the ends of the scale, so "
            f"a mark of 25 or 75% gets about {share(1 - taper / 4, 0)} of them, and one of 0 or 100% about "
            f"{share(1 - taper, 0)}."
        )
    return Table.by_columns("allowances", table, note=note)
