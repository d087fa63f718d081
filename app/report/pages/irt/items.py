"""The items of the whole exam, or of one station: Table 5 and Figure 5 of Uto et al."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from app.report.blocks.charts import AMBER, BLUE, Axis, Chart, Points
from app.report.blocks.formats import about, decimal, estimate_cell, marks, number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Link, Menu, Notes, Picker, Section, Table, Text
from app.report.pages.findings import concerns
from app.report.pages.sections import places, verdict
from app.report.pages.sections.irt.interactions import interactions
from osce.exam.words import counted
from osce.irt.models import MODELS
from osce.results import Result
from osce.results.model import ItemEstimate, RaterModel


def items(result: Result, station: int | None) -> Iterator[Block]:
    if (model := verdict.estimates(result)) is None:
        yield verdict.no_estimates(result, "Discrimination and difficulty", of_items=True)
        if result.quality.items:
            yield Text("Each item's mean mark needs no model.", Link("See the items' quality", "quality#items"))
        return
    options = places.stations(model)
    stations = places.choice("station", {0: "All stations"} | options if len(options) > 1 else options, station)
    yield from _at_station(result, model, stations) if stations.chosen else _whole_exam(result, model, stations)


def _whole_exam(result: Result, model: RaterModel, stations: Menu) -> Iterator[Block]:
    found = about(result, "item")
    named = {(finding.station, finding.subject) for finding in found}
    opening = f"Of the exam's {counted(len(model.items), 'item')}"
    yield Answer(
        f"{opening}, {len(named) or 'none'} {'stand' if len(named) > 1 else 'stands'} out.",
        "An item is named if it is very easy or very hard, gives nearly everyone one mark, or hardly tells candidates "
        "apart. Choose a station for its items' steps, and for how each rater marked them.",
    )
    yield Picker([stations])
    yield _map(result, model.items, MODELS[model.model].slopes, named)
    if found:
        yield Section("Items to look at", concerns(result, found, most=3))
    yield Section("Every item", [replace(_table(result, model, model.items, "items"), searchable=True)])


def _at_station(result: Result, model: RaterModel, stations: Menu) -> Iterator[Block]:
    here, several = list(places.items_at(model, stations).values()), len(stations.options) > 1
    found = [finding for finding in about(result, "item") if finding.station == stations.shown]
    yield _answer(here, f"At {stations.shown}, item" if several else "Item", MODELS[model.model].slopes)
    if several:
        yield Picker([stations])
    yield _map(result, here, MODELS[model.model].slopes, {(f.station, f.subject) for f in found})
    if found:
        yield Section("Items to look at", concerns(result, found, most=3))
    if result.counts.raters > 1:
        blocks = [Notes(about(result, "linking")), *interactions(result, model, here, stations.chosen)]
        yield Section("Each rater on each item", blocks)
    yield Section("Every item", [_table(result, model, here, f"items-{stations.chosen}")])


def _answer(rows: list[ItemEstimate], opening: str, slopes: bool) -> Answer:
    if len(rows) == 1:
        return Answer(f"{opening} {rows[0].item} is the only one.")
    by_slope, by_difficulty = sorted(rows, key=lambda r: r.discrimination), sorted(rows, key=lambda r: r.difficulty)
    hardest = f"{by_difficulty[-1].item} is the hardest and item {by_difficulty[0].item} the easiest."
    if not slopes:
        return Answer(f"{opening} {hardest}", "This model takes every item to discriminate equally.")
    return Answer(
        f"{opening} {by_slope[-1].item} tells candidates apart best, and item {by_slope[0].item} least.",
        f"Item {hardest} These are estimates: the table shows how far their intervals overlap.",
    )


def _are_of_several(rows: list[ItemEstimate]) -> bool:
    return len({row.station for row in rows}) > 1


def _map(result: Result, rows: list[ItemEstimate], slopes: bool, named: set[tuple[str | None, str | None]]) -> Figure:
    """The items that are `named` in a finding have a colour of their own."""
    names, several = places.item_names(result), _are_of_several(rows)
    along = [row.discrimination if slopes else n for n, row in enumerate(rows)]
    middle = (min(along) + max(along)) / 2

    def points(name: str, colour: str, are_named: bool) -> Points:
        own = [(n, row) for n, row in enumerate(rows) if ((row.station, row.item) in named) == are_named]
        hover = [
            f"{f'{r.station}: ' * several}{names[r.station, r.item]}: "
            f"discrimination {decimal(r.discrimination)}, difficulty {decimal(r.difficulty)}"
            for _, r in own
        ]
        x, labels = [along[n] for n, _ in own], [r.item[:20] for _, r in own]
        y = [r.difficulty for _, r in own]
        if several:
            return Points(x, y, hover, colour, name=name)
        # Each label lies towards the middle, so that none runs off the chart.
        sides: list[Literal["left", "right"]] = ["right" if at < middle else "left" for at in x]
        return Points(x, y, hover, colour, labels=labels, label_sides=sides, name=name)

    layers = [
        each for each in (points("Other items", BLUE, False), points("Those that stand out", AMBER, True)) if each.x
    ]
    across = Axis("Discrimination") if slopes else Axis("Items, in order", ticks={}, grid=False)
    chart = Chart(across, Axis("Difficulty"), layers, height=400, legend=bool(named))
    if not slopes:
        return Figure("Difficulty", chart, "Items higher up are harder.")
    caption = "Items further right tell strong candidates from weak ones better. Items higher up are harder."
    return Figure("Discrimination and difficulty", chart, caption)


def _table(result: Result, model: RaterModel, rows: list[ItemEstimate], name: str) -> Table:
    labels = places.item_labels(result)
    table = [(Column("Item"), [Cell(r.item, path=places.curves_path(model, r.station, r.item)) for r in rows])]
    if _are_of_several(rows):
        table.append((Column("Station"), [Cell(r.station) for r in rows]))
    if labels:
        table.append((Column("Label"), [Cell(labels.get((r.station, r.item), "")) for r in rows]))
    table.append((Column("Marks"), [Cell(marks(r.marks)) for r in rows]))
    if MODELS[model.model].slopes:
        cells = [estimate_cell(r.discrimination, r.discrimination_interval) for r in rows]
        table.append((Column("Discrimination", True), cells))
    table.append((Column("Difficulty", True), [estimate_cell(r.difficulty, r.difficulty_interval) for r in rows]))
    has_steps = MODELS[model.model].item_steps != "none" and not _are_of_several(rows)
    for k in range(max(len(r.steps) for r in rows) if has_steps else 0):
        table.append(
            (Column(f"Step {k + 2}", True), [number_cell(r.steps[k] if k < len(r.steps) else None) for r in rows])
        )
    return Table.by_columns(name, table, note="Choose an item for its curves. Ranges are 95% intervals.")
