"""Maxima that the marks contradict, by running over them or by staying far below."""

import pandas as pd

from osce.exam.names import name_key
from osce.exam.ratings import ITEM
from osce.exam.words import counted, listed
from osce.sheets.checks.entries import Entries, ids_of, item_at, item_key, rows_of
from osce.sheets.log import FEW, confirmation, setting

_ROUND_MAXIMA = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 100)


def round_maximum(highest: float) -> float | None:
    return next((top for top in _ROUND_MAXIMA if top >= highest > 0), None)


def refuse_marks_over(entries: Entries, marks: pd.DataFrame) -> None:
    """One mark over its maximum is a slip in the mark. Many are a slip in the maximum."""
    if not (is_over := marks["value"] > marks["maximum"] + 1e-9).any():
        return
    by_item = is_over.groupby(ids_of(marks, ITEM))
    is_systematic = (by_item.transform("sum") > FEW) & (by_item.transform("mean") > 0.15)
    if not (rows := marks[is_over & is_systematic]).empty:
        tops = rows.sort_values("value").drop_duplicates(ITEM, keep="last").sort_index()
        where = listed((item_at(entry.station, entry.item) for entry in rows_of(tops)), 4)
        message = (
            f"{counted(len(rows), 'mark')} are above their maximum, for {where}. The first is {rows['score'].iloc[0]}, "
            f"out of {rows['maximum'].iloc[0]:g}. Is the maximum wrong?"
        )
        maxima = {item_key(entry.station, entry.item): round_maximum(entry.value) for entry in rows_of(tops)}
        answer = setting("These are the maxima", editable=True, maxima=maxima)
        entries.ask(rows, "score", "over_maximum", message, "maximum", [answer])
    entries.refuse(
        marks[is_over & ~is_systematic],
        "score",
        "over_maximum",
        lambda entry: f"The mark {entry.score} is above its maximum of {entry.maximum:g}.",
    )


def ask_about_distant_maxima(entries: Entries, marks: pd.DataFrame, items: pd.DataFrame) -> None:
    """A hard item may go unanswered. A maximum of 100 over marks up to 10 is a misreading."""
    reached = items["highest"] / items["maximum"]
    if not (reached <= 0.5).any():
        return
    best = reached.groupby(ids_of(items, ["station"])).transform("max")
    whole_station = ((best <= 0.4) | ((best == 0.5) & (items["maximum"] <= 20))) & (items["n"] >= 10)
    one_item = (reached <= 0.25) & (items["maximum"] >= 10) & (items["n"] >= 8)
    wild = (reached <= 0.1) & (items["maximum"] >= 10) & (items["n"] >= 3)
    given = {name_key(name): maximum for name, maximum in entries.log.settings.sheets.maxima.items()}
    distant = items[(whole_station | one_item | wild) & (items["highest"] > 0)]
    distant = distant[[not entries.setting_for(given, row.station, row.item) for row in rows_of(distant)]]
    if distant.empty:
        return
    where = listed((item_at(row.station, row.item) for row in rows_of(distant)), 4)
    if entries.log.is_confirmed(oddity := f"low_marks: {where}"):
        return
    first, maxima = (
        distant.iloc[0],
        {item_key(row.station, row.item): round_maximum(row.highest) for row in rows_of(distant)},
    )
    message = (
        f"The maximum is far above every mark for {where}. For the first it is {first['maximum']:g}, and no one has "
        f"more than {first['highest']:g}. What is it out of?"
    )
    answers = [
        setting("These are the maxima", editable=True, maxima=maxima),
        confirmation("The files are right", oddity),
    ]
    entries.ask(marks.merge(distant[ITEM]), "score", "maximum_in_doubt", message, "maximum", answers)
