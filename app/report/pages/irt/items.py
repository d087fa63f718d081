"""The items of one station: Table 5 and Figure 5 of Uto et al."""

from collections.abc import Iterator

from app.report.blocks.charts import Axis, Chart, Points
from app.report.blocks.formats import about, decimal, estimate_cell, marks, number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Notes, Picker, Section, Table
from app.report.pages.findings import concerns
from app.report.pages.sections import places, verdict
from app.report.pages.sections.interactions import interactions
from osce.irt.models import MODELS
from osce.results import Result
from osce.results.model import ItemEstimate, RaterModel


def items(result: Result, station: int | None) -> Iterator[Block]:
    if (model := verdict.estimates(result)) is None:
        yield verdict.no_estimates(result, "Discrimination and difficulty", of_items=True)
        return
    stations = places.choice("station", places.stations(model), station)
    here, several = list(places.items_at(model, stations).values()), len(stations.options) > 1
    yield _answer(here, f"At {stations.shown}, item" if several else "Item", MODELS[model.model].slopes)
    if several:
        yield Picker([stations])
    yield _map(result, here, MODELS[model.model].slopes)
    if found := [finding for finding in about(result, "item") if finding.station == stations.shown]:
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


def _map(result: Result, rows: list[ItemEstimate], slopes: bool) -> Figure:
    names = places.item_names(result)
    hover = [
        f"{names[r.station, r.item]}: discrimination {decimal(r.discrimination)}, difficulty {decimal(r.difficulty)}"
        for r in rows
    ]
    x = [row.discrimination for row in rows] if slopes else range(len(rows))
    points = Points(x, [row.difficulty for row in rows], hover, labels=[row.item[:20] for row in rows])
    if not slopes:
        chart = Chart(Axis("Items, in order", ticks={}, grid=False), Axis("Difficulty"), [points], height=400)
        return Figure("Difficulty", chart, "Items higher up are harder.")
    chart = Chart(Axis("Discrimination"), Axis("Difficulty"), [points], height=400)
    caption = "Items further right tell strong candidates from weak ones better. Items higher up are harder."
    return Figure("Discrimination and difficulty", chart, caption)


def _table(result: Result, model: RaterModel, rows: list[ItemEstimate], name: str) -> Table:
    labels = places.item_labels(result)
    table = [(Column("Item"), [Cell(r.item, path=places.curves_path(model, r.station, r.item)) for r in rows])]
    if labels:
        table.append((Column("Label"), [Cell(labels.get((r.station, r.item), "")) for r in rows]))
    table.append((Column("Marks"), [Cell(marks(r.marks)) for r in rows]))
    if MODELS[model.model].slopes:
        cells = [estimate_cell(r.discrimination, r.discrimination_interval) for r in rows]
        table.append((Column("Discrimination", True), cells))
    table.append((Column("Difficulty", True), [estimate_cell(r.difficulty, r.difficulty_interval) for r in rows]))
    for k in range(max(len(r.steps) for r in rows) if MODELS[model.model].item_steps != "none" else 0):
        table.append(
            (Column(f"Step {k + 2}", True), [number_cell(r.steps[k] if k < len(r.steps) else None) for r in rows])
        )
    return Table.by_columns(name, table, note="Choose an item for its curves. Ranges are 95% intervals.")
