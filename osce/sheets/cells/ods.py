"""How an OpenDocument workbook shows its cells. It gives no addresses, only runs of rows and cells to be counted."""

import html
import re
from itertools import product

from osce.sheets.cells.display import MOST_COLUMNS, PERCENT, Display
from osce.sheets.cells.sheet import TOO_MANY_CELLS, TooLarge
from osce.sheets.cells.values import UNSAVED

_TAG = re.compile(
    rb"<table:(table|table-column|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)>(?:\s*<text:p>(0\d+)</)?"
)
_HIDDEN = re.compile(rb'table:visibility="(collapse|filter)"')


def ods_displays(xml: bytes, room: int) -> dict[str, Display]:
    sheets: dict[str, Display] = {}
    walk = _Walk(room)
    for tag, attributes, padded in (match.groups() for match in _TAG.finditer(xml)):
        run = _count(b"-repeated", attributes)
        if tag == b"table":
            name = re.search(rb'table:name="([^"]*)"', attributes)
            walk = _Walk(room)
            sheets[html.unescape(name[1].decode()) if name else ""] = walk.display
        elif tag == b"table-column":
            walk.declare_columns(run, bool(_HIDDEN.search(attributes)))
        elif tag == b"table-row":
            walk.start_rows(run, bool(_HIDDEN.search(attributes)))
        else:
            walk.pass_cells(run, attributes, padded)
    return sheets


def _count(attribute: bytes, attributes: bytes) -> int:
    found = attribute in attributes and re.search(attribute + rb'="(\d+)"', attributes)
    return int(found[1]) if found else 1


class _Walk:
    """Keeps the place while one sheet's tags go by."""

    def __init__(self, room: int) -> None:
        self.display, self.room = Display(), room
        self.rows, self.rows_hidden = range(0), False
        self.column = self.width = self.columns_declared = 0

    def declare_columns(self, run: int, hidden: bool) -> None:
        first, self.columns_declared = self.columns_declared, self.columns_declared + run
        if hidden:
            self.display.hidden_columns.update(range(first, min(self.columns_declared, MOST_COLUMNS)))

    def start_rows(self, run: int, hidden: bool) -> None:
        self.rows, self.rows_hidden, self.column = range(self.rows.stop, self.rows.stop + run), hidden, 0

    def pass_cells(self, run: int, attributes: bytes, padded: bytes | None) -> None:
        columns, self.column = range(self.column, self.column + run), self.column + run
        has_value = b"value" in attributes
        if not has_value and attributes.endswith(b"/") and b"table:formula" not in attributes:
            return
        self.width = max(self.width, self.column)
        if self.width * self.rows.stop > self.room:
            raise TooLarge(TOO_MANY_CELLS)
        if self.rows_hidden:
            self.display.hidden_rows.update(self.rows)
        if (down := _count(b"number-rows-spanned", attributes)) > 1:
            self.display.merged.append(((self.rows.start, columns[0]), (self.rows.start + down - 1, columns[0])))
        if b'value-type="percentage"' in attributes:
            found = PERCENT
        elif not has_value and attributes.endswith(b"/"):
            found = UNSAVED
        else:
            found = "0" * len(padded or b"")
        if found:
            self.display.formats |= dict.fromkeys(product(self.rows, columns), found)
