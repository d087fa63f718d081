"""The rows of marks below the headings, less the footers, notes and repeated headings among them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.findings import listed
from osce.names import name_key, tidy
from osce.settings import Role
from osce.sheets.columns import Columns, numbers
from osce.sheets.header import stated_names
from osce.sheets.log import MAX_PROBLEMS_OF_A_KIND
from osce.sheets.vocabulary import heading_words, is_summary, role_of


@dataclass(frozen=True)
class Body:
    cells: pd.DataFrame
    maxima: pd.Series | None
    """The "Out of" row, if there is one."""
    names: dict[Role, "pd.Series[str] | str"]
    """What the titles say of each row, where tables are stacked down a sheet."""


def find_body(columns: Columns, above: dict[Role, str]) -> Body:
    sheet, key = columns.sheet, columns.find("candidate") or columns.having("item")[0]
    body = sheet.cells.loc[columns.header_row + 1 :]
    # A footer's label is in the candidate's column or, with that left blank, in the first.
    label, labels = pd.factorize(body[key.position].where(body[key.position] != "", body[columns.all[0].position]))

    def labelled(test: Callable[[str], bool]) -> pd.Series:
        return pd.Series(np.array(list(map(test, labels)), dtype=bool)[label], index=body.index)

    headings = labelled(lambda text: name_key(text) == name_key(key.heading))
    _check_repeated_headings(columns, body.index[headings])
    # With a rater beside it, Min or Max is a candidate.
    rater = columns.find("rater")
    unrated = body[rater.position] == "" if rater and key.role == "candidate" else True
    # Where the rows are items, one called Total is checked against the others later.
    summaries = unrated & labelled(
        lambda text: is_summary(text) and (key.role == "candidate" or role_of(text) != "total")
    )
    out_of = unrated & labelled(lambda text: role_of(text) == "max")
    # Among the footers, Max is the highest mark that was given, which need not be the maximum.
    highest = out_of & (~out_of).cummax() & ~headings.shift(fill_value=False)
    highest &= labelled(lambda text: heading_words(text) in ("max", "maximum"))
    titles = _titles(columns, body, headings)
    aside = summaries | headings | highest | body.index.isin(list(titles))
    if aside.any():
        rows = (
            f"row {row} (“{tidy(labels[at])[:40]}”)" for row, at in zip(body.index[aside], label[aside], strict=True)
        )
        columns.log.note("rows_set_aside", f"In {sheet.title}, these are not marks: {listed(rows, 12)}.")
    stated = body[out_of & ~aside].drop_duplicates()
    if len(stated) > 1:
        columns.refuse("maxima_differ", f"Rows {listed(stated.index)} give different maxima. Use a max column.")
    kept = body[~aside & ~out_of]
    return Body(kept, stated.iloc[0] if len(stated) else None, _names(above, titles, kept.index))


def _check_repeated_headings(columns: Columns, rows: pd.Index) -> None:
    """A second table with other headings would be read under the first one's."""
    first = columns.sheet.filled(columns.header_row)
    for row in rows:
        again = columns.sheet.filled(row)
        if any(name_key(text) != name_key(first[at]) for at, text in again.items() if at in first):
            message = f"Row {row} starts a table with other headings than these. Put it on a sheet of its own."
            columns.refuse("second_table", message)
            return


def _titles(columns: Columns, body: pd.DataFrame, headings: pd.Series) -> dict[int, dict[Role, str]]:
    """Rows such as "Exported on 3 June" or "Station: Suturing", with any name that they state."""
    first, filled = body[columns.all[0].position], (body.to_numpy() != "").sum(axis=1)
    before_headings = headings.shift(-1, fill_value=False)
    sparse = first[filled <= 2]
    maybe = sparse.isin([text for text in sparse.unique() if ":" in text or role_of(text)]).reindex(
        body.index, fill_value=False
    )
    titles = {}
    for row in body.index[maybe | (filled == 1)]:
        cells = columns.sheet.filled(row)
        names, text = stated_names(cells), tidy(first[row])
        lone = len(cells) == 1 and text
        if names or (
            lone and (len(text.split()) > 2 or text.endswith(":") or before_headings[row] or role_of(text) == "ignore")
        ):
            titles[row] = names
    return titles


def _names(
    above: dict[Role, str], titles: dict[int, dict[Role, str]], rows: pd.Index
) -> dict[Role, "pd.Series[str] | str"]:
    names: dict[Role, pd.Series[str] | str] = dict(above)
    for role, first in above.items():
        if later := {row: stated[role] for row, stated in titles.items() if role in stated}:
            names[role] = pd.Series({0: first} | later, dtype=object).reindex(rows, method="ffill")
    return names


def check_unheaded(columns: Columns, headed: set[int], body: pd.DataFrame) -> None:
    """A value under no heading is a row that has slipped, or a mark that would be lost."""
    sheet = columns.sheet
    for position in sorted(set(range(min(headed), body.shape[1])) - headed):
        cells = body[position][body[position] != ""]
        cells = cells[cells.map(tidy) != ""]
        slipped = sheet.name is None and position > max(headed)
        stray = cells if slipped else cells[numbers(cells).notna()]
        advice = "The row has more cells than there are headings." if slipped else "Give it one, or remove it."
        for row, text in zip(stray.index[:MAX_PROBLEMS_OF_A_KIND], stray, strict=False):
            message = f"“{text}” is under no heading. {advice}"
            columns.log.problems.append(sheet.problem_in_cell("no_heading", message, row, position))
        columns.log.refuse_unlisted("no_heading", len(stray))
