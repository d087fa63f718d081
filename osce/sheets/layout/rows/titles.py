"""Titles and notes among the rows, and the station or rater that they name where tables are stacked down a sheet."""

from collections.abc import Iterable

import pandas as pd

from osce.exam.choices.settings import ColumnRole
from osce.exam.names import tidy
from osce.findings import about_files
from osce.sheets.cells.sheet import Sheet
from osce.sheets.layout.columns import Columns
from osce.sheets.layout.header.finding import stated_names
from osce.sheets.layout.headings import advice_of, is_rater_name, is_statistic, role_of

Titles = dict[int, dict[ColumnRole, str]]
"""By row, the names that it states."""
Names = dict[ColumnRole, "pd.Series[str] | str"]
"""One name for every row, or one for each."""


def find_titles(
    sheet: Sheet, body: pd.DataFrame, first_position: int, headings: pd.Series, among_numbers: bool
) -> Titles:
    """Rows such as "Exported on 3 June" or "Station: Suturing". Among numbered candidates, any lone word is one."""
    first, filled = body[first_position], (body.to_numpy() != "").sum(axis=1)
    before_headings = headings.shift(-1, fill_value=False)
    sparse = first[filled <= 2]
    labelled = sparse.index[sparse.isin([t for t in sparse.unique() if ":" in t or role_of(t) or is_statistic(t)])]
    titles = {}
    for row in labelled.union(body.index[filled == 1]):
        cells = sheet.filled(row)
        names, text = stated_names(cells), tidy(first[row])
        is_note = len(text.split()) > 2 or text.endswith(":") or before_headings[row] or advice_of(text) == "words"
        is_note |= among_numbers and not any(map(str.isdigit, text))
        if names or (len(cells) == 1 and text and is_note) or (body.shape[1] > 3 and is_statistic(text)):
            titles[row] = names
    return titles


def names_by_row(columns: Columns, above: dict[ColumnRole, str], titles: Titles, body: pd.DataFrame) -> Names:
    rows = body.index
    above, titles = _with_bare_names(columns, above, titles, body)
    changes: dict[ColumnRole, dict[int, str]] = {}
    for row, stated in titles.items():
        # A station whose own titles name no rater does not inherit the last one's.
        rater_row = max(changes.get("rater", {}), default=0)
        if "station" in stated and ((rows > rater_row) & (rows < row)).any() and ("rater" in above or rater_row):
            changes.setdefault("rater", {})[row] = ""
        for role, name in stated.items():
            changes.setdefault(role, {})[row] = name
    return above | {
        role: pd.Series({0: above.get(role, "")} | later, dtype=object).reindex(rows, method="ffill")
        for role, later in changes.items()
    }


def _with_bare_names(
    columns: Columns, above: dict[ColumnRole, str], titles: Titles, body: pd.DataFrame
) -> tuple[dict[ColumnRole, str], Titles]:
    """Where the same candidates come again under each title, the titles name the stations, or else the raters."""
    sheet, key = columns.sheet, columns.find("candidate")
    bare = _lone_texts(sheet, titles)
    if not (key and bare) or any(titles.values()) or columns.find("station") or "station" in above:
        return above, titles
    earlier = sheet.cells.index[sheet.cells.index < columns.header_row][-1:]
    bare = _lone_texts(sheet, earlier) | bare
    names = pd.Series({0: ""} | bare, dtype=object).reindex(body.index, method="ffill")
    visits = pd.DataFrame({"name": names, "candidate": body[key.position]}).drop_duplicates()
    if (names == "").any() or visits["candidate"].duplicated().mean() < 0.25:
        return above, titles
    used = list(names.unique())
    role: ColumnRole = "rater" if all(map(is_rater_name, used)) and not columns.find("rater") else "station"
    columns.log.note(about_files.titles_assumed(sheet.title, role, used))
    return above, {row: {role: text} for row, text in bare.items() if text in used}


def _lone_texts(sheet: Sheet, rows: Iterable[int]) -> dict[int, str]:
    return {row: text for row in rows if len(cells := sheet.filled(row)) == 1 for text in cells.values()}
