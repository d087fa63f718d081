"""How the pass mark was reached: Figure 1 and Table 1 of Hejri et al."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from app.report.blocks.charts import BLUE, RED, Axis, Chart, Layer, Line, Points, Rule
from app.report.blocks.formats import about, coded, decimal, judged_cell, percent
from app.report.blocks.kinds import Answer, Block, Cell, Column, Empty, Figure, Notes, Panels, Section, Table, Text
from app.report.pages.findings import concerns
from app.report.pages.sections import places, verdict
from app.report.pages.sections.certainty import cross_checks, precision
from app.report.pages.sections.forms import own_pass_marks
from osce.exam.ratings import GradeScale
from osce.exam.words import counted
from osce.findings.about_stations import LOW_R2
from osce.findings.finding import worst_first
from osce.results import Result
from osce.results.standard import Point, Regression, Regressions, Standard, StationCut

_SOURCES = {
    "regression": "",
    "hand": "cut set by hand",
    "earlier_exam": "cut from an earlier exam",
    "angoff": "Angoff cut",
    "other_variant": "another variant's cut",
}
_LABEL_HEIGHT = 5
"""In percentage points: counts closer than this would overprint."""
_MOST_COUNTED = 30


def standard(result: Result) -> Iterator[Block]:
    regressions, found = result.regressions, result.standard
    if regressions is None and found is None:
        yield Empty("No standard for this exam", coded(result, "no_global_grades")[0].message)
        return
    if found and found.pass_mark is not None:
        yield Answer(verdict.pass_mark(found), verdict.rule(result, brief=True))
    else:
        yield verdict.answer(result)
    yield from verdict.rest_of_the_rule(result, folded=True)
    yield Notes(worst_first([*about(result, "standard"), *verdict.changes_bearing_on(result)]))
    if found:
        yield from own_pass_marks(found)
    yield Section("Each station's cut", [*station_lines(result), station_table(result)])
    if doubts := about(result, "station"):
        yield Section("Stations to look at", concerns(result, doubts))
    if found:
        yield Section("How exact it is", list(precision(found)))
        yield Section("By other methods", list(cross_checks(found)), "cross-checks")


def station_lines(result: Result) -> Iterator[Block]:
    if (regressions := result.regressions) is None:
        return
    yield Text(
        "Each line is the checklist score regressed on the global grade. The cut is its height at the borderline "
        "grade. Where ratings coincide, the point is larger."
    )
    figures = [
        _station_figure(station, regressions.scale, places.station_anchor(result, station.label))
        for station in regressions.stations
    ]
    if len(figures) > 1 and regressions.total:
        figures.append(_total_figure(regressions, result.standard))
    yield Panels(figures)


def _station_figure(station: Regression, scale: GradeScale, anchor: str) -> Figure:
    layers: list[Layer] = [_scatter(station.points, "rating")]
    if station.intercept is not None and station.slope is not None:
        ends = [scale.grades[0].value, scale.grades[-1].value]
        layers.append(Line(ends, [station.intercept + station.slope * grade for grade in ends]))
    cut = (
        "No cut"
        if station.cut is None
        else f"Cut {percent(station.cut)}{f' ({origin})' if (origin := _origin(station)) else ''}"
    )
    caption = f"{cut} · R² {judged_cell(station.r2, LOW_R2).text} · {counted(station.n, 'rating')}"
    return Figure(
        station.label,
        _chart(layers, scale, station.cut, "Cut", "Global grade", "Checklist score (%)"),
        caption,
        anchor,
    )


def _origin(station: StationCut) -> str:
    if station.raised_by:
        return f"{decimal(station.raised_by, signed=True)} for recall"
    return _SOURCES[station.source]


def _total_figure(regressions: Regressions, found: Standard | None) -> Figure:
    cut, points = found.cut if found else None, [_scatter(regressions.total, "candidate")]
    chart = _chart(points, regressions.scale, cut, "Standard", "Mean global grade", "Exam score (%)")
    return Figure("Total", chart, f"Standard {percent(cut)} · one point for each candidate" if found else "No standard")


def _chart(layers: Sequence[Layer], scale: GradeScale, cut: float | None, name: str, x: str, y: str) -> Chart:
    rules = [Rule("x", scale.borderline, "Borderline"), *([] if cut is None else [Rule("y", cut, name, RED)])]
    low, high = scale.grades[0].value, scale.grades[-1].value
    room = 0.1 * (high - low) or 0.5
    grades = Axis(x, (low - room, high + room), {grade.value: grade.label for grade in scale.grades}, grid=False)
    return Chart(grades, Axis(y, (-4, 104)), [*layers, *rules], height=350)


def _scatter(points: list[Point], noun: str) -> Points:
    """Sizes shrink to fit a large exam, whose counts would hide the line and are left to the pointer."""
    most = max((point.count for point in points), default=1)
    growth, is_counted = min(2.2, 13 / math.sqrt(most)), most <= _MOST_COUNTED
    return Points(
        x=[point.grade for point in points],
        y=[point.score for point in points],
        hover=[f"{counted(point.count, noun)} at {percent(point.score)}" for point in points],
        colour=BLUE,
        sizes=[round(4 + growth * math.sqrt(point.count), 1) for point in points],
        labels=[str(point.count) if point.count > 1 else "" for point in points] if is_counted else None,
        label_sides=_label_sides(points) if is_counted else None,
    )


def _label_sides(points: list[Point]) -> list[Literal["left", "right"]]:
    """Counts go to the right, or to each side in turn where they are crowded."""
    crowded = any(a.grade == b.grade and b.score - a.score < _LABEL_HEIGHT for a, b in pairwise(points))
    labelled: Counter[float] = Counter()
    sides: list[Literal["left", "right"]] = []
    for point in points:
        sides.append("left" if crowded and labelled[point.grade] % 2 else "right")
        labelled[point.grade] += point.count > 1
    return sides


def station_table(result: Result, brief: bool = False) -> Table:
    source = result.regressions or result.standard
    stations: Sequence[StationCut] = source.stations if source else []
    table = [(Column("Station"), [Cell(s.label, aside=_origin(s)) for s in stations])]
    is_graded = any(s.n for s in stations)
    for heading, field, digits in (
        ("Ratings", "n", 0),
        ("Mean (%)", "mean", 1),
        ("SD", "sd", 1),
        ("Cut (%)", "cut", 2),
        ("SE of cut", "se", 2),
        ("SE with raters", "se_with_raters", 2),
        ("Failures", "failures", 0),
        ("Intercept", "intercept", 2),
        ("Slope", "slope", 2),
        ("R²", "r2", 2),
        ("Adjusted R²", "r2_adjusted", 2),
        ("Quadratic R²", "r2_quadratic", 2),
        ("Cubic R²", "r2_cubic", 2),
    ):
        is_shown = is_graded or field in ("cut", "se", "se_with_raters", "failures")
        if is_shown and not (brief and field.startswith(("r2_", "intercept"))):
            limits = [LOW_R2] * (field == "r2")
            cells = [judged_cell(getattr(s, field), *limits, least=digits) for s in stations]
            table.append((Column(heading, True), cells))
    note = "Failures are those who took the station and fell below its cut, after any rounding that the rule does."
    if is_graded:
        note += " Slope is the points gained for each grade."
    if is_graded and not brief:
        note += " A quadratic or cubic R² well above R² means that the scores bend away from the line."
    return Table.by_columns("stations", table, "Stations", note)
