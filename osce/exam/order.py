"""Each rating's place in its rater's day, from an order or a time."""

import math
import re

import numpy as np
import pandas as pd

from osce.exam.facets import facets_in
from osce.exam.grouping import Floats, codes
from osce.sheets.cells.values import day_of, number

_CLOCK = re.compile(r"(?<![\d:])(\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)? ?(?:([ap])\.?m)?", re.IGNORECASE)
_EARLIEST_MINUTE, _SHORTEST_STATION_MINUTES = 6 * 60, 2


def sequences_in(table: pd.DataFrame) -> list[str]:
    return [facet.name for facet in facets_in(table) if facet.is_sequence and table[facet.name].notna().any()]


def places_in_the_day(table: pd.DataFrame) -> Floats:
    """From 0 for a rater's first candidate to 1 for their last, and NaN where that is not known.

    The table has a row for each rating, with its facets. Of two sequences, the one that places more ratings is used.
    """
    found = [_places(table, name) for name in sequences_in(table)]
    return min(found, key=lambda places: np.isnan(places).sum(), default=np.full(len(table), np.nan))


def _places(table: pd.DataFrame, name: str) -> Floats:
    texts, level = table[name].cat.categories, codes(table[name])
    is_clock = any(map(_CLOCK.search, texts))
    dates = [day_of(text) if is_clock else "" for text in texts]
    values = pd.Series(np.array([*map(_minutes if is_clock else _ordinal, texts), np.nan])[level])
    # Where no rater is named, each station's ratings are taken as one rater's.
    who = np.where(table["rater"] == "", -1 - codes(table["station"]), codes(table["rater"]))
    day = codes(table["day"]) if "day" in table else 0 * who
    date = np.append(pd.factorize(np.array(dates))[0], -1)[level]
    run = values.groupby([who, day, date]).ngroup()
    if is_clock and not _are_times_of_day(values, run, has_dates=any(dates)):
        return np.full(len(table), np.nan)
    rank = values.groupby(run).rank(method="dense") - 1
    return np.asarray(rank / rank.groupby(run).transform("max").where(lambda last: last > 0))


def _are_times_of_day(minutes: pd.Series, run: pd.Series, has_dates: bool) -> bool:
    """How long a station took, a 12-hour clock with no am or pm, and the moment of an upload give no order."""
    distinct = pd.DataFrame({"run": run, "minutes": minutes}).dropna().drop_duplicates().sort_values("minutes")
    steps = distinct.groupby("run")["minutes"].diff().dropna()
    is_daytime = has_dates or minutes.min() >= _EARLIEST_MINUTE
    return bool(is_daytime and len(steps) and steps.median() >= _SHORTEST_STATION_MINUTES)


def _minutes(text: str) -> float:
    if (clock := _CLOCK.search(text)) is None:
        return math.nan
    hour = int(clock[1]) % 12 + 12 * (clock[4].lower() == "p") if clock[4] else int(clock[1])
    return 60 * hour + int(clock[2]) + int(clock[3] or 0) / 60 if hour < 24 else math.nan


def _ordinal(text: str) -> float:
    """The number in "3", "3rd" or "Slot 3"."""
    found = re.fullmatch(r"(?:[^\W\d]{2,} ?|#)?([0-9]{1,9})(?:st|nd|rd|th)?", text)
    return float(found[1]) if found else number(text)
