"""The items of one station, and the curves of one item under one rater."""

import math
from collections.abc import Iterator

from app.report import verdict
from app.report.blocks import Answer, Block, Cell, Choice, Column, Figure, Notes, Picker, Section, Table
from app.report.charts import RED, Axis, Band, Chart, Layer, Line, Points, distinct_colour, distinct_dash
from app.report.formats import about, coded, decimal, estimate_cell, marks
from osce.findings import called
from osce.irt.curves import pair_curves
from osce.results import Result
from osce.results.model import ItemEstimate, PairEstimate, RaterModel

_TOP_STANDARD_ERROR = 5


def items(result: Result, station: int | None, item: int | None, rater: int | None) -> Iterator[Block]:
    model = result.rater_model
    if model is None or not model.converged:
        yield verdict.no_estimates(result, "Discrimination, difficulty and category curves")
        return
    stations = _choice("station", _stations(model), station)
    here = {n: row for n, row in enumerate(model.items, 1) if row.station == stations.options[stations.chosen]}
    item_choice = _choice("item", {n: row.item for n, row in here.items()}, item)
    shown = here[item_choice.chosen]
    pairs = {pair.rater: pair for pair in model.pairs if (pair.station, pair.item) == (shown.station, shown.item)}
    rater_choice = _choice(
        "rater", {n: row.rater for n, row in enumerate(model.raters, 1) if row.rater in pairs}, rater
    )

    several = len(stations.options) > 1
    yield _answer(list(here.values()), f"At {shown.station}, item" if several else "Item")
    yield Notes([*about(result, "linking"), *coded(result, "intervals_too_narrow")])
    picker = Picker([stations, item_choice, rater_choice] if several else [item_choice, rater_choice], "curves")
    curves = _curves(model, pairs[rater_choice.options[rater_choice.chosen]])
    yield Section("Category curves", [picker, curves], anchor="curves")
    table = _table(here, stations.chosen, rater_choice.chosen)
    yield Section("Discrimination and difficulty", [_map(list(here.values()), shown.station if several else ""), table])


def curves_path(model: RaterModel, pair: PairEstimate) -> str:
    station = list(_stations(model).values()).index(pair.station) + 1
    item = [(row.station, row.item) for row in model.items].index((pair.station, pair.item)) + 1
    return _path(station, item, [row.rater for row in model.raters].index(pair.rater) + 1)


def _path(station: int, item: int, rater: int) -> str:
    return f"items?station={station}&item={item}&rater={rater}#curves"


def _stations(model: RaterModel) -> dict[int, str]:
    return dict(enumerate(dict.fromkeys(item.station for item in model.items), start=1))


def _choice(name: str, options: dict[int, str], wanted: int | None) -> Choice:
    """A new station makes the item and the rater that were chosen stale; then the first is shown."""
    return Choice(name, name.capitalize(), options, wanted if wanted in options else next(iter(options)))


def _answer(rows: list[ItemEstimate], opening: str) -> Answer:
    if len(rows) == 1:
        return Answer(f"{opening} {rows[0].item} is the only one.")
    by_slope, by_difficulty = sorted(rows, key=lambda r: r.discrimination), sorted(rows, key=lambda r: r.difficulty)
    return Answer(
        f"{opening} {by_slope[-1].item} tells candidates apart best, and item {by_slope[0].item} least.",
        f"Item {by_difficulty[-1].item} is the hardest and item {by_difficulty[0].item} the easiest. "
        "These are estimates: the table shows how far their intervals overlap.",
    )


def _curves(model: RaterModel, pair: PairEstimate) -> Figure:
    assert model.ability_range is not None
    curves = pair_curves(model, pair)
    ability = curves.ability.round(3).tolist()
    layers: list[Layer] = [Band(*model.ability_range)]
    for k, (mark, probability) in enumerate(zip(curves.marks, curves.probabilities, strict=True)):
        layers.append(
            Line(ability, probability.round(4).tolist(), f"Mark {mark:g}", distinct_colour(k), distinct_dash(k))
        )
    errors = curves.standard_error.clip(max=1000).round(3).tolist()
    layers.append(Line(ability, errors, "Standard error (right axis)", RED, on_right_axis=True))
    # In fives, so that its ticks fall on the probability's grid lines.
    top = _TOP_STANDARD_ERROR * math.ceil(2 * min(errors) / _TOP_STANDARD_ERROR)
    chart = Chart(
        Axis("Ability", (ability[0], ability[-1])),
        Axis("Probability of the mark", (0, 1.02)),
        layers,
        height=420,
        right=Axis("Standard error of ability", (0, 1.02 * top)),
        legend=True,
    )
    caption = (
        "Each curve is the chance of one mark. The shaded band holds this exam's candidates. "
        "Where the standard error is low within the band, the item measures them well."
    )
    return Figure(f"Item {pair.item}, marked by {called('rater', pair.rater)}", chart, caption)


def _map(rows: list[ItemEstimate], station: str) -> Figure:
    points = Points(
        x=[row.discrimination for row in rows],
        y=[row.difficulty for row in rows],
        hover=[
            f"{r.item}: discrimination {decimal(r.discrimination)}, difficulty {decimal(r.difficulty)}" for r in rows
        ],
        labels=[row.item[:20] for row in rows],
    )
    chart = Chart(Axis("Discrimination"), Axis("Difficulty"), [points], height=400)
    caption = "Items further right tell strong candidates from weak ones better. Items higher up are harder."
    return Figure(f"The items at {station}" if station else "The items", chart, caption)


def _table(rows: dict[int, ItemEstimate], station: int, rater: int) -> Table:
    columns = [
        Column("Item"),
        Column("Discrimination", True),
        Column("Difficulty", True),
        Column("Marks"),
        Column("Steps"),
    ]
    cells = [
        [
            Cell(row.item, path=_path(station, number, rater)),
            estimate_cell(row.discrimination, row.discrimination_interval),
            estimate_cell(row.difficulty, row.difficulty_interval),
            Cell(marks(row.marks)),
            Cell(", ".join(map(decimal, row.steps))),
        ]
        for number, row in rows.items()
    ]
    return Table("", columns, cells, "Choose an item for its curves. Ranges are 95% intervals.")
