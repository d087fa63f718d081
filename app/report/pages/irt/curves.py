"""Category curves with the standard error: Figures 2 to 4 of Uto et al."""

import math
from collections.abc import Iterator

from app.report.blocks.charts import RED, Axis, Band, Chart, Layer, Line, Points, distinct_colour, distinct_dash
from app.report.blocks.formats import about, share
from app.report.blocks.kinds import Answer, Block, Figure, Notes, Panels, Picker, Section, Text
from app.report.pages.sections import places, verdict
from osce.exam.words import called, counted
from osce.irt.curves import Curves, pair_curves
from osce.results import Result
from osce.results.model import PairEstimate, RaterModel

_TOP_STANDARD_ERROR = 5
_MOST_PANELS = 48
_MOST_OPEN = 8


def curves(result: Result, station: int | None, item: int | None, rater: int | None) -> Iterator[Block]:
    if (model := verdict.estimates(result)) is None:
        yield verdict.no_estimates(result, "Category curves", of_items=True)
        return
    names = places.item_names(result)
    stations = places.choice("station", places.stations(model), station)
    here = places.items_at(model, stations)
    items = places.choice("item", {n: names[row.station, row.item] for n, row in here.items()}, item)
    at_station = [pair for pair in model.pairs if pair.station == stations.shown]
    of_item = {pair.rater: pair for pair in at_station if pair.item == here[items.chosen].item}
    raters = places.choice(
        "rater", {n: row.rater for n, row in enumerate(model.raters, 1) if row.rater in of_item}, rater
    )
    pair, marker = of_item[raters.shown], called("rater", raters.shown)

    yield _answer(model, pair)
    yield Notes(about(result, "linking"))
    if pair.slope is not None:
        yield Text("This rater's marks hardly vary, so their curves and standard errors say little.")
    yield Picker([stations, items, raters] if len(stations.options) > 1 else [items, raters])
    caption = (
        "Each curve is the chance of one mark, and the dots are how often it was given, by bands of ability. The "
        "shaded band holds this exam's candidates: where the standard error is low within it, they are measured well."
    )
    yield Figure(f"Item {items.shown}, marked by {marker}", _large(model, pair), caption)
    by_rater = [(called("Rater", other.rater), other) for other in of_item.values()]
    yield _small_multiples(f"Item {pair.item}, from each rater", model, by_rater)
    by_item = [(names[other.station, other.item], other) for other in at_station if other.rater == pair.rater]
    yield _small_multiples(f"Each item, from {marker}", model, by_item)


def _answer(model: RaterModel, pair: PairEstimate) -> Answer:
    counts = [sum(column) for column in zip(*pair.counts, strict=True)]
    favourite = pair_curves(model, pair).marks[counts.index(max(counts))]
    return Answer(
        f"On item {pair.item}, {called('rater', pair.rater)} most often gave {favourite:g}.",
        f"That was {max(counts):,} of {counted(sum(counts), 'score')}. The curves show how the mark follows ability.",
    )


def _layers(model: RaterModel, drawn: Curves) -> list[Layer]:
    assert model.ability_range is not None
    ability = drawn.ability.round(3).tolist()
    chances = [
        Line(ability, probability.round(3).tolist(), f"Mark {mark:g}", distinct_colour(k), distinct_dash(k))
        for k, (mark, probability) in enumerate(zip(drawn.marks, drawn.probabilities, strict=True))
    ]
    errors = drawn.standard_error.clip(max=1000).round(2).tolist()
    return [
        Band(*model.ability_range),
        *chances,
        Line(ability, errors, "Standard error (right axis)", RED, on_right_axis=True),
    ]


def _large(model: RaterModel, pair: PairEstimate) -> Chart:
    drawn = pair_curves(model, pair)
    observed = [
        Points(
            x=pair.bands,
            y=[band[k] / sum(band) for band in pair.counts],
            hover=[
                f"Mark {mark:g}: {band[k]} of {sum(band)} ({share(band[k] / sum(band), 0)})" for band in pair.counts
            ],
            colour=distinct_colour(k),
        )
        for k, mark in enumerate(drawn.marks)
    ]
    # In fives, so that its ticks fall on the probability's grid lines.
    top = _TOP_STANDARD_ERROR * math.ceil(2 * drawn.standard_error.min() / _TOP_STANDARD_ERROR)
    return Chart(
        Axis("Ability", (drawn.ability[0], drawn.ability[-1])),
        Axis("Probability of the mark", (0, 1.02)),
        [*_layers(model, drawn), *observed],
        height=420,
        right=Axis("Standard error of ability", (0, 1.02 * top)),
        legend=True,
    )


def _small_multiples(title: str, model: RaterModel, pairs: list[tuple[str, PairEstimate]]) -> Section:
    figures = []
    for name, pair in pairs[:_MOST_PANELS]:
        drawn = pair_curves(model, pair, points=61)
        x, y = (
            Axis(range=(drawn.ability[0], drawn.ability[-1])),
            Axis(range=(0, 1.02), ticks={0: "0", 0.5: "0.5", 1: "1"}),
        )
        right = Axis(range=(0, 1.02 * _TOP_STANDARD_ERROR), ticks={0: "0", 2.5: "2.5", _TOP_STANDARD_ERROR: "5"})
        chart = Chart(x, y, _layers(model, drawn), height=170, right=right)
        figures.append(Figure(name, chart, path=places.curves_path(model, pair.station, pair.item, pair.rater)))
    rest = f" Choose above for the other {len(pairs) - _MOST_PANELS:,}." if len(pairs) > _MOST_PANELS else ""
    return Section(
        title,
        [Text(f"Axes and colours are as in the large chart.{rest}"), Panels(figures, small=True)],
        folded=len(figures) > _MOST_OPEN,
    )
