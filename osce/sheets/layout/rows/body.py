"""The rows of marks below the headings, less the footers, notes and repeated headings among them."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from osce.exam.choices.settings import ColumnRole, RowRole
from osce.exam.names import name_key, tidy
from osce.exam.words import listed
from osce.findings import about_files
from osce.sheets.cells.values import captioned, is_no_mark, number
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.exports import ask_about_trials, trial_rows
from osce.sheets.layout.header.amounts import split_heading
from osce.sheets.layout.headings import gives_maxima, heading_words, is_statistic, is_summary, role_of
from osce.sheets.layout.rows.odd_rows import ask_about_odd_rows
from osce.sheets.layout.rows.row_labels import RowLabels
from osce.sheets.layout.rows.titles import Names, find_titles, names_by_row

_MOST_CALLED_MAX = 50
_FOOTERS = (["max"], ["maximum"], ["total"])


@dataclass(frozen=True)
class Body:
    cells: pd.DataFrame
    names: Names
    """What the titles say of each row."""


def find_body(columns: Columns, every_column: list[Column], above: dict[ColumnRole, str]) -> Body:
    """Also gives each of `every_column` the maximum and weight that a row states for it."""
    sheet, key = columns.sheet, columns.find("candidate") or columns.find("item") or columns.all[0]
    body = sheet.cells.loc[columns.header_row + 1 :]
    labels, stated = RowLabels(columns, key, body), columns.log.settings.sheets.rows
    told = {
        role: labels.among({name_key(text) for text in stated if stated[text] == role}) for role in get_args(RowRole)
    }
    headings = labels.that(lambda text: name_key(text) == name_key(key.written))
    _check_repeated_headings(columns, body.index[headings])
    titles = find_titles(
        sheet, body, columns.all[0].position, headings, labels.are_numbered and key.role == "candidate"
    )
    # With a rater beside it, Min or Max is a candidate.
    rater, of_candidates = columns.find("rater"), key.role == "candidate"
    unrated = ~told["candidate"] & ~told["item"]
    if rater and of_candidates:
        unrated &= (body[rater.position] == "") | (body[key.position] == "")
    out_of = told["max"] | (unrated & labels.that(gives_maxima))
    out_of &= ~_called_max(every_column, labels, body, out_of & ~told["max"])
    weights = told["weight"] | (unrated & labels.that(lambda text: of_candidates and role_of(text) == "weight"))
    # Among the footers, Max is the highest mark that was given, which need not be the maximum.
    footer = (~out_of & ~weights).cummax() & ~headings.shift(fill_value=False)
    highest = out_of & footer & ~told["max"] & labels.that(lambda text: heading_words(text).split()[:1] in _FOOTERS)
    wording = _wording_rows(every_column, key, body[:4][~(out_of | weights)[:4]])
    trials = trial_rows(columns, body)
    unmarked_trials = [row for row in body.index[trials] if not _has_marks(every_column, sheet.filled(row))]
    idle = {
        "Sums up the rows above": highest
        | (~out_of & ~told["candidate"] & of_candidates & _summaries(labels, unrated)),
        "More of the headings": headings | body.index.isin(wording),
        "A title or a note": pd.Series(body.index.isin(list(titles)), body.index),
        "A test of the export, with no marks": pd.Series(body.index.isin(unmarked_trials), body.index),
        "Not used, as the settings say": told["ignore"],
    }
    aside = _set_aside(columns, labels, idle)
    _apply_row(columns, every_column, body[out_of & ~aside], "maximum")
    _apply_row(columns, every_column, body[weights & ~aside], "weight")
    kept = ~aside & ~out_of & ~weights
    ask_about_trials(columns, list(body.index[trials & kept]))
    if of_candidates:
        kept &= ~ask_about_odd_rows(columns, labels, body, kept, unrated)
    body = body if kept.all() else body[kept]
    return Body(body, names_by_row(columns, above, titles, body))


def _set_aside(columns: Columns, labels: RowLabels, idle: dict[str, pd.Series]) -> pd.Series:
    aside = pd.Series(np.any(list(idle.values()), axis=0), labels.rows)
    for why, rows in idle.items():
        columns.log.account_for(columns.sheet, labels.rows[rows], "idle", why)
    if aside.any():
        named = (f"row {row} (“{label[:40]}”)" if label else f"row {row}" for row, label in labels.of(aside))
        columns.log.note(about_files.rows_set_aside(columns.sheet.title, listed(named, 12)))
    return aside


def _summaries(labels: RowLabels, unrated: pd.Series) -> pd.Series:
    summaries, statistics = labels.that(is_summary), labels.that(is_statistic)
    if labels.are_numbered:
        return summaries | (statistics & unrated)
    # Among names, only a run of them that goes with a mean or a total.
    run = (~(statistics | summaries)).cumsum()
    return unrated & (summaries | (statistics & summaries.groupby(run).transform("any")))


def _called_max(columns: list[Column], labels: RowLabels, body: pd.DataFrame, out_of: pd.Series) -> pd.Series:
    """Among names, Max is a candidate if anyone has a higher mark, or if other candidates stand on both sides."""
    found = out_of & labels.that(lambda text: name_key(text) == "max") & (not labels.are_numbered)
    others = ~out_of & ~labels.that(lambda text: is_summary(text) or is_statistic(text) or len(text.split()) > 3)
    for row in body.index[found][:_MOST_CALLED_MAX]:
        numeric = [column for column in columns if column.values.kind == "numbers" and column.role != "candidate"]
        is_beaten = any(number(str(body.loc[row, column.position])) < column.values.highest for column in numeric)
        found[row] = is_beaten or bool(others.loc[:row].any() and others.loc[row:].any())
    return found


def _has_marks(columns: list[Column], cells: dict[int, str]) -> bool:
    marked = (c for c in columns if c.role in ("score", "global") or (c.role is None and c.maximum))
    anywhere = (c for c in columns if c.role is None and role_of(c.heading) is None and c.values.kind == "numbers")
    return any(captioned(cells.get(column.position, ""))[0] > 0 for column in (*marked, *anywhere))


def _wording_rows(columns: list[Column], key: Column, top: pd.DataFrame) -> list[int]:
    """The first rows, where they give the items' wording or, written as /2, their maxima."""
    numeric = [column for column in columns if column.values.kind == "numbers" and column.role != "candidate"]
    found = []
    for row, cells in zip(top.index, top.to_numpy(), strict=True):
        texts = [text for column in numeric if not is_no_mark(text := tidy(cells[column.position]))]
        has_no_name = not tidy(cells[key.position]) or role_of(tidy(cells[key.position])) == key.role
        has_marks = any(column.values.glossary.mark(cells[column.position]).value >= 0 for column in columns)
        if not has_no_name or (has_marks and not (texts and all(map(_is_wording, texts)))):
            break
        found.append(row)
        for column in columns:
            column.maximum = column.maximum or split_heading(f"mark {tidy(cells[column.position])}").maximum
    return found


