"""What shows a column to be idle, whatever else is in the table."""

import re

import numpy as np

from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import advice_of, asks_for_a_name, role_of

_TOO_LARGE_FOR_A_MARK = 1000
_REPEATS_TO_JUDGE = 10


def why_idle(column: Column) -> str:
    """Empty if the values could be marks. A column with a maximum is never idle, unless it is for comments."""
    values = column.values
    if values.kind == "text" and (not column.maximum or advice_of(column.heading) == "words"):
        return "It holds names or addresses, not marks." if asks_for_a_name(column.heading) else "It holds free text."
    if column.maximum:
        return ""
    if values.kind == "empty":
        return "It is empty."
    if values.kind == "times" and not values.share(lambda text: re.fullmatch(r"\d\d?-[A-Za-z]{3}", text)):
        return "It holds dates or times."
    if values.is_counter and (values.highest > 10 or advice_of(column.heading) or role_of(column.heading)):
        return "It counts the rows."
    if values.kind == "numbers" and _TOO_LARGE_FOR_A_MARK <= values.lowest <= values.highest:
        return "Its numbers are too large to be marks."
    return ""


def described_by(column: Column, columns: Columns) -> str:
    """The person whom a column describes, since it is the same wherever they appear. A mark would vary."""
    values, station, item = column.values, columns.find("station"), columns.find("item")
    if item and values.follows(*(each.values for each in (station, item) if each)):
        return ""
    candidate, rater = columns.find("candidate"), columns.find("rater")
    if candidate and station:
        # Only rows that have a value are evidence. One station's own column has just one for each candidate.
        given = np.flatnonzero(values.each(lambda text: bool(text.strip())))[:5000]
        people = candidate.values.codes[given]
        repeats = len(set(zip(people, station.values.codes[given], strict=True))) - len(set(people))
        if repeats >= _REPEATS_TO_JUDGE and not values.is_constant and values.follows(candidate.values):
            return "candidate"
    if rater and len(rater.values.words) > 1 and len(values.codes) - len(rater.values.words) >= _REPEATS_TO_JUDGE:
        is_the_stations = station and values.follows(station.values)
        is_sparse = 2 * sum(values.common.values()) < len(values.codes)
        if values.follows(rater.values) and not (is_the_stations or is_sparse or values.lowest == 0):
            return "rater"
    return ""
