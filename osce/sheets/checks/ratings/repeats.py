"""One rater giving one mark twice: an exact repeat counts once, and two different marks are refused."""

import numpy as np
import pandas as pd

from osce.exam.problems import Answer
from osce.exam.ratings import MARK, RATING
from osce.exam.words import counted, listed
from osce.findings import about_files
from osce.sheets.checks.entries import Entries, Entry, anywhere_in, ids_of, whose
from osce.sheets.log import FEW, omission


def without_repeats(entries: Entries) -> pd.DataFrame:
    """One entry for each mark given. Two different marks from one rater are refused."""
    marks = entries.marks
    mark = ids_of(marks, MARK)
    if len(marks) == 0 or mark.max() + 1 == len(marks):
        return marks
    _refuse_clashes(entries, marks[np.bincount(mark)[mark] > 1])
    repeated = pd.Series(mark).duplicated().to_numpy()
    # A mark that is given once for a whole rating stands on each of its rows.
    in_own_row = [
        not (t.columns.find("item") and t.columns.find("marks") and t.columns.find("score")) for t in entries.tables
    ]
    copies = marks[repeated & np.array(in_own_row)[marks["table"]]].drop_duplicates(["table", "row"])
    if len(copies) and not entries.log.has("marked_twice"):
        sheet, row = entries.tables[copies["table"].iloc[0]].sheet, copies["row"].iloc[0]
        entries.log.note(about_files.repeated_rows(len(copies), sheet.title, row))
        entries.account_for(copies, "idle", "Repeats an earlier row exactly")
    return marks[~repeated]


def _refuse_clashes(entries: Entries, repeats: pd.DataFrame) -> None:
    """A few are slips, each to be settled by itself. Many have one cause, such as a resit added below."""
    differ = repeats.groupby(MARK)["value"].transform("nunique") > 1
    rows = repeats[anywhere_in(repeats, differ, RATING)]
    ratings = len(rows.drop_duplicates(RATING))
    answers: list[Answer] = []
    for keep, which in (("first", "later"), ("last", "earlier")) if ratings > FEW else ():
        surplus = rows[rows.sort_values(["table", "row"]).duplicated(MARK, keep=keep).reindex(rows.index)]  # type: ignore[arg-type]
        answers += omission(f"Leave out the {which} rows", entries.places(surplus), "Marked twice.")
    if not answers or any(column.block for table in entries.tables for column in table.columns.all):
        entries.refuse_disagreements(repeats, MARK, "score", "marked_twice", _whose_mark)
        return
    later = listed(rows[rows.duplicated(MARK)]["row"].unique())
    message = f"One rater has marked {counted(ratings, 'performance')} twice, differently: {whose(rows)}."
    entries.ask(
        rows, "score", "marked_twice", f"{message} The repeats are in row {later}. Which count?", "ratings", answers
    )


def _whose_mark(entry: Entry) -> str:
    item = f" for {entry.item}" if entry.item else ""
    return f"The mark of candidate {entry.candidate}{item} at {entry.station}"