def _is_wording(text: str) -> bool:
    value, words = captioned(text)
    return np.isnan(value) or len(words.split()) > 2


def _apply_row(columns: Columns, every_column: list[Column], rows: pd.DataFrame, what: str) -> None:
    """A row of maxima or of weights."""
    if rows.empty:
        return
    sheet, plural = columns.sheet, "maxima" if what == "maximum" else "weights"
    columns.log.account_for(sheet, rows.index, "used", f"Gives the {plural}")
    gives = about_files.maxima_row if what == "maximum" else about_files.weights_row
    columns.log.note(gives(sheet.title, rows.index[0]))
    differ = len(rows.drop_duplicates()) > 1
    for column in every_column:
        text = tidy(rows[column.position].iloc[0])
        if text.startswith("(read"):
            column.set_aside("The gradebook works it out from other columns.")
        differ |= not column.state_in_a_row(what, text)
    if differ:
        message = f"The {plural} in row {listed(rows.index)} are not the only ones. Keep one set on each sheet."
        columns.refuse("maxima_differ", message)


def _check_repeated_headings(columns: Columns, rows: pd.Index) -> None:
    """A second table with other headings would be read under the first one's."""
    first = columns.sheet.filled(columns.header_row)
    for row in rows:
        again = columns.sheet.filled(row)
        if any(name_key(text) != name_key(first[at]) for at, text in again.items() if at in first):
            message = f"Row {row} starts a table with other headings than these. Put it on a sheet of its own."
            columns.refuse("second_table", message)
            return
