"""What one rater gave: to each linking video, beside colleagues, and to each of their candidates."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.formats import MISSING, decision_cell, number_cell, span
from app.report.blocks.kinds import Block, Cell, Column, Section, Table, Text
from app.report.pages.sections import places
from app.report.pages.sections.raters.without_raters import chance
from osce.effects.raters import Given
from osce.exam.words import counted
from osce.results import Rater, Result, VideoMarks

_MOST_AT_FIRST = 12


def _grade(result: Result, value: float | None) -> Cell:
    """The label of the nearest grade."""
    labels = {grade.value: grade.label for grade in result.regressions.scale.grades} if result.regressions else {}
    if value is None or not labels:
        return Cell(MISSING)
    return Cell(labels[min(labels, key=lambda grade: abs(grade - value))])


def video_table(result: Result, rows: list[VideoMarks], whose: str, with_range: bool = True) -> Table:
    """`whose` heads the rater's own columns."""
    table = [(Column("Station"), [Cell(row.station) for row in rows])] if len({row.station for row in rows}) > 1 else []
    table += [
        (Column("Video"), [Cell(row.video) for row in rows]),
        (Column(f"{whose} mark (%)", True), [number_cell(row.percent, 0) for row in rows]),
        (Column("Colleagues' mean (%)", True), [number_cell(row.mean, 0) for row in rows]),
    ]
    if with_range:
        table.append((Column("Colleagues' range (%)"), [_range(row) for row in rows]))
    if any(row.grade is not None for row in rows):
        table.append((Column(f"{whose} grade"), [_grade(result, row.grade) for row in rows]))
        table.append((Column("Colleagues' typical grade"), [_grade(result, row.mean_grade) for row in rows]))
    return Table.by_columns("videos", table, note="Everyone watched the same performance, so only the marking differs.")


def _range(row: VideoMarks) -> Cell:
    if row.lowest is None or row.highest is None:
        return Cell(MISSING)
    return Cell(span((row.lowest, row.highest), 0), aside=counted(row.colleagues, "colleague"))


def videos(result: Result, rater: Rater) -> Iterator[Block]:
    if rater.video_marks:
        yield Section("Linking videos", [video_table(result, rater.video_marks, "Their")], "videos")


def their_candidates(result: Result, rater: Rater, given: Sequence[Given]) -> Iterator[Block]:
    """The close ones come first: those whose decision raters may have made, and then the nearest to the pass mark."""
    found = {row.candidate: row for row in result.candidates}
    chances = {row.candidate: row.probability for row in result.rater_effect.candidates} if result.rater_effect else {}

    def distance(row: Given) -> tuple[float, float, str]:
        margin = found[row.candidate].margin
        return -chances.get(row.candidate, 0), math.inf if margin is None else abs(margin), row.candidate

    if not (rows := sorted((row for row in given if row.candidate in found), key=distance)):
        return
    people = [found[row.candidate] for row in rows]
    table = places.candidate_columns(result, people)
    if len(rater.stations) > 1:
        table.append((Column("Station"), [Cell(row.station) for row in rows]))
    table.append((Column("Mark given (%)", True), [number_cell(row.percent, 0) for row in rows]))
    if any(row.grade is not None for row in rows):
        table.append((Column("Grade given"), [_grade(result, row.grade) for row in rows]))
    table.append(places.score_column(result, people, "Exam score (%)"))
    if has_decisions := any(row.margin is not None for row in people):
        table.append(places.margin_column(people))
        table.append((Column("Decision"), [decision_cell(row.decision, row.outcome) for row in people]))
    if chances.keys() & {row.candidate for row in rows}:
        cells = [chance(chances[row.candidate]) if row.candidate in chances else Cell("under 5%", 0) for row in rows]
        table.append((Column("Chance that raters decided it", True), cells))
    whole = Table.by_columns("their-candidates", table)
    blocks: list[Block] = [Text("The closest decisions come first.")] if has_decisions else []
    if len(rows) > _MOST_AT_FIRST:
        blocks.append(replace(whole, name="closest-candidates", rows=whole.rows[:_MOST_AT_FIRST]))
        blocks.append(Section(f"All {len(rows):,}", [whole], folded=True))
    else:
        blocks.append(whole)
    yield Section("Their candidates", blocks, "candidates")
