"""A table as CSV, with its numbers unrounded."""

import csv
import io
from collections.abc import Iterator

from app.report.blocks.kinds import Table

Values = list[str | float | None]


def columns_of(table: Table) -> Iterator[Values]:
    """Each is its heading and then its values. An interval's ends, and a note on a cell, have their own."""
    for n, column in enumerate(table.columns):
        cells = [row[n] for row in table.rows]
        yield [column.heading, *(cell.value if column.numeric else cell.text for cell in cells)]
        for end, name in enumerate(("low", "high") if any(cell.interval for cell in cells) else ()):
            yield [f"{column.heading} {name}", *(cell.interval and cell.interval[end] for cell in cells)]
        if any(cell.aside and not cell.interval for cell in cells):
            yield [f"{column.heading} note", *(cell.aside for cell in cells)]


def as_csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in zip(*columns_of(table), strict=True))
    # Excel needs the byte order mark to know that this is UTF-8.
    return text.getvalue().encode("utf-8-sig")


def inert(value: str | float | None) -> str | float | None:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
