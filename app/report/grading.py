"""The marks that a rater gives with each global grade, beside colleagues'."""

from collections.abc import Iterator

from app.report.blocks import Block, Figure, Panels, Text
from app.report.charts import BLUE, GREY, Axis, Chart, Line
from osce.results import GradeMarks, Rater, Result

_NOTABLE_POINTS = 5


def marks_by_grade(result: Result, rater: Rater, who: str, whose: str) -> Iterator[Block]:
    """`who` labels the rater's line, and `whose` opens a sentence about their marks."""
    compared = [row for row in rater.grades if row.colleagues is not None]
    if result.regressions is None or not compared:
        return
    labels = {grade.value: grade.label for grade in result.regressions.scale.grades}
    if rater.above_colleagues is None or abs(rater.above_colleagues) < _NOTABLE_POINTS:
        yield Text(f"For the same global grade, {whose} marks are close to colleagues'.")
    else:
        side = "lower" if rater.above_colleagues < 0 else "higher"
        yield Text(
            "For the same global grade, "
            f"{whose} marks are about {abs(rater.above_colleagues):.0f} points {side} than colleagues'."
        )
    stations = dict.fromkeys(row.station for row in compared)
    yield Panels(
        [_figure(station, [row for row in rater.grades if row.station == station], labels, who) for station in stations]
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
