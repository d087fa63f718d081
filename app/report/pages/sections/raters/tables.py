"""The table of raters, and that of the rater model's parameters."""

from collections.abc import Iterator

from app.report.blocks.formats import MISSING, estimate_cell, marks, number_cell
from app.report.blocks.kinds import Cell, Column, Table
from app.report.pages.sections import places
from app.report.pages.sections.raters.estimates import has_slopes, raters_by_name
from osce.exam.words import listed
from osce.irt.models import MODELS
from osce.results import Rater, Result
from osce.results.model import RaterEstimate, RaterModel, RaterSeverity


def rater_table(result: Result, people: list[Rater], brief: bool = False) -> Table:
    """The `brief` one fits on paper."""
    numbers = places.rater_numbers(result)
    severities, estimates = raters_by_name(result)
    table = [(Column("Rater"), [Cell(rater.rater, path=f"raters/{numbers[rater.rater]}") for rater in people])]
    if result.counts.stations > 1:
        table.append((Column("Station"), [Cell(_where(result, rater)) for rater in people]))
    if result.linking and not result.linking.linked:
        table.append((Column("Group", True), [number_cell(rater.group, 0) for rater in people]))
    table.append((Column("Candidates", True), [number_cell(rater.candidates, 0) for rater in people]))
    if (videos := any(rater.videos for rater in people)) and not brief:
        table.append((Column("Linking videos", True), [number_cell(rater.videos, 0) for rater in people]))
    table.append((Column("Mean mark (%)", True), [number_cell(rater.mean_score, 1) for rater in people]))
    note = f"A mean mark {'leaves out the videos, and ' if videos else ''}also reflects whom the rater saw."
    if severities:
        table += _gap_columns([severities.get(rater.rater) for rater in people], brief)
        if not brief and any(rater.borderline_gap for rater in severities.values()):
            note += " Their borderline is the mark that goes with their grade of borderline, against colleagues'."
        note += " Ranges are 95% intervals."
    if has_slopes(result):
        found = [estimates.get(rater.rater) for rater in people]
        consistency = [estimate_cell(e.consistency, e.consistency_interval) if e else Cell(MISSING) for e in found]
        table.append((Column("Consistency", True), consistency))
    return Table.by_columns("raters", table, note=note)


def _where(result: Result, rater: Rater) -> str:
    """Someone who marked several variants of a station is said to be at that station."""
    stations = [result.blueprint.station_of(label) for label in rater.stations]
    names = (s if stations.count(s) > 1 else label for s, label in zip(stations, rater.stations, strict=True))
    return listed(dict.fromkeys(names), 3)


def _gap_columns(found: list[RaterSeverity | None], brief: bool) -> Iterator[tuple[Column, list[Cell]]]:
    kinds = (
        ("Against colleagues (points)", "gap", 1),
        ("In grades", "grade_gap", 2),
        ("Their borderline (points)", "borderline_gap", 1),
    )
    for heading, field, digits in kinds[:1] if brief else kinds:
        gaps = [getattr(each, field, None) for each in found]
        if any(gaps) or field == "gap":
            cells = [estimate_cell(gap.points, gap.interval, digits, True) if gap else Cell(MISSING) for gap in gaps]
            yield Column(heading, True), cells


def parameters_table(model: RaterModel, estimates: list[RaterEstimate]) -> Table:
    effects, rows = MODELS[model.model], [(rater, use) for rater in estimates for use in rater.scales]
    table = [(Column("Rater"), [Cell(rater.rater) for rater, _ in rows])]
    table.append((Column("Severity β", True), [estimate_cell(r.severity, r.severity_interval) for r, _ in rows]))
    if effects.slopes:
        table.append(
            (Column("Consistency α", True), [estimate_cell(r.consistency, r.consistency_interval) for r, _ in rows])
        )
    table.append((Column("Scale"), [Cell(marks(use.marks)) for _, use in rows]))
    for k in range(max(len(use.steps) for _, use in rows) if effects.rater_steps else 0):
        cells = [estimate_cell(u.steps[k], u.step_intervals[k]) if k < len(u.steps) else Cell(MISSING) for _, u in rows]
        table.append((Column(f"Step {k + 2}", True), cells))
    note = "As Table 4 of Uto et al., with 95% intervals."
    if model.spreads:
        note += " Severity is against the other raters of the station."
    elif effects.interaction:
        note += " Severity includes the mean difficulty of the rater's items."
    if any(rater.colleagues_left_out for rater in estimates):
        note += " Unlike the points against colleagues, it takes in raters whose marks hardly vary."
    if effects.rater_steps:
        note += " Step 2 leads to the scale's second mark. Steps far apart mean the mark between them is used often."
    return Table.by_columns("rater-parameters", table, note=note)
