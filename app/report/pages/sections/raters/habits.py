"""Raters' own drift, halo and gaps between groups."""

from collections.abc import Iterator, Sequence

from app.report.blocks.formats import coded, estimate_cell, number_cell
from app.report.blocks.kinds import Block, Cell, Column, Figure, Section, Table, Text
from app.report.pages.sections import places
from app.report.pages.sections.gaps import MOST_AT_A_GLANCE, gaps_chart
from osce.exam.words import counted
from osce.findings.about_fairness import HABITS, Habit
from osce.results import Result
from osce.results.fairness import RaterHabit

_MEANINGS: dict[Habit, str] = {
    "drift": "The change from their first candidate to their last, less other raters'.",
    "group_gap": "Their gap between the group and the rest, less other raters' gap on the same candidates.",
    "halo": "How much less a candidate's domains differ than they do with colleagues at the station, as an SD.",
}


def _with_habit(result: Result, habit: Habit) -> tuple[list[RaterHabit], list[RaterHabit]]:
    """Everyone who was judged for it, and those who stand out, with the largest first."""
    rows = [row for row in result.fairness.raters if row.habit == habit] if result.fairness else []
    named = {finding.subject for finding in coded(result, f"rater_{habit}")}
    return rows, sorted((row for row in rows if row.rater in named), key=lambda row: -abs(row.pooled))


def who_stands_out(result: Result) -> Iterator[Figure]:
    for habit in (habit for habit in _MEANINGS if habit != "group_gap"):
        rows, named = _with_habit(result, habit)
        if drawn := named[:MOST_AT_A_GLANCE]:
            chart = gaps_chart([row.rater for row in drawn], [(row.pooled, row.interval) for row in drawn])
            which = f"The largest {len(drawn)} of the {len(named)}" if len(drawn) < len(named) else "Those"
            caption = f"{which} who stand out among {len(rows):,}. {_MEANINGS[habit]}"
            yield Figure(f"Raters' own {HABITS[habit]}", chart, caption)


def habit_details(result: Result, on_paper: bool) -> Iterator[Block]:
    assert result.fairness is not None
    for search in sorted(
        (each for each in result.fairness.searches if each.raters), key=lambda s: s.habit == "group_gap"
    ):
        if search.habit == "group_gap":
            yield Text(
                f"{counted(search.raters, 'rater')} saw enough of a group for their own gap to be measured. Those "
                "figures go only to the exam office, and a finding about one is shown only if the office releases it."
            )
            continue
        (rows, named), habit = _with_habit(result, search.habit), HABITS[search.habit]
        found = f"{len(named) or 'none'} clearly {'stand' if len(named) > 1 else 'stands'} out"
        if on_paper:
            yield Text(f"Of {counted(len(rows), 'rater')} who could be judged for {habit}, {found}.")
        else:
            title = f"Each rater's {habit}: of {len(rows):,}, {found}"
            yield Section(title, [habits_table(result, rows, search.habit)], folded=True)


def habits_table(result: Result, rows: Sequence[RaterHabit], habit: Habit) -> Table:
    numbers = places.rater_numbers(result)
    table = [(Column("Rater"), [Cell(row.rater, path=f"raters/{numbers[row.rater]}") for row in rows])]
    if habit == "group_gap":
        table.append((Column("Group"), [Cell(f"{row.facet}: {row.level}") for row in rows]))
    table += [
        (Column("As measured", True), [estimate_cell(row.measured, row.interval, 0, signed=True) for row in rows]),
        (Column("Best estimate", True), [number_cell(row.pooled, 0, signed=True) for row in rows]),
    ]
    note = (
        f"{_MEANINGS[habit]} It is in percentage points. One interval in twenty misses zero by chance alone, "
        "so the best estimate is drawn towards the other raters'."
    )
    return Table.by_columns(f"raters-{habit.replace('_', '-')}", table, note=note)


def for_the_office(result: Result) -> Iterator[Block]:
    """From a result that still has each rater's own gap between groups."""
    if result.fairness and (rows := [row for row in result.fairness.raters if row.habit == "group_gap"]):
        title = "Each rater's gap between groups, for the exam office only"
        yield Section(title, [habits_table(result, rows, "group_gap")], folded=True)
