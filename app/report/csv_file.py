"""A table as CSV, with its numbers unrounded and each interval's ends in columns of their own."""

import csv
import io
from collections.abc import Iterator

from app.report.blocks import Cell, Column, Table


def as_csv(table: Table) -> bytes:
    fields = [
        field for n, column in enumerate(table.columns) for field in _fields(column, [row[n] for row in table.rows])
    ]
    text = io.StringIO()
    csv.writer(text).writerows(zip(*fields, strict=True))
    # Excel needs the byte order mark to know that this is UTF-8.
    return text.getvalue().encode("utf-8-sig")


def _fields(column: Column, cells: list[Cell]) -> Iterator[list[str | float | None]]:
    yield [_inert(column.heading), *(cell.value if column.numeric else _inert(cell.text) for cell in cells)]
    if any(cell.interval for cell in cells):
        for end, name in enumerate(("low", "high")):
            yield [_inert(f"{column.heading} {name}"), *(cell.interval and cell.interval[end] for cell in cells)]


def _inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
