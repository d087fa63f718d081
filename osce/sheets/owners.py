"""Whose mark a cell of a sheet holds. It is asked once for each correction, so it works on arrays and not on frames."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from osce.exam.ratings import RATING
from osce.sheets.cells.sheet import Sheet
from osce.sheets.checks.entries import Entries
from osce.sheets.layout.columns import Column


@dataclass(frozen=True)
class Owner:
    """The candidate or the station is None where the cell concerns several."""

    entry: int
    """The first of the entries that the cell concerns."""
    candidate: str | None
    station: str | None
    item: str
    """Empty unless the cell holds an item's mark."""
    is_one_rating: bool


class Owners:
    def __init__(self, entries: Entries) -> None:
        frame, self.tables = entries.frame, entries.tables
        self.table, self.position = frame["table"].to_numpy(), frame["position"].to_numpy()
        self.codes = {field: frame[field].cat.codes.to_numpy() for field in (*RATING, "item")}
        self.names = {field: frame[field].cat.categories.tolist() for field in self.codes}
        self.on_sheet: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for number, table in enumerate(self.tables):
            self.on_sheet[table.sheet.key].append(number)
        # A sheet goes by the number of its first table, so that one sorted array finds any row.
        sheets = np.array([self.on_sheet[table.sheet.key][0] for table in self.tables], dtype=np.int64)
        rows = frame["row"].to_numpy(np.int64) * len(self.tables) + sheets[self.table]
        self.order = np.argsort(rows, kind="stable")
        self.rows = rows[self.order]

    def of(self, sheet: Sheet, row: int, position: int) -> Owner | None:
        """None if the row gave no entries."""
        if not len(in_row := self._in_row(sheet, row)):
            return None
        theirs = self._in_cell(in_row, sheet, position)
        first = int(theirs[0])
        names = {field: self._only(field, theirs) for field in RATING}
        item = self.names["item"][self.codes["item"][first]] if self.position[first] == position else ""
        return Owner(first, names["candidate"], names["station"], item, None not in names.values())

    def candidate_column(self, sheet: Sheet, row: int) -> Column | None:
        """None for a row that is not below the headings."""
        columns = next((self.tables[number].columns for number in self.on_sheet[sheet.key]), None)
        return columns.find("candidate") if columns and row > columns.header_row else None

    def _in_row(self, sheet: Sheet, row: int) -> NDArray[np.intp]:
        if not (tables := self.on_sheet[sheet.key]):
            return self.order[:0]
        wanted = row * len(self.tables) + tables[0]
        return self.order[self.rows.searchsorted(wanted) : self.rows.searchsorted(wanted, "right")]

    def _in_cell(self, in_row: NDArray[np.intp], sheet: Sheet, position: int) -> NDArray[np.intp]:
        """The entry in that cell or, for a cell such as a grade, all those of its row and table."""
        in_cell: NDArray[np.intp] = in_row[self.position[in_row] == position]
        if len(in_cell):
            return in_cell
        tables = [number for number in self.on_sheet[sheet.key] if position in self.tables[number].positions]
        in_table: NDArray[np.intp] = in_row[np.isin(self.table[in_row], tables)]
        return in_table if len(in_table) else in_row

    def _only(self, field: str, theirs: NDArray[np.intp]) -> str | None:
        codes = self.codes[field][theirs]
        return str(self.names[field][codes[0]]) if (codes == codes[0]).all() else None
