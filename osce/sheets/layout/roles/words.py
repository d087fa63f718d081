"""Columns of a few recurring words: a scale of marks, a grade under an unknown heading, or a description."""

import re
from collections import Counter

import numpy as np

from osce.exam.grouping import Floats, means_of
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import advice_of, role_of
from osce.sheets.layout.roles.grade_column import is_a_result
from osce.sheets.scales import place_of_mark_word

_ROWS_TO_JUDGE = 10
_MOST_TICKS = 15


def set_words_aside(columns: Columns) -> None:
    """Words are marks if they have a maximum, or sound like a checklist's scale, or fill several columns alike."""
    worded = [column for column in columns.undecided if column.values.kind == "words"]
    plain = [column for column in worded if not (advice_of(column.heading) or role_of(column.heading))]
    # One or two columns of Pass and Fail are results. More are a checklist.
    if len(results := [column for column in plain if is_a_result(column)]) < 3:
        plain = [column for column in plain if column not in results]
    uses = Counter(word for column in plain for word in column.values.words)
    scale = {
        word
        for column in worded
        if column.maximum or (column in plain and _is_a_scale(column, uses))
        for word in column.values.words
    }
    for column in worded:
        if column.values.words <= scale and (column in plain or column.maximum or not is_a_result(column)):
            continue
        if not (column in plain and _is_among_items(column, columns)):
            set_aside_unless_telling(column, columns)


def ask_about_texts_among_items(columns: Columns) -> None:
    """A question that says "tick all that apply" is exported as lists, which pass for free text."""
    for column in columns.undecided:
        if column.values.kind == "text" and not (column.maximum or column.sounds_like_no_mark):
            ticks = {tick.strip() for text in column.values.common for tick in re.split("[;,]", text)}
            if len(ticks) <= _MOST_TICKS and len(column.values.common) > len(ticks):
                column.ask("Is this column an item? It lists what was ticked, but gives no mark for it.", "ignore")


def _is_among_items(column: Column, columns: Columns) -> bool:
    """Whether it follows an item, and comes before another or, where no item has a maximum, before their grade."""
    at = columns.all.index(column)
    if not 0 < at < len(columns.all) - 1:
        return False
    before, after = columns.all[at - 1], columns.all[at + 1]
    is_last = after.role == "global" and not before.maximum
    return _may_be_an_item(before) and (is_last or _may_be_an_item(after))


def _may_be_an_item(column: Column) -> bool:
    return column.role is None and column.values.kind == "numbers" and not column.sounds_like_no_mark


def set_aside_unless_telling(column: Column, columns: Columns) -> None:
    """Words that rise and fall with the marks are a grade or an item, in whatever language."""
    numbers = [c.values.marks for c in columns.having(None, "score", "marks") if c.values.kind == "numbers"]
    is_unknown = not (column.sounds_like_no_mark or role_of(column.heading) or is_a_result(column))
    if (
        is_unknown
        and numbers
        and not columns.find("global")
        and _share_explained(column, np.nansum(numbers, axis=0)) > 0.3
    ):
        column.ask("Is this the global grade? Its words go with the marks.", "global", "ignore", "marks")
    else:
        column.set_aside("It holds words that are not marks.")


def _share_explained(column: Column, marks: Floats) -> float:
    """The share of the marks' variance that lies between the column's words, less what chance would give."""
    codes, spare = column.values.codes, len(marks) - len(column.values.texts)
    if spare < _ROWS_TO_JUDGE or not marks.var():
        return 0
    return float(1 - ((marks - means_of(marks, codes)[codes]) ** 2).sum() / spare / marks.var(ddof=1))


def _is_a_scale(column: Column, uses: Counter[str]) -> bool:
    words = column.values.words
    is_shared = sum(uses[word] > 1 for word in words) > 1 and "rater" not in map(role_of, column.heading.split())
    sounds_so = 2 * sum(place_of_mark_word(word) is not None for word in words) > len(words)
    return is_shared or (sounds_so and (len(words) > 1 or any(uses[word] > 1 for word in words)))
