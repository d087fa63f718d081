"""The raters side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.report import verdict
from app.report.blocks import Answer, Block, Cell, Choice, Column, Empty, Figure, Notes, Panels, Picker, Section, Table
from app.report.charts import Axis, Bars, Chart, Points, Rule, ordered_colour, rows_height
from app.report.formats import MISSING, about, coded, decimal, estimate_cell, marks, number_cell, share, span
from app.report.model_checks import model_checks
from osce.findings import counted, listed
from osce.results import Rater, Result
from osce.results.model import Interval, RaterEstimate, ScaleUse

_MOST_AT_ONCE = 30
GAP_AXIS = "Percentage points: lower marks ← → higher marks"


@dataclass(frozen=True)
class _Row:
    number: int
    rater: Rater
    label: str


def raters(result: Result, station: int | None) -> Iterator[Block]:
    if not result.raters:
        yield Empty("No raters are named", "Add a column headed rater to the files to see how each one marked.")
        return
    estimates = {rater.rater: rater for rater in result.rater_model.raters} if result.rater_model else {}
    yield _answer(result, list(estimates.values()))
    yield Notes([*about(result, "linking"), *coded(result, "intervals_too_narrow", "stations_not_modelled")])
    rows, picker = _at_station(result, station)
    yield from picker
    modelled = [(row.label, estimates[row.rater.rater]) for row in rows if row.rater.rater in estimates]
    if modelled:
        yield Panels([_severity(modelled), _consistency(modelled)])
        yield Panels(list(_scale_use(modelled)))
    elif not estimates:
        yield verdict.no_estimates(result, "Severity, consistency and use of the scale")
    yield Section("Each rater", [_table(result, rows, estimates)])
    if modelled:
        yield Section("The model's parameters", [_parameters([rater for _, rater in modelled])], folded=True)
    if result.rater_model:
        yield model_checks(result.rater_model)


def _answer(result: Result, estimates: list[RaterEstimate]) -> Answer:
    count = counted(result.counts.raters, "rater")
    linked = result.linking is not None and result.linking.linked and result.counts.raters > 1
    detail = "They are linked through shared candidates, so they can be compared." if linked else ""
    gaps = [rater.gap for rater in estimates if rater.gap]
    if not estimates:
        return Answer(f"{count} marked this exam.", detail)
    if not gaps:
        return Answer(
            "These marks cannot show who is severe or lenient.", "No rater has a linked colleague on the same items."
        )
    lower, higher = sum(gap.interval[1] < 0 for gap in gaps), sum(gap.interval[0] > 0 for gap in gaps)
    if not lower and not higher:
        return Answer(f"None of the {count} clearly marks lower or higher than colleagues.", detail)
    widest = decimal(max(abs(gap.points) for gap in gaps), 0)
    return Answer(
        f"Of {count}, {lower or 'none'} clearly {'mark' if lower > 1 else 'marks'} lower than colleagues and "
        f"{higher or 'none'} higher. The widest gap is about {widest} percentage points.",
        detail,
    )


def _at_station(result: Result, station: int | None) -> tuple[list[_Row], list[Picker]]:
    unlinked = result.linking is not None and not result.linking.linked
    rows = [
        _Row(number, rater, f"Group {rater.group} · {rater.rater}" if unlinked and rater.group else rater.rater)
        for number, rater in enumerate(result.raters, start=1)
    ]
    rows.sort(key=lambda row: row.rater.group or 0)
    stations = dict(enumerate(dict.fromkeys(name for rater in result.raters for name in rater.stations), start=1))
    if len(stations) == 1:
        return rows, []
    options = {0: "All stations"} | stations
    if station is None or station not in options:
        station = 0 if len(rows) <= _MOST_AT_ONCE else 1
    chosen = [row for row in rows if not station or options[station] in row.rater.stations]
    return chosen, [Picker([Choice("station", "Station", options, station)])]


def interval_chart(rows: Sequence[tuple[str, float, Interval]], axis: str, centre: float, places: int) -> Chart:
    names, values, intervals = zip(*rows, strict=True)
    hover = [f"{name}: {decimal(value, places)} ({span(interval, places)})" for name, value, interval in rows]
    ends = [centre, *(end for interval in intervals for end in interval)]
    room = 0.06 * (max(ends) - min(ends)) or 1
    layers = [Points(values, range(len(rows)), hover, x_intervals=intervals), Rule("x", centre)]
    return Chart(Axis(axis, (min(ends) - room, max(ends) + room)), Axis.of_rows(names), layers, rows_height(len(rows)))  # type: ignore[arg-type]


def _severity(modelled: list[tuple[str, RaterEstimate]]) -> Figure:
    if gaps := [(label, rater.gap.points, rater.gap.interval) for label, rater in modelled if rater.gap]:
        caption = "Marks given, less what colleagues would give the same candidates. Lines are 95% intervals."
        if alone := len(modelled) - len(gaps):
            caption += f" Not shown: {counted(alone, 'rater')} with no linked colleague."
        return Figure("Severity", interval_chart(gaps, GAP_AXIS, 0, 1), caption)
    rows = [(label, rater.severity, rater.severity_interval) for label, rater in modelled]
    caption = (
        "Not a ranking of raters: each figure includes the difficulty of the rater's items, and the strength "
        "of their candidates. Lines are 95% intervals."
    )
    return Figure("Severity, with item difficulty", interval_chart(rows, "Higher marks ← → lower marks", 0, 2), caption)


def _consistency(modelled: list[tuple[str, RaterEstimate]]) -> Figure:
    rows = [(label, rater.consistency, rater.consistency_interval) for label, rater in modelled]
    caption = "How closely the marks follow the candidates' ability. The typical rater is 1. Lines are 95% intervals."
    return Figure("Consistency", interval_chart(rows, "Less consistent ← → more consistent", 1, 2), caption)


def _scale_use(modelled: list[tuple[str, RaterEstimate]]) -> Iterator[Figure]:
    scales: dict[tuple[float, ...], list[tuple[str, ScaleUse]]] = {}
    for label, rater in modelled:
        for use in rater.scales:
            scales.setdefault(tuple(use.marks), []).append((label, use))
    for scale, uses in scales.items():
        chart = shares_chart(scale, [(label, use.shares) for label, use in uses])
        title = "Use of the scale" if len(scales) == 1 else f"Use of the scale {marks(scale)}"
        yield Figure(title, chart, "How often each rater gave each mark. This also reflects whom they saw.")


def shares_chart(scale: Sequence[float], rows: Sequence[tuple[str, list[float]]]) -> Chart:
    bars = [
        Bars(
            at=range(len(rows)),
            lengths=[100 * shares[k] for _, shares in rows],
            name=f"Mark {mark:g}",
            hover=[f"{label} gave {mark:g} in {share(shares[k], 0)} of scores" for label, shares in rows],
            colour=ordered_colour(k, len(scale)),
            horizontal=True,
            labels=[share(shares[k], 0) if shares[k] >= 0.05 else "" for _, shares in rows],
        )
        for k, mark in enumerate(scale)
    ]
    names = Axis.of_rows([label for label, _ in rows])
    return Chart(
        Axis("Share of scores (%)", (0, 100)), names, bars, rows_height(len(rows)) + 40, stacked=True, legend=True
    )


def _table(result: Result, rows: list[_Row], estimates: dict[str, RaterEstimate]) -> Table:
    people = [row.rater for row in rows]
    table = [(Column("Rater"), [Cell(row.rater.rater, path=f"raters/{row.number}") for row in rows])]
    if result.counts.stations > 1:
        table.append((Column("Station"), [Cell(listed(rater.stations, 3)) for rater in people]))
    if result.linking and not result.linking.linked:
        table.append((Column("Group", True), [number_cell(rater.group, 0) for rater in people]))
    table.append((Column("Candidates", True), [number_cell(rater.candidates, 0) for rater in people]))
    table.append((Column("Mean mark (%)", True), [number_cell(rater.mean_score, 1) for rater in people]))
    note = "Choose a rater for their feedback page. A mean mark also reflects whom the rater saw."
    if estimates:
        found = [estimates.get(rater.rater) for rater in people]
        gaps = [estimate_cell(e.gap.points, e.gap.interval, 1, True) if e and e.gap else Cell(MISSING) for e in found]
        consistency = [estimate_cell(e.consistency, e.consistency_interval) if e else Cell(MISSING) for e in found]
        table += [(Column("Against colleagues (points)", True), gaps), (Column("Consistency", True), consistency)]
        note += " Ranges are 95% intervals."
    return Table.by_columns("", table, note)


def _parameters(estimates: list[RaterEstimate]) -> Table:
    most = max(len(use.steps) for rater in estimates for use in rater.scales)
    rows = [
        [
            Cell(rater.rater),
            estimate_cell(rater.severity, rater.severity_interval),
            estimate_cell(rater.consistency, rater.consistency_interval),
            Cell(marks(use.marks)),
            *map(estimate_cell, use.steps, use.step_intervals),
            *[Cell(MISSING)] * (most - len(use.steps)),
        ]
        for rater in estimates
        for use in rater.scales
    ]
    columns = [Column("Rater"), Column("Severity β", True), Column("Consistency α", True), Column("Scale")]
    note = (
        "As Table 4 of Uto et al., with 95% intervals. Severity includes the mean difficulty of the rater's items. "
        "Step 2 leads to the scale's second mark, and so on. Steps far apart mean the mark between them is used often."
    )
    return Table("", [*columns, *(Column(f"Step {k + 2}", True) for k in range(most))], rows, note)
