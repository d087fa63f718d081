"""Check the marks: whose they are, what they are out of, and that they agree with each other."""

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from osce.findings import counted, listed
from osce.names import name_key
from osce.problems import Problem, Question
from osce.ratings import ITEM, RATING
from osce.settings import SheetSettings
from osce.sheets.columns import numbers
from osce.sheets.entries import Entries, Entry, each
from osce.sheets.vocabulary import UNKNOWN, is_absence, is_no_mark, is_summary, role_of

MAX_SCORES = 2_000_000
MAX_STATIONS = 200
MAX_CANDIDATES = 50_000
MARK = [*RATING, "item"]


def read_marks(entries: Entries, settings: SheetSettings) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `scores` and `cells` of a `Ratings`. They can be trusted only if no problem was logged."""
    rows = entries.frame.assign(value=numbers(entries.frame["score"]))
    is_total = each(rows["item"], lambda item: role_of(item) == "total")
    is_derived = each(rows["item"], lambda item: item == "%" or is_summary(item))
    _check_numbers(entries, rows[is_total | ~is_derived])
    is_derived &= ~is_total
    if derived := list(rows.loc[is_derived, "item"].unique()):
        entries.log.note("items_set_aside", f"These sum up other items, and were not used: {listed(derived)}.")
    # With no items beside it, a total is the station's score.
    is_total &= (rows["value"].notna() & ~is_total).groupby(rows["station"]).transform("any")
    # A total's formula gives 0 on an absent candidate's row, or an empty one, which needs no names.
    _check_names(entries, rows[rows["value"].notna() & ~(is_total & (rows["value"] == 0))])
    rows = rows[(rows["candidate"] != "") & (rows["station"] != "")]
    is_total, is_derived = is_total[rows.index], is_derived[rows.index]

    marks = _without_repeats(entries, rows[~is_total & ~is_derived])
    _check_totals(entries, marks, rows[is_total & rows["value"].notna()])
    entries.refuse(
        rows[is_total & each(rows["score"], is_absence)].merge(marks[RATING].drop_duplicates()),
        "score",
        "absent_but_marked",
        lambda entry: f"The total says {entry.score} but there are marks, even if only zeros. Which is right?",
    )
    marks = marks.assign(maximum=_maxima(entries, marks, settings))
    entries.refuse(
        marks[marks["value"] > marks["maximum"] + 1e-9],
        "score",
        "over_maximum",
        lambda entry: f"The mark {entry.score} is above its maximum of {entry.maximum:g}.",
    )
    scores = marks[MARK].assign(score=marks["value"], max=marks["maximum"])
    for listed_name in ("candidate", "station"):
        everyone = rows[listed_name].cat.remove_unused_categories().cat.categories
        scores[listed_name] = scores[listed_name].cat.set_categories(everyone)
    _check_size(entries, scores)
    scores = scores.sort_values(MARK)
    return scores.reset_index(drop=True), _cells(entries, marks.loc[scores.index, ["table", "row", "position"]])


def _cells(entries: Entries, marks: pd.DataFrame) -> pd.DataFrame:
    table, (column, positions) = marks["table"].to_numpy(), pd.factorize(marks["position"])
    return pd.DataFrame(
        {
            "file": pd.Categorical([table.sheet.file for table in entries.tables])[table],
            "sheet": pd.Categorical([table.sheet.name or "" for table in entries.tables])[table],
            "row": marks["row"].to_numpy(np.int32),
            "column": pd.Categorical(list(map(xl_col_to_name, positions)))[column],
        }
    )


def _check_numbers(entries: Entries, rows: pd.DataFrame) -> None:
    entries.refuse(
        rows[rows["value"].isna() & ~each(rows["score"], is_no_mark)],
        "score",
        "not_a_number",
        lambda entry: f"“{entry.score}” is not a mark. Give a number, or ABS or a blank if none was given.",
    )
    entries.refuse(rows[rows["value"] < 0], "score", "negative_mark", lambda e: f"The mark {e.score} is below zero.")


def _check_names(entries: Entries, marks: pd.DataFrame) -> None:
    """A mark needs a candidate and a station, and a rater and an item if others at its station have them."""
    for field in MARK:
        blank = marks[field] == ""
        if field in ("rater", "item"):
            blank &= ~blank.groupby(marks["station"]).transform("all")
        message = f"The {field} is blank. Fill it in on every row that has a mark."
        entries.refuse(marks[blank], field, f"blank_{field}", lambda _, message=message: message)  # type: ignore[misc]


def _without_repeats(entries: Entries, rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each mark given. A mark beside a recorded absence is as much a clash as two marks."""
    absent = each(rows["score"], is_absence)
    recorded = rows[rows["value"].notna() | absent]
    repeats = recorded[recorded.duplicated(MARK, keep=False)]
    entries.refuse_disagreements(repeats.fillna({"value": -1}), MARK, "score", "marked_twice", _whose_mark)
    marks = rows[rows["value"].notna()]
    repeated = marks.duplicated(MARK)
    if repeated.any() and all(problem.code != "marked_twice" for problem in entries.log.problems):
        places = marks.loc[repeated, ["table", "row"]].drop_duplicates()
        first = f"{entries.tables[places['table'].iloc[0]].sheet.title}, row {places['row'].iloc[0]}"
        message = f"{counted(len(places), 'row')} repeated earlier marks exactly and counted once (first: {first})."
        entries.log.note("repeated_rows", message, level="warning")
    return marks[~repeated]


