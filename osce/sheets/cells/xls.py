"""How an Excel 97-2003 workbook shows its cells."""

import io
from collections import defaultdict
from collections.abc import Iterator

import xlrd

from osce.sheets.cells.display import Cell, Display, format_that_matters
from osce.sheets.cells.values import UNSAVED


def xls_displays(content: bytes) -> dict[str, Display]:
    # By default xlrd prints its complaints, which could quote a cell.
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    styles = [format_that_matters(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    return {
        sheet.name: Display(
            formats={
                (row, column): found
                for row in range(sheet.nrows if any(styles) else 0)
                for column in range(sheet.row_len(row))
                if (found := styles[sheet.cell_xf_index(row, column)])
            }
            | dict.fromkeys(_unsaved(sheet), UNSAVED),
            hidden_rows={row for row, about in sheet.rowinfo_map.items() if about.hidden},
            hidden_columns={column for column, about in sheet.colinfo_map.items() if about.hidden},
        )
        for sheet in book.sheets()
    }


def _unsaved(sheet: xlrd.sheet.Sheet) -> Iterator[Cell]:
    """A program that cannot calculate saves empty text for each formula, so such a column has no number at all."""
    empty: dict[int, list[Cell]] = defaultdict(list)
    numeric = set()
    for row in range(sheet.nrows):
        for column, (kind, value) in enumerate(zip(sheet.row_types(row), sheet.row_values(row), strict=True)):
            if kind == xlrd.XL_CELL_TEXT and not value:
                empty[column].append((row, column))
            elif kind == xlrd.XL_CELL_NUMBER and column in empty:
                numeric.add(column)
    return (
        cell
        for column, cells in empty.items()
        if column not in numeric and 2 * len(cells) > sheet.nrows
        for cell in cells
    )
