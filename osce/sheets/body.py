"""The rows of marks below the headings, less the footers, notes and repeated headings among them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from osce.findings import listed
from osce.names import name_key, tidy
from osce.problems import Question
from osce.settings import Role, RowRole
from osce.sheets.columns import Column, Columns, numbers
from osce.sheets.header import stated_names
from osce.sheets.log import MAX_PROBLEMS_OF_A_KIND
from osce.sheets.vocabulary import (
    gives_maxima,
    heading_words,
    is_no_mark,
    is_statistic,
    is_summary,
    number,
    role_of,
    split_maximum,
)

_FOOTERS = (["max"], ["maximum"], ["total"])


@dataclass(frozen=True)
class Body:
    cells: pd.DataFrame
    maxima: pd.Series | None
    """The "Out of" row, if there is one."""
    names: dict[Role, "pd.Series[str] | str"]
    """What the titles say of each row, where tables are stacked down a sheet."""


class _Labels:
    """What stands in each row where the candidate or the item does or, if nothing, in the first columns."""

    def __init__(self, columns: Columns, key: Column, body: pd.DataFrame) -> None:
        texts = body[key.position]
        for column in columns.all[:3]:
            if column.role not in ("score", "total", "global", "max") and (blank := texts == "").any():
                texts = texts.mask(blank, body[column.position])
        self.rows, (self.codes, self.texts) = body.index, pd.factorize(texts)

    def that(self, test: Callable[[str], object]) -> pd.Series:
        return pd.Series(np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes], index=self.rows)

    @cached_property
    def numbered(self) -> pd.Series:
        return self.that(lambda text: any(map(str.isdigit, text)))

    def among(self, keys: set[str]) -> pd.Series:
        return self.that(lambda text: keys and name_key(text) in keys)

    def of(self, rows: pd.Series) -> Iterator[tuple[int, str]]:
        return ((row, tidy(self.texts[code])) for row, code in zip(self.rows[rows], self.codes[rows], strict=True))


def find_body(columns: Columns, above: dict[Role, str], row_roles: dict[str, RowRole]) -> Body:
    sheet, key = columns.sheet, columns.find("candidate") or columns.having("item")[0]
    body = sheet.cells.loc[columns.header_row + 1 :]
    labels, stated = _Labels(columns, key, body), {name_key(label): role for label, role in row_roles.items()}
    told = {role: labels.among({label for label in stated if stated[label] == role}) for role in get_args(RowRole)}
    headings = labels.that(lambda text: name_key(text) == name_key(key.heading))
    _check_repeated_headings(columns, body.index[headings])
    titles = _titles(columns, body, headings)
    # With a rater beside it, Min or Max is a candidate.
    rater = columns.find("rater")
    unrated = ~told["candidate"] & (body[rater.position] == "" if rater and key.role == "candidate" else True)
    out_of = told["max"] | (unrated & labels.that(gives_maxima))
    # Among the footers, Max is the highest mark that was given, which need not be the maximum.
    footer = (~out_of).cummax() & ~headings.shift(fill_value=False)
    highest = out_of & footer & ~told["max"] & labels.that(lambda text: heading_words(text).split()[:1] in _FOOTERS)
    summaries = unrated & _summaries(columns, key, labels, body)
    subheading, slashes = _second_heading_row(columns, key, body)
    aside = (summaries & ~out_of) | headings | highest | told["ignore"] | body.index.isin([*titles, *subheading])
    if aside.any():
        rows = (f"row {row} (“{label[:40]}”)" if label else f"row {row}" for row, label in labels.of(aside))
        columns.log.note("rows_set_aside", f"In {sheet.title}, these are not marks: {listed(rows, 12)}.")
    kept = ~aside & ~out_of
    if key.role == "candidate":
        _ask_about_odd_rows(columns, labels, body, kept, unrated & (body[key.position] != ""))
        _ask_about_response_numbers(columns, key, body[kept])
    maxima = _maxima(columns, body[out_of & ~aside])
    return Body(body[kept], slashes if maxima is None else maxima, _names(above, titles, body.index[kept]))


def _summaries(columns: Columns, key: Column, labels: _Labels, body: pd.DataFrame) -> pd.Series:
    # Where the rows are items, one called Total is checked against the others later.
    summaries = labels.that(lambda text: is_summary(text) and (key.role == "candidate" or role_of(text) != "total"))
    if station := columns.find("station"):
        summaries |= body[station.position].isin(list(filter(is_summary, body[station.position].unique())))
    statistics = labels.that(is_statistic)
    if key.role == "candidate" and labels.numbered[~statistics & ~summaries].mean() >= 0.5:
        return summaries | statistics
    # Among names, only a run of them that goes with a mean or a total.
    run = (~(statistics | summaries)).cumsum()
    return summaries | (statistics & summaries.groupby(run).transform("any"))


def _second_heading_row(columns: Columns, key: Column, body: pd.DataFrame) -> tuple[list[int], pd.Series | None]:
    """A first row with no candidate and no mark: the items' wording or, written as /2, their maxima."""
    if body.empty or tidy(body[key.position].iloc[0]) or numbers(first := body.iloc[0]).count():
        return [], None
    maxima = first.map(lambda text: split_maximum(f"mark {tidy(text)}")[1])
    return [body.index[0]], maxima if (maxima != "").any() else None


def _maxima(columns: Columns, rows: pd.DataFrame) -> pd.Series | None:
    if rows.empty:
        return None
    differ = len(rows.drop_duplicates()) > 1 or any(
        abs(number(column.maximum) - number(rows[column.position].iloc[0])) > 0 for column in columns.all
    )
    if differ:
        message = f"The maxima in row {listed(rows.index)} are not the only ones. Give each table its own sheet."
        columns.refuse("maxima_differ", message)
    columns.log.note("maxima_row", f"In {columns.sheet.title}, row {rows.index[0]} gives the maxima.")
    return rows.iloc[0]


def _ask_about_odd_rows(
    columns: Columns, labels: _Labels, body: pd.DataFrame, kept: pd.Series, unrated: pd.Series
) -> None:
    """Above or below numbered candidates, a word with no station or grade is more likely a footer in some language."""
    numbered = kept & labels.numbered
    odd = kept & unrated & ~(numbered.cummax() & numbered[::-1].cummax()[::-1]) & ~labels.that(is_no_mark)
    for column in columns.having("station", "global"):
        # The mean of a column of grades has a fraction, which no grade has.
        cells = body.loc[odd, column.position]
        odd[cells.index] = (cells == "") | (numbers(cells) % 1 > 0)
    if odd.sum() <= min(20, 2 * numbered.sum()):
        for row, label in labels.of(odd):
            message = f"Is “{label}” a candidate? The others have numbers."
            question = Question(setting="row", subject=label)
            columns.log.problems.append(columns.sheet.problem("row_in_doubt", message, row, ask=question))


def _ask_about_response_numbers(columns: Columns, key: Column, body: pd.DataFrame) -> None:
    """A form numbers its responses, and taking that for the candidate would hide a resubmission."""
    names = [column for column in columns.all if column is not key and role_of(column.heading) == "candidate"]
    if (
        names
        and not key.stated
        and heading_words(key.heading) == "id"
        and (numbers(body[key.position]).diff() == 1).mean() >= 0.5
    ):
        message = f"Is this the candidate, or the number of a form's response? Choose it or {names[0].heading}."
        columns.refuse("column_in_doubt", message, key, ask=True)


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
    changes: dict[Role, dict[int, str]] = {}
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
