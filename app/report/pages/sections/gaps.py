"""Charts and tables of the gaps between sites, circuits, groups and the like."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.charts import AMBER, BLUE, Axis, Chart, Layer, Points
from app.report.blocks.formats import MISSING, decimal, estimate_cell, number_cell, span
from app.report.blocks.kinds import Cell, Column, Table
from app.report.blocks.row_charts import interval_chart
from osce.findings.about_fairness import Ends, facet_in_words
from osce.results.fairness import Effect, PartGap

MOST_AT_A_GLANCE = 4
_LEAST_REACH = 5
"""An axis shows at least this many points each way, so that a small gap looks small."""
_LONGEST_LINE = 16
_Gap = tuple[float, Ends]
_AXIS = "Percentage points"
_SEEN, OF_RATERS = "Observed", "Due to the raters"


def effects_chart(names: Sequence[str], rows: Sequence[Effect]) -> Chart:
    seen = [(row.observed, row.observed_interval or (row.observed, row.observed)) for row in rows]
    theirs = {n: (row.from_raters or 0, ends) for n, row in enumerate(rows) if (ends := row.from_raters_interval)}
    return gaps_chart(names, seen, theirs)


def gaps_chart(names: Sequence[str], observed: Sequence[_Gap], of_raters: dict[int, _Gap] | None = None) -> Chart:
    """Each row has what was observed and, just below that, the raters' part where it is known."""
    seen, theirs = ([(n, *gap) for n, gap in gaps] for gaps in (enumerate(observed), (of_raters or {}).items()))
    frame = interval_chart([("", value, ends) for _, value, ends in (*seen, *theirs)], _AXIS, 0, 1)
    apart, layers = 0.17 * bool(theirs), list[Layer]()
    for name, colour, shift, points in ((_SEEN, BLUE, -apart, seen), (OF_RATERS, AMBER, apart, theirs)):
        if points:
            at, values, intervals = zip(*points, strict=True)
            hover = [f"{names[n]}, {name.lower()}: {decimal(v, 1, True)} ({span(ends, 1)})" for n, v, ends in points]
            layers.append(Points(values, [n + shift for n in at], hover, colour, x_intervals=intervals, name=name))
    height = 100 + 38 * len(names) + 30 * bool(theirs)
    low, high = frame.x.range or (0, 0)
    return Chart(
        replace(frame.x, range=(min(low, -_LEAST_REACH), max(high, _LEAST_REACH))),
        Axis.of_rows(list(map(_broken, names))),
        [*layers, *frame.layers[1:]],
        height,
        legend=bool(theirs),
    )


def _broken(name: str) -> str:
    """A circuit's full name takes two lines, or a phone has no room for the picture."""
    return name.replace(", ", ",\n", 1) if len(name) > _LONGEST_LINE else name


def slug(heading: str) -> str:
    """A download's name goes in the history, and a heading may name someone."""
    return f"{zlib.crc32(heading.encode()):08x}"


def part_tables(rows: list[Effect]) -> Iterator[Table]:
    kinds = {"station": [row.stations for row in rows], "domain": [row.domains for row in rows]}
    for kind, gaps in kinds.items():
        if gaps[0]:
            table = [(Column(kind.capitalize()), [Cell(gap.name) for gap in gaps[0]])]
            table += [(Column(row.level, True), list(map(_gap_cell, own))) for row, own in zip(rows, gaps, strict=True)]
            note = "Each group against everyone, in percentage points, with 95% intervals."
            yield Table.by_columns(f"{kind}s-{slug(rows[0].facet)}", table, f"Each {kind}, by {rows[0].facet}", note)


def _gap_cell(gap: PartGap) -> Cell:
    return estimate_cell(gap.observed, gap.interval, 0, signed=True)


def _estimate(value: float | None, interval: Ends | None, signed: bool = True) -> Cell:
    return estimate_cell(value, interval, 1, signed) if interval else number_cell(value, 1, signed)


def _rate(row: Effect) -> Cell:
    if row.pass_rate is None or row.pass_rate_interval is None:
        return Cell(MISSING)
    low, high = row.pass_rate_interval
    return estimate_cell(100 * row.pass_rate, (100 * low, 100 * high), 0)


def effects_table(rows: Sequence[Effect], name: str) -> Table:
    facets = list(dict.fromkeys(facet_in_words(row.facet) for row in rows))
    table = [(Column("Facet"), [Cell(facet_in_words(row.facet)) for row in rows])] if len(facets) != 1 else []
    table += [
        (
            Column(facets[0][:1].upper() + facets[0][1:] if len(facets) == 1 else "Level"),
            [Cell(row.level) for row in rows],
        ),
        (Column("Candidates", True), [number_cell(row.candidates, 0) for row in rows]),
        (Column("Mean score (%)", True), [_estimate(row.mean, row.mean_interval, signed=False) for row in rows]),
        (Column("Pass rate (%)", True), list(map(_rate, rows))),
        (Column("Observed gap", True), [_estimate(row.observed, row.observed_interval) for row in rows]),
        (Column(OF_RATERS, True), [_estimate(row.from_raters, row.from_raters_interval) for row in rows]),
    ]
    note = "Gaps are in percentage points. A dash is something that is not known, or is withheld."
    if any(row.kind == "facet" and not row.whole_exam for row in rows):
        note += " Where candidates met more than one level, the mean and the pass rate are of single stations."
    if any(row.kind == "group" for row in rows):
        note += " Groups are counted to the nearest five, and their passes are before any ruling on a result."
    return Table.by_columns(name, table, note=note)
