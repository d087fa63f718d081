"""The marks that a rater gives with each global grade, beside colleagues'."""

from collections.abc import Iterator
from typing import Literal

from app.report.blocks.charts import BLUE, GREY, Axis, Chart, Line
from app.report.blocks.kinds import Block, Figure, Panels, Text
from osce.effects.contrast import Z_99
from osce.exam.figures import fixed
from osce.results import GradeMarks, Rater, Result
from osce.results.model import Gap, RaterSeverity
from osce.standard.cuts.regression import Z_95

_NOTABLE_POINTS, _NOTABLE_GRADES = 5, 0.3


def grading_in_words(severity: RaterSeverity, who: Literal["They", "You"]) -> Iterator[str]:
    """Their severity in grades and their idea of borderline, each only if it is both clear and large."""
    if (gap := severity.grade_gap) and _is_clear(gap, _NOTABLE_GRADES):
        side = "lower" if gap.points < 0 else "higher"
        size = fixed(abs(gap.points), 1)
        yield f"{who} give global grades about {size} {side} than colleagues would give the same people."
    if (gap := severity.borderline_gap) and _is_clear(gap, _NOTABLE_POINTS):
        yield (
            f"A candidate whom {who.lower()} grade borderline has about {abs(gap.points):.0f} "
            f"{'fewer' if gap.points < 0 else 'more'} marks in every 100 than one whom colleagues grade borderline."
        )


def _is_clear(gap: Gap, notable: float) -> bool:
    """At 99%, as any finding about a person is."""
    error = (gap.interval[1] - gap.interval[0]) / (2 * Z_95)
    return abs(gap.points) >= max(notable, Z_99 * error)


def marks_by_grade(result: Result, rater: Rater, who: str, whose: str, with_figure: bool = True) -> Iterator[Block]:
    """`who` labels the rater's line, and `whose` opens a sentence about their marks."""
    compared = [row for row in rater.grades if row.colleagues is not None]
    if result.regressions is None or not compared:
        return
    labels = {grade.value: grade.label for grade in result.regressions.scale.grades}
    yield Text(_in_words(rater.above_colleagues or 0, whose, with_figure))
    stations = dict.fromkeys(row.station for row in compared)
    yield Panels(
        [_figure(station, [row for row in rater.grades if row.station == station], labels, who) for station in stations]
    )


def _in_words(above: float, whose: str, with_figure: bool) -> str:
    """It is no measure of severity, and must not read as one beside the model's, or where there is none."""
    if abs(above) < _NOTABLE_POINTS:
        return (
            f"For the same global grade, {whose} marks are close to colleagues'. That shows only that marks and "
            "grades go together in the usual way: both could still be strict, or both generous."
        )
    side, marking, grading = (
        ("lower", "stricter", "more generous") if above < 0 else ("higher", "more generous", "stricter")
    )
    size = f"about {abs(above):.0f} points " if with_figure else ""
    return (
        f"For the same global grade, {whose} marks are {size}{side} than colleagues'. "
        f"That could come from {grading} grades just as well as from {marking} marks, so by itself it does not show "
        f"that the same candidates would get {side} marks."
    )


def _figure(station: str, rows: list[GradeMarks], labels: dict[float, str], who: str) -> Figure:
    grades, counts = [row.grade for row in rows], {row.grade: row.ratings for row in rows}
    lines = (
        Line(grades, [row.mean for row in rows], who, BLUE, dots=True),
        Line(grades, [row.colleagues for row in rows], "Colleagues", GREY, "dash", dots=True),
    )
    ticks = {value: f"{label} (n = {counts.get(value, 0)})" for value, label in labels.items()}
    x = Axis("Global grade", (min(labels) - 0.4, max(labels) + 0.4), ticks, grid=False)
    caption = "n is how many candidates were given that grade. A point that rests on only a few says little."
    return Figure(
        f"Mean mark for each grade at {station}",
        Chart(x, Axis("Checklist score (%)", (0, 100)), lines, 300, legend=True),
        caption,
    )
