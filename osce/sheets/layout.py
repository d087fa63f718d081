"""Find the table in a sheet, and unfold it to one entry for each mark.

A table has a row for each mark, or a column for each item, or a column for each candidate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from osce.findings import counted, listed
from osce.names import name_key, tidy
from osce.settings import Role, SheetSettings
from osce.sheets.cells import Sheet
from osce.sheets.columns import Column, Columns, name_columns, numbers
from osce.sheets.labels import Labels, only_labels
from osce.sheets.log import MAX_PROBLEMS_OF_A_KIND, Log
from osce.sheets.vocabulary import is_summary, role_of

FIELDS: tuple[Role, ...] = ("candidate", "station", "rater", "item", "score", "max", "global")
TOTAL = "Total"
_HEADER_WITHIN_ROWS = 30
_NUMBERS_IN_A_MARK_SHEET = 10
_EXPECTED = "Expected headings such as candidate, station, rater, item, score, max and global."


@dataclass
class Table:
    sheet: Sheet
    headings: dict[str, str]
    """The heading under which each field was found."""
    entries: pd.DataFrame
    """The text of each of FIELDS, with the `row` and `column` of the score."""


def find_tables(sheets: list[Sheet], settings: SheetSettings, log: Log) -> tuple[list[Table], Labels]:
    tables: list[Table] = []
    labels = Labels()
    for sheet in sheets:
        if columns := _find_header(sheet, settings, log):
            table = _read_table(columns)
            tables += filter(None, [table])
            labels.note(columns, table.entries if table else None)
        elif sheet.name and numbers(pd.Series(sheet.cells.to_numpy().ravel())).count() < _NUMBERS_IN_A_MARK_SHEET:
            log.note("sheet_set_aside", f"{sheet.title} has no marks and was set aside.", sheet.title)
        else:
            _ask_for_headings(sheet, log)
    _name_stations(tables, log)
    return tables, labels


def _find_header(sheet: Sheet, settings: SheetSettings, log: Log) -> Columns | None:
    """The header is the row with the most known headings, so that a title above it is passed over."""
    best, most = None, 0
    for row in sheet.cells.index[:_HEADER_WITHIN_ROWS]:
        columns = name_columns(_headings(sheet, row), settings)
        roles = {column.role for column in columns} - {None, "ignore"}
        if roles & {"candidate", "item"} and len(columns) > 1 and len(roles) > most:
            best, most = Columns(sheet, row, columns, log), len(roles)
    return best


def _headings(sheet: Sheet, row: int) -> dict[int, str]:
    return {position: heading for position, cell in enumerate(sheet.cells.loc[row]) if (heading := tidy(str(cell)))}


def _ask_for_headings(sheet: Sheet, log: Log) -> None:
    row = max(sheet.cells.index[:_HEADER_WITHIN_ROWS], key=lambda row: len(_headings(sheet, row)))
    found = listed(heading[:30] for heading in _headings(sheet, row).values())
    message = f"No column is headed candidate. {_EXPECTED} This row has: {found}."
    log.problems.append(sheet.problem("no_header", message, row))


def _read_table(columns: Columns) -> Table | None:
    columns.refuse_repeated_headings()
    if columns.settled:
        columns.settle_rivals()
    if not columns.find("candidate") and columns.find("score"):
        columns.refuse("no_header", f"No column is headed candidate. {_EXPECTED}")
    if not columns.settled or only_labels(columns):
        return None
    body, maxima = _body(columns)
    if body.empty:
        columns.refuse("no_marks", "There are no marks below the headings.")
        return None
    columns.find_marks(body)
    _check_unheaded(columns, body)
    if columns.settled and not columns.having("marks", "score", "total"):
        columns.refuse("no_marks", f"No column holds marks. {_EXPECTED}")
    entries = _unfold(columns, body, maxima) if columns.settled else None
    if entries is None or not columns.settled:
        return None
    spare = columns.having(None, "ignore") if columns.find("item") else columns.having(None, "ignore", "label")
    if unused := [column.heading for column in spare]:
        columns.log.note("columns_set_aside", f"These columns were not used: {listed(unused, 20)}.")
    return Table(columns.sheet, {column.role: column.heading for column in columns.all if column.role}, entries)


def _body(columns: Columns) -> tuple[pd.DataFrame, pd.Series | None]:
    """The rows of marks, and the "Out of" row if there is one."""
    sheet, key = columns.sheet, columns.find("candidate") or columns.having("item")[0]
    body = sheet.cells.loc[columns.header_row + 1 :]
    # A footer's label is in the candidate's column or, with that left blank, in the first.
    label, labels = pd.factorize(body[key.position].where(body[key.position] != "", body[columns.all[0].position]))

    def rows_labelled(test: Callable[[str], bool]) -> pd.Series:
        return pd.Series(np.array(list(map(test, labels)), dtype=bool)[label], index=body.index)

    # Where the rows are items, one called Total is checked against the others later.
    aside = rows_labelled(lambda label: is_summary(label) and (key.role == "candidate" or role_of(label) != "total"))
    aside |= rows_labelled(lambda label: name_key(label) == name_key(key.heading))
    aside |= _remarks(body, columns)
    if aside.any():
        rows = f"{counted(int(aside.sum()), 'row')} of headings, summaries or notes"
        columns.log.note("rows_set_aside", f"{sheet.title}: set aside {rows} ({listed(body.index[aside])}).")
    out_of = rows_labelled(lambda label: role_of(label) == "max")
    stated = body[out_of].drop_duplicates()
    if len(stated) > 1:
        columns.refuse("maxima_differ", f"Rows {listed(stated.index)} give different maxima. Use a max column.")
    return body[~aside & ~out_of], stated.iloc[0] if len(stated) else None


def _remarks(body: pd.DataFrame, columns: Columns) -> pd.Series:
    """Rows with only a sentence in the first column, such as "Exported on 3 June"."""
    first = body[columns.all[0].position]
    lone = first[(body.to_numpy() != "").sum(axis=1) == 1]
    return pd.Series(body.index.isin([row for row, text in lone.items() if len(text.split()) > 2]), index=body.index)


def _check_unheaded(columns: Columns, body: pd.DataFrame) -> None:
    """A value under no heading is a row that has slipped, or a mark that would be lost."""
    headed = {column.position for column in columns.all}
    for position in range(min(headed), body.shape[1]):
        if position in headed:
            continue
        cells = body[position][body[position].map(tidy) != ""]
        slipped = columns.sheet.name is None and position > max(headed)
        stray = cells if slipped else cells[numbers(cells).notna()]
        advice = "The row has more cells than there are headings." if slipped else "Give it one, or remove it."
        for row, text in zip(stray.index[:MAX_PROBLEMS_OF_A_KIND], stray, strict=False):
            message = f"“{text}” is under no heading. {advice}"
            columns.log.problems.append(columns.sheet.problem("no_heading", message, row, xl_col_to_name(position)))
        columns.log.refuse_unlisted("no_heading", len(stray))


def _unfold(columns: Columns, body: pd.DataFrame, maxima: pd.Series | None) -> pd.DataFrame:
    given = {field: columns.find(field) for field in FIELDS}
    rows = pd.DataFrame(
        {field: body[at.position] if at else "" for field, at in given.items()}, body.index, dtype=object
    )
    rows["row"] = body.index
    marks, total = columns.having("marks"), columns.find("total") or columns.find("score")
    if not marks:
        return _under(given["score"] or columns.having("total")[0], rows, body, maxima)
    if given["item"]:
        return pd.concat([_under(column, rows, body, None, candidate=column.heading) for column in marks])
    if given["max"]:
        rows["max"] = _item_maxima(columns, body, rows["max"])
    parts = [_under(column, rows, body, maxima, item=column.heading) for column in marks]
    return pd.concat([*parts, _under(total, rows, body, None, item=TOTAL)] if total else parts)


def _under(
    column: Column, rows: pd.DataFrame, body: pd.DataFrame, maxima: pd.Series | None, **named: str
) -> pd.DataFrame:
    """The entries whose scores are in one column."""
    if maxima is not None and tidy(maxima[column.position]):
        named["max"] = maxima[column.position]
    return rows.assign(score=body[column.position], column=column.heading, **named)


def _item_maxima(columns: Columns, body: pd.DataFrame, stated: pd.Series) -> pd.Series:
    """Beside item columns, `max` may be each item's or the whole row's. The marks tell which."""
    marks = pd.concat([numbers(body[column.position]) for column in columns.having("marks")], axis=1)
    maximum, highest = numbers(stated), marks.max().max()
    # A few rows may exceed a row's maximum by mistake; that does not make it an item's.
    if (marks.sum(axis=1) > maximum).mean() > 0.1 or maximum.max() <= highest or maximum.isna().all():
        return stated
    if np.isclose(maximum.dropna(), marks.shape[1] * highest).all():
        return pd.Series(f"{highest:g}", index=body.index, dtype=object)
    message = "This seems to be the whole station's maximum. Give each item's, in a row that starts “Out of”."
    if not any(role_of(label) == "max" for label in columns.sheet.cells[columns.having("candidate")[0].position]):
        columns.refuse("maximum_in_doubt", message, columns.find("max"))
    return pd.Series("", index=body.index, dtype=object)


def _name_stations(tables: list[Table], log: Log) -> None:
    """A table with no station column is one station, named after its sheet or its file."""
    unnamed = [table for table in tables if "station" not in table.headings]
    for table in unnamed:
        sheet = table.sheet
        shares_file = sum(other.sheet.file == sheet.file for other in tables) > 1
        name = sheet.name if sheet.name and shares_file else PurePath(sheet.file).stem
        table.entries["station"] = name if len(tables) > 1 else "Station 1"
    if unnamed and len(tables) > 1:
        names = listed(dict.fromkeys(table.entries["station"].iloc[0] for table in unnamed), 40)
        log.assume("stations_assumed", f"Each sheet or file with no station column was taken as a station: {names}.")
