"""How a sheet shows its cells. Excel stores 72% as 0.72 and 004217 as 4217, so the values alone mislead."""

import re
from dataclasses import dataclass, field

from osce.sheets.cells.values import UNSAVED

Cell = tuple[int, int]
"""A row and a column, from 0."""
MOST_COLUMNS = 16_384
PERCENT = "%"
_PERCENT_SIGN = '"%"'
"""A sign that is only printed after the number, which is not multiplied by 100."""


@dataclass
class Display:
    formats: dict[Cell, str] = field(default_factory=dict)
    """PERCENT, the zeros that a number is padded to, or UNSAVED for a formula that was never calculated."""
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)


def format_that_matters(code: str) -> str | None:
    """From a number format such as 0.0% or 000000."""
    if "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code):
        return PERCENT
    if "%" in code:
        return _PERCENT_SIGN
    return code if re.fullmatch("0{2,30}", code) else None


def shown(value: object, cell_format: str) -> str | None:
    """The text that the cell shows, or None if its format changes nothing."""
    if cell_format == UNSAVED:
        return UNSAVED
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    if cell_format in (PERCENT, _PERCENT_SIGN):
        return f"{value * (100 if cell_format == PERCENT else 1):.12g}%"
    return str(int(value)).zfill(len(cell_format)) if value >= 0 and value % 1 == 0 else None
