"""From sheets to tables of marks: one for each sheet, or for each station where they stand side by side."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from osce.findings import listed
from osce.names import name_key, tidy
from osce.reading import ColumnSeen, SheetSeen
from osce.settings import Role, SheetChoice, SheetSettings
from osce.sheets.body import Body, check_unheaded, find_body
from osce.sheets.columns import Column, Columns, numbers
from osce.sheets.grid import Sheet
from osce.sheets.header import Header, find_header
from osce.sheets.item_columns import ItemColumns
from osce.sheets.labels import Labels, only_labels
from osce.sheets.log import Log
from osce.sheets.unfold import FIELDS, check_maxima, unfold
from osce.sheets.vocabulary import is_rater_name

MAX_ENTRIES = 4_000_000
MAX_VARIETY = 100_000
_NUMBERS_IN_A_MARK_SHEET = 10
_EXPECTED = "Expected headings such as candidate, station, rater, item, score, max and global."


@dataclass
class Table:
    sheet: Sheet
    columns: list[Column]
    entries: pd.DataFrame
    named: bool
    """Whether its station is stated anywhere."""

    @cached_property
    def positions(self) -> dict[int, Column]:
        return {column.position: column for column in self.columns}


def find_tables(sheets: list[Sheet], settings: SheetSettings, log: Log) -> tuple[list[Table], Labels]:
    tables: list[Table] = []
    labels, seen = Labels(), {}
    for sheet in sheets:
        choice = _choice(sheet, settings)
        header = find_header(sheet, settings, choice.header_row)
        seen[sheet] = SheetSeen(
            file=sheet.file, name=sheet.name, title=sheet.title, state="unclear", header_row=header.row
        )
        if why := _why_set_aside(sheet, header, choice, sheets):
            log.note("sheet_set_aside", f"{sheet.title} {why} was set aside.", sheet.title)
            seen[sheet].state = "set aside"
            continue
        room = MAX_ENTRIES - sum(len(table.entries) for table in tables)
        found = _read_sheet(sheet, header, settings, labels, room, log)
        tables += found
        _describe(seen[sheet], sheet, header, found)
    _name_stations(tables, log)
    for table in tables:
        if not any(column.role == "station" or column.block for column in table.columns):
            seen[table.sheet].station = table.entries["station"].iloc[0]
    log.reading.sheets = list(seen.values())
    return tables, labels


def _choice(sheet: Sheet, settings: SheetSettings) -> SheetChoice:
    choices = {name_key(name): choice for name, choice in settings.by_sheet.items()}
    names = (name_key(name) for name in (sheet.title, sheet.name or "", sheet.file))
    return next((choices[name] for name in names if name in choices), SheetChoice())


def _why_set_aside(sheet: Sheet, header: Header, choice: SheetChoice, sheets: list[Sheet]) -> str:
    if choice.skip is not None:
        return "is not wanted, and" if choice.skip else ""
    if sheet.hidden:
        return "is hidden, and"
    others = {name_key(other.name or PurePath(other.file).stem) for other in sheets if other is not sheet}
    if len(others & {name_key(column.heading) for column in header.columns if column.role is None}) > 1:
        return "sums up the other sheets, and"
    if sheet.name is None or "item" in header.roles or header.roles & {"score", "total", "marks"}:
        return ""
    unnamed = sheet.cells.drop(columns=[column.position for column in header.columns if column.role]).head(1000)
    return "has no marks, and" if numbers(pd.Series(unnamed.to_numpy().ravel())).count() < _enough(header) else ""


def _enough(header: Header) -> int:
    """How many numbers make a sheet of marks. A class list has headings and none; a page of notes may have a few."""
    return 1 if header.is_known else _NUMBERS_IN_A_MARK_SHEET


def _read_sheet(
    sheet: Sheet, header: Header, settings: SheetSettings, labels: Labels, room: int, log: Log
) -> list[Table]:
    shared = Columns(sheet, header.row, [column for column in header.columns if not column.block], log)
    if not header.is_known:
        found = listed(column.heading[:30] for column in header.columns) or "nothing"
        shared.refuse("no_header", f"No column is headed candidate. {_EXPECTED} This row has: {found}.", ask=True)
        return []
    shared.settle_headings()
    _check_variety(shared)
    if (
        not shared.find("candidate")
        and "candidate" not in header.above
        and (shared.find("score") or not shared.find("item"))
    ):
        shared.refuse("no_header", f"No column is headed candidate. {_EXPECTED}", ask=True)
    if not shared.settled or only_labels(shared.all):
        labels.note(shared, None)
        return []
    station = _choice(sheet, settings).station
    body = find_body(shared, header.above | ({"station": station} if station else {}), settings.rows)
    if body.cells.empty:
        shared.refuse("no_marks", "There are no marks below the headings.")
        return []
    check_unheaded(shared, {column.position for column in header.columns}, body.cells)
    tables = [_read_table(columns, part, room) for columns, part in _blocks(shared, header, body) if shared.settled]
    labels.note(shared, tables[0].entries if tables and tables[0] else None)
    if tables and all(tables) and (unused := [c.heading for c in header.columns if c.role == "ignore"]):
        log.note("columns_set_aside", f"These columns were not used: {listed(dict.fromkeys(unused), 20)}.")
    return [table for table in tables if table]


def _check_variety(columns: Columns) -> None:
    """Each different text is looked at by itself, so far too many are refused before that begins."""
    cells = columns.sheet.cells
    for column in columns.having(*FIELDS) if len(cells) > MAX_VARIETY else ():
        if cells[column.position].nunique() > MAX_VARIETY:
            columns.refuse("too_large", f"It has over {MAX_VARIETY:,} different values, which is the limit.", column)


def _blocks(shared: Columns, header: Header, body: Body) -> list[tuple[Columns, Body]]:
    blocks = list(dict.fromkeys((column.block, column.rater) for column in header.columns if column.block))
    if not blocks:
        return [(shared, body)]
    names, kinds = list(dict.fromkeys(name for name, _ in blocks)), {column.scores_of for column in header.columns}
    raters = "rater_score" in kinds or (
        "station_score" not in kinds and (shared.find("station") or all(map(is_rater_name, names)))
    )
    of: Role = "rater" if raters else "station"
    shared.log.assume("blocks_assumed", f"In {shared.sheet.title}, these were taken as {of}s: {listed(names, 40)}.")
    _settle_leftovers(shared, header, body, keep="global" if raters else None)
    parts = []
    for name, rater in blocks:
        own = [column for column in header.columns if (column.block, column.rater) == (name, rater)]
        columns = replace(shared, all=[*(column for column in shared.all if column.role not in (None, "ignore")), *own])
        if columns.settled:
            columns.settle_headings()
        named: dict[Role, str] = {"rater": rater, of: name} if rater else {of: name}
        parts.append((columns, replace(body, names=body.names | named)))
    return parts


def _settle_leftovers(shared: Columns, header: Header, body: Body, keep: Role | None) -> None:
    """What stands apart from every block is the whole exam's, unless it may be marks that would then be lost."""
    items = ItemColumns(shared, body.cells)
    inside = {name_key(column.heading) for column in header.columns if column.block and not column.scores_of}
    for column in shared.having(None, "marks", "score", "total", "global"):
        astray = column.role in (None, "marks") or (column.stated and column.role == "score")
        before_its_name = name_key(column.heading) in inside and column.position < min(
            c.position for c in header.columns if c.block
        )
        if (astray or (before_its_name and column.role == "score")) and items.is_numeric(column):
            message = "It stands under no station. Put each name over its first column, or give this one a role."
            shared.refuse("column_in_doubt", message, column, ask=True)
        elif column.role is None or column.role != keep:
            column.role = "ignore"