def _whose_mark(entry: Entry) -> str:
    item = f" for {entry.item}" if entry.item else ""
    return f"The mark of candidate {entry.candidate}{item} at {entry.station}"


def _check_totals(entries: Entries, marks: pd.DataFrame, totals: pd.DataFrame) -> None:
    if totals.empty:
        return
    sums = marks.groupby(RATING, as_index=False).agg(sum=("value", "sum"))
    # A formula gives 0 beside the blanks of an absent candidate; no mark is taken from it.
    compared = totals.merge(sums, on=RATING, how="left").fillna({"sum": 0})
    entries.refuse(
        compared[~np.isclose(compared["value"], compared["sum"], rtol=0, atol=0.005)],
        "score",
        "wrong_total",
        lambda entry: f"Total is {entry.score} but the items add to {entry.sum:g}.",
    )


def _maxima(entries: Entries, marks: pd.DataFrame, settings: SheetSettings) -> pd.Series:
    stated = marks.assign(value=numbers(marks["max"]))
    usable = stated["value"] > 0
    entries.refuse(
        stated[~usable & ~stated["max"].isin(["", UNKNOWN])],
        "max",
        "bad_maximum",
        lambda entry: f"“{entry.max}” is not a maximum. Give a number above zero.",
    )
    entries.refuse_disagreements(
        stated[usable],
        ITEM,
        "max",
        "maxima_differ",
        lambda entry: f"The maximum of {entry.item + ' at ' if entry.item else ''}{entry.station}",
    )
    maxima = stated["value"].where(usable).groupby([marks["station"], marks["item"]]).transform("median")
    given = {name_key(station): maximum for station, maximum in settings.maxima.items()}
    partly_stated = set(marks.loc[maxima.notna(), "station"].unique())
    maxima = _overridden(entries, marks, maxima, given)
    assumed: dict[float, list[str]] = {}
    for station, unstated in marks[maxima.isna()].groupby("station"):
        maximum = given.get(name_key(str(station)))
        if maximum is None and (maximum := _shared_maximum(entries, unstated, station in partly_stated)):
            assumed.setdefault(maximum, []).append(str(station))
        maxima[unstated.index] = maximum or np.nan
    for maximum, stations in assumed.items():
        message = f"No maximum was stated at {listed(stations)}, so each item was taken to be out of {maximum:g}"
        entries.log.assume("maximum_assumed", f"{message}, the highest mark given there.")
    return maxima


def _overridden(entries: Entries, marks: pd.DataFrame, maxima: pd.Series, given: dict[str, float]) -> pd.Series:
    """One set for an item or a station total outranks the file's. That is said, as it may be last year's."""
    for station, item in marks[ITEM].drop_duplicates().itertuples(index=False) if given else ():
        name = f"{station} / {item}" if item else station
        if maximum := given.get(name_key(name)):
            rows = (marks["station"] == station) & (marks["item"] == item)
            if (stated := maxima[rows].max()) > 0 and stated != maximum:
                message = f"The files give {name} a maximum of {stated:g}, but the settings' {maximum:g} was used."
                entries.log.note("maximum_overridden", message, station, "warning")
            maxima = maxima.mask(rows, maximum)
    return maxima


def _shared_maximum(entries: Entries, unstated: pd.DataFrame, others_stated: bool) -> float | None:
    """Items share their station's highest mark, unless that guess could move the standard. Then ask."""
    first = unstated.iloc[0]
    station, highest = first["station"], unstated.groupby("item")["value"].max()
    graded = not each(entries.frame["grade"], is_no_mark).all()
    if (unstated["max"] == UNKNOWN).any():
        message = f"The maximum at {station} seems to be the whole station's. What is each item out of?"
    elif (
        others_stated
        or highest.max() <= 0
        or entries.frame.loc[entries.frame["station"] == station, "item"].nunique() == 1
    ):
        message = f"What are the marks at {station} out of? Fill in a max column, or give the station's maximum."
    elif graded and highest.nunique() > 1:
        message = (
            f"The items at {station} seem to be on different scales: their highest marks are "
            f"{listed(f'{mark:g}' for mark in sorted(highest.unique()))}. Give each item's maximum in a max column "
            "or an “Out of” row or, if they do share one, give that."
        )
    else:
        return float(highest.max())
    question = Question(setting="maximum", subject=station)
    entries.log.problems.append(entries.tables[first["table"]].sheet.problem("no_maximum", message, ask=question))
    return None


def _check_size(entries: Entries, scores: pd.DataFrame) -> None:
    problems = entries.log.problems
    if scores.empty and not problems:
        problems.append(Problem(code="no_marks", message="There are no marks in the upload: every score is blank."))
    for noun, count, limit in (
        ("score", len(scores), MAX_SCORES),
        ("station", len(scores["station"].cat.categories), MAX_STATIONS),
        ("candidate", len(scores["candidate"].cat.categories), MAX_CANDIDATES),
    ):
        if count > limit:
            message = f"The upload has {counted(count, noun)}, and the limit is {limit:,}."
            problems.append(Problem(code="too_large", message=message))
