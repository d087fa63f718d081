"""Where a station, a rater or an item is shown. Addresses use numbers, so that no name reaches a log."""

from collections.abc import Sequence

from app.report.blocks.formats import judged_cell, number_cell
from app.report.blocks.kinds import Cell, Column, Menu
from osce.results import Result
from osce.results.model import ItemEstimate, RaterModel
from osce.results.standard import Candidate
from osce.standard.wording.printed_figures import places_for_candidate


def choice(name: str, options: dict[int, str], wanted: int | None) -> Menu:
    """A new station makes the item and the rater that were chosen stale; then the first is shown."""
    return Menu(name, name.capitalize(), options, wanted if wanted in options else next(iter(options)))


def stations(model: RaterModel) -> dict[int, str]:
    return dict(enumerate(dict.fromkeys(item.station for item in model.items), start=1))


def items_at(model: RaterModel, station: Menu) -> dict[int, ItemEstimate]:
    return {n: item for n, item in enumerate(model.items, 1) if item.station == station.shown}


def item_labels(result: Result) -> dict[tuple[str, str], str]:
    return {(row.station, row.item): row.label for row in result.labels}


def item_names(result: Result) -> dict[tuple[str, str], str]:
    """By station and item: its name, with its label if it has one."""
    items = result.rater_model.items if result.rater_model else []
    names = {(item.station, item.item): item.item for item in items}
    return names | {key: f"{key[1]} · {label}" for key, label in item_labels(result).items()}


def curves_path(model: RaterModel, station: str, item: str, rater: str | None = None) -> str:
    number = [(row.station, row.item) for row in model.items].index((station, item)) + 1
    path = f"curves?station={list(stations(model).values()).index(station) + 1}&item={number}"
    return f"{path}&rater={[row.rater for row in model.raters].index(rater) + 1}" if rater else path


def rater_numbers(result: Result) -> dict[str, int]:
    return {row.rater: number for number, row in enumerate(result.raters, start=1)}


def candidate_cells(result: Result, names: list[str]) -> list[Cell]:
    numbers = {row.candidate: number for number, row in enumerate(result.candidates, start=1)}
    return [Cell(name, path=f"candidates/{numbers[name]}") for name in names]


def candidate_columns(result: Result, rows: Sequence[Candidate]) -> list[tuple[Column, list[Cell]]]:
    """Who each row is: their number, which leads to their page, and their name if the class list gives any."""
    columns = [(Column("Candidate"), candidate_cells(result, [row.candidate for row in rows]))]
    if any(row.name for row in result.candidates):
        columns.append((Column("Name"), [Cell(row.name or "") for row in rows]))
    return columns


def score_column(result: Result, rows: Sequence[Candidate], heading: str = "Score (%)") -> tuple[Column, list[Cell]]:
    rule = result.settings.rule
    return Column(heading, True), [number_cell(row.score, places_for_candidate(row, rule)) for row in rows]


def margin_column(rows: Sequence[Candidate]) -> tuple[Column, list[Cell]]:
    """A narrow miss is never printed as +0.00."""
    return Column("Margin", True), [judged_cell(row.margin, 0, signed=True) for row in rows]


def station_labels(result: Result) -> list[str]:
    """Every station, with a line for each of its variants."""
    return [row.station for row in result.quality.stations]


def station_anchor(result: Result, label: str) -> str:
    return f"station-{station_labels(result).index(label) + 1}"
