"""Charts that have a row for each rater, sitting or other subject."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from app.report.blocks.charts import AMBER, Axis, Bars, Chart, Layer, Points, Rule, ordered_colour, rows_height
from app.report.blocks.formats import decimal, share, span
from osce.results.model import Interval

GAP_AXIS = "Lower ← points → higher"


def interval_chart(
    rows: Sequence[tuple[str, float, Interval]], axis: str, centre: float, places: int, marked: Collection[str] = ()
) -> Chart:
    """The rows whose names are `marked` stand out from the rest."""
    ends = [centre, *(end for *_, interval in rows for end in interval)]
    room, layers = 0.06 * (max(ends) - min(ends)) or 1, list[Layer]()
    for is_marked in (False, True):
        if own := [(n, *row) for n, row in enumerate(rows) if (row[0] in marked) == is_marked]:
            at, _, values, intervals = zip(*own, strict=True)
            hover = [f"{name}: {decimal(value, places)} ({span(ends, places)})" for _, name, value, ends in own]
            points = Points(values, at, hover, x_intervals=intervals)
            layers.append(replace(points, colour=AMBER, sizes=[13] * len(own)) if is_marked else points)
    across, names = Axis(axis, (min(ends) - room, max(ends) + room)), Axis.of_rows([name for name, *_ in rows])
    return Chart(across, names, [*layers, Rule("x", centre)], rows_height(len(rows)))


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