def _read_table(columns: Columns, body: Body, room: int) -> Table | None:
    width = 1 if columns.find("item") and columns.find("score") else max(1, len(columns.having("marks", None)))
    if len(body.cells) * width > room:
        columns.refuse("too_large", f"The upload has more than {MAX_ENTRIES:,} cells for marks, which is the limit.")
    if columns.settled:
        ItemColumns(columns, body.cells).find(
            has_candidate=bool(columns.find("candidate")) or "candidate" in body.names
        )
    if columns.settled and not columns.having("marks", "score", "total"):
        columns.refuse("no_marks", f"No column holds marks. {_EXPECTED}", ask=True)
    if columns.settled and not columns.find("item"):
        check_maxima(columns, body)
    if not columns.settled:
        return None
    for column in columns.having(None) if columns.find("item") else columns.having(None, "label"):
        column.role = "ignore"
    named = bool(columns.find("station")) or "station" in body.names
    return Table(columns.sheet, columns.all, unfold(columns, body), named)


def _describe(seen: SheetSeen, sheet: Sheet, header: Header, tables: list[Table]) -> None:
    first_rows = sheet.cells.loc[header.row + 1 :].head(4)
    if tables:
        seen.state = "marks"
    elif only_labels(header.columns):
        seen.state = "labels"
    seen.columns = [
        ColumnSeen(
            letter=xl_col_to_name(column.position),
            heading=column.heading,
            key=column.key,
            block=None if column.scores_of else column.block,
            own_key=column.own_key(sheet),
            role=column.scores_of or column.role,
            in_doubt=column.in_doubt,
            examples=[tidy(text)[:40] for text in first_rows[column.position]],
        )
        for column in header.columns
    ]


def _name_stations(tables: list[Table], log: Log) -> None:
    """A table that states no station is named after its sheet or its file."""
    sheets = {table.sheet for table in tables}
    unnamed = [table for table in tables if not table.named]
    for table in unnamed:
        sheet = table.sheet
        shares_file = sum(other.file == sheet.file for other in sheets) > 1
        name = sheet.name if sheet.name and shares_file else PurePath(sheet.file).stem
        table.entries["station"] = name if len(sheets) > 1 else "Station 1"
    if unnamed and len(sheets) > 1:
        names = listed(dict.fromkeys(table.entries["station"].iloc[0] for table in unnamed), 40)
        log.assume("stations_assumed", f"Each sheet or file with no station column was taken as a station: {names}.")
