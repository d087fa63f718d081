"""The columns that no role has claimed. Their values decide which hold marks and which are idle, or else we ask.

A column that may sum up others is passed on as a `total`, and one in doubt keeps its doubt. The checks then try to
work each out from the marks, station by station.
"""

import re

from osce.exam.choices.settings import ColumnRole
from osce.sheets.layout.columns import Columns
from osce.sheets.layout.exports import pair_quiz_points
from osce.sheets.layout.roles.idle import why_idle
from osce.sheets.layout.roles.item_columns import ItemsInColumns
from osce.sheets.layout.roles.item_rows import beside_a_mark_in_each_row, candidates_in_columns
from osce.sheets.layout.roles.words import ask_about_texts_among_items, set_words_aside


def sort_spare_columns(columns: Columns, has_candidate: bool) -> None:
    pair_quiz_points(columns)
    _pair_companions(columns)
    if not columns.find("item"):
        ask_about_texts_among_items(columns)
    for column in columns.undecided:
        if why := why_idle(column):
            column.set_aside(why)
    if not columns.find("item"):
        set_words_aside(columns)
        ItemsInColumns(columns).sort()
    elif has_candidate:
        beside_a_mark_in_each_row(columns)
    else:
        candidates_in_columns(columns)


def _pair_companions(columns: Columns) -> None:
    """ "Q1 max" and "Q1 weight" belong to Q1."""
    for column in columns.undecided:
        match = re.fullmatch(r"(.+?)[ _(]+(max(?:imum)?|out of|weight(?:ing)?)\)?", column.heading, re.IGNORECASE)
        if match and not column.maximum and column.values.kind == "numbers" and (item := columns.named(match[1])):
            role: ColumnRole = "weight" if match[2].casefold().startswith("w") else "max"
            item.companions[role] = column
            column.use(role, f"For {item.heading} alone.")
            columns.all = [other for other in columns.all if other is not column]
