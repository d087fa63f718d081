"""Each rater's severity on each item: Figure 6 of Uto et al., and the right half of their Table 5."""

from collections.abc import Iterator

from app.report.blocks.charts import Axis, Chart, Heat, Line, distinct_colour, distinct_dash, rows_height
from app.report.blocks.formats import MISSING, decimal, estimate_cell
from app.report.blocks.kinds import Block, Cell, Column, Figure, Link, Section, Table, Text
from app.report.pages.sections import places
from osce.exam.words import called
from osce.irt.models import MODELS
from osce.results import Result
from osce.results.model import ItemEstimate, PairEstimate, RaterModel

_MOST_IN_LEGEND = 12
Grid = dict[str, list[PairEstimate | None]]
"""By rater, a pair for each item."""


def interactions(result: Result, model: RaterModel, items: list[ItemEstimate], station: int) -> Iterator[Block]:
    if not MODELS[model.model].interaction:
        text = f"The {model.model} model gives a rater one severity for all items."
        yield Text(text, Link("Choose another model", "settings#model"))
        return
    pairs = {(pair.rater, pair.item): pair for pair in model.pairs if pair.station == items[0].station}
    present = {rater for rater, _ in pairs}
    grid = {r.rater: [pairs.get((r.rater, item.item)) for item in items] for r in model.raters if r.rater in present}
    axis = Axis("Item", (-0.5, len(items) - 0.5), {n: item.item for n, item in enumerate(items)}, grid=False)
    yield _lines(grid, items, axis)
    yield _heat_map(grid, items, axis, places.item_names(result))
    yield Section("As a table", [_table(grid, items, station)], folded=True)


def _lines(grid: Grid, items: list[ItemEstimate], axis: Axis) -> Figure:
    x = range(len(items))
    lines = [
        Line(
            x,
            [pair.severity if pair else None for pair in pairs],
            called("Rater", rater),
            distinct_colour(n),
            distinct_dash(n),
            dots=True,
        )
        for n, (rater, pairs) in enumerate(grid.items())
    ]
    mean = Line(x, [item.difficulty for item in items], "Item difficulty", dash=None, dots=True)
    chart = Chart(axis, Axis("Severity on the item"), [*lines, mean], height=400, legend=len(grid) <= _MOST_IN_LEGEND)
    caption = "Higher is more severe. Where a line leaves the rest, that rater marks the item differently."
    return Figure("Severity, item by item", chart, caption)


def _heat_map(grid: Grid, items: list[ItemEstimate], axis: Axis, names: dict[tuple[str, str], str]) -> Figure:
    values = [
        [p.severity - item.difficulty if p else None for p, item in zip(pairs, items, strict=True)]
        for pairs in grid.values()
    ]
    hover = [
        [
            f"{called('Rater', p.rater)}, item {names[p.station, p.item]}: {decimal(p.severity)}" if p else ""
            for p in pairs
        ]
        for pairs in grid.values()
    ]
    rows = Axis.of_rows([called("Rater", rater) for rater in grid])
    chart = Chart(axis, rows, [Heat(values, hover, "Lenient", "Severe")], max(220, rows_height(len(grid)) + 20))
    return Figure("The same, against each item's difficulty", chart, "Pale cells are in line with the other raters.")


def _table(grid: Grid, items: list[ItemEstimate], station: int) -> Table:
    table = [(Column("Item"), [Cell(item.item) for item in items])]
    for rater, pairs in grid.items():
        cells = [estimate_cell(pair.severity, pair.severity_interval) if pair else Cell(MISSING) for pair in pairs]
        table.append((Column(called("Rater", rater), True), cells))
    return Table.by_columns(
        f"severity-by-item-{station}", table, note="The paper's β for each item and rater, with 95% intervals."
    )
