"""What a chart shows, as a table, for whoever cannot see it or wants its numbers."""

from collections.abc import Iterator

from app.report.blocks.charts import Axis, Bars, Heat, Layer, Line, Points, Rule
from app.report.blocks.formats import number_cell
from app.report.blocks.kinds import Cell, Column, Figure, Table

_Row = tuple[str, float | None, float | None, str]


def chart_table(figure: Figure, name: str) -> Table:
    chart = figure.chart
    rows = [row for layer in chart.layers for row in _rows(layer)]
    table = [(Column("Shows"), [Cell(series or figure.title) for series, *_ in rows])]
    for axis, values, fallback in ((chart.x, [r[1] for r in rows], "Across"), (chart.y, [r[2] for r in rows], "Up")):
        if axis.ticks != {}:
            table.append((Column(axis.title or fallback, numeric=not axis.ticks), [_value(axis, v) for v in values]))
    if any(words for *_, words in rows):
        table.append((Column("In words"), [Cell(words) for *_, words in rows]))
    return Table.by_columns(name, table, figure.title, figure.caption)


def _value(axis: Axis, value: float | None) -> Cell:
    # Points that share a row are drawn a little apart.
    value = round(value) if value is not None and axis == Axis.of_rows(list((axis.ticks or {}).values())) else value
    return Cell(axis.ticks[value]) if axis.ticks and value in axis.ticks else number_cell(value)


def _rows(layer: Layer) -> Iterator[_Row]:
    match layer:
        case Points():
            yield from ((layer.name, x, y, words) for x, y, words in zip(layer.x, layer.y, layer.hover, strict=True))
        case Bars():
            for at, length, words in zip(layer.at, layer.lengths, layer.hover, strict=True):
                yield (layer.name, length, at, words) if layer.horizontal else (layer.name, at, length, words)
        case Line() if layer.width is None:
            yield from (
                (layer.name or "Line", x, y, "") for x, y in zip(layer.x, layer.y, strict=True) if y is not None
            )
        case Heat():
            for y, row in enumerate(layer.hover):
                yield from (("", x, y, words) for x, words in enumerate(row) if words)
        case Rule() if layer.label:
            yield (layer.label, layer.at, None, "") if layer.axis == "x" else (layer.label, None, layer.at, "")
