"""One rater giving one mark twice: an exact repeat counts once, and two different marks are refused."""

import numpy as np
import pandas as pd

from osce.findings import counted
from osce.ratings import RATING
from osce.sheets.checks.entries import Entries, Entry, ids_of

MARK = [*RATING, "item"]


def without_repeats(entries: Entries) -> pd.DataFrame:
    """One entry for each mark given. Two different marks from one rater are refused."""
    marks = entries.marks
    mark = ids_of(marks, MARK)
    if len(marks) == 0 or mark.max() + 1 == len(marks):
        return marks
    entries.refuse_disagreements(marks[np.bincount(mark)[mark] > 1], MARK, "score", "marked_twice", _whose_mark)
    repeated = pd.Series(mark).duplicated().to_numpy()
    # A mark that is given once for a whole rating stands on each of its rows.
    in_own_row = [
        not (t.columns.find("item") and t.columns.find("marks") and t.columns.find("score")) for t in entries.tables
    ]
    copies = marks[repeated & np.array(in_own_row)[marks["table"]]].drop_duplicates(["table", "row"])
    if len(copies) and not entries.log.has("marked_twice"):
        first = f"{entries.tables[copies['table'].iloc[0]].sheet.title}, row {copies['row'].iloc[0]}"
        message = f"{counted(len(copies), 'row')} repeated earlier marks exactly and counted once (first: {first})."
        entries.log.note("repeated_rows", message, level="warning")
        entries.account_for(copies, "idle", "Repeats an earlier row exactly")
    return marks[~repeated]


def _whose_mark(entry: Entry) -> str:
    item = f" for {entry.item}" if entry.item else ""
    return f"The mark of candidate {entry.candidate}{item} at {entry.station}"
