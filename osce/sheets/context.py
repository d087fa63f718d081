"""What the files say of a rating besides its marks: its circuit, and whether it is only for linking."""

import pandas as pd

from osce.findings import counted, listed
from osce.names import name_key
from osce.ratings import RATING, only_for_linking
from osce.sheets.entries import Entries, each
from osce.sheets.vocabulary import is_no_mark

_YES = {"yes", "y", "true", "1", "x", "linking", "linking only", "video"}
_NO = {"no", "n", "false", "0", "live"}


def read_context(entries: Entries, scores: pd.DataFrame) -> pd.DataFrame:
    """The `context` of a `Ratings`. It can be trusted only if no problem was logged."""
    rows = entries.frame.drop_duplicates([*RATING, "circuit", "linking"])
    yes = each(rows["linking"], lambda text: name_key(text) in _YES)
    entries.refuse(
        rows[~yes & ~each(rows["linking"], lambda text: name_key(text) in _NO or is_no_mark(text))],
        "linking",
        "not_yes_or_no",
        lambda entry: f"“{entry.linking}” does not say whether this is only for linking. Put yes, no or nothing.",
    )
    said = rows.assign(value=yes)[rows["linking"] != ""]
    entries.refuse_disagreements(
        said, RATING, "linking", "linking_in_doubt", lambda e: f"Linking for candidate {e.candidate} at {e.station}"
    )
    # A blank says nothing, so that a word on a rating's first row holds for them all.
    rows = rows.assign(linking_only=yes, circuit=rows["circuit"].where(rows["circuit"] != "").cat.as_ordered())
    context = rows.groupby(RATING, as_index=False).agg(circuit=("circuit", "min"), linking_only=("linking_only", "any"))
    marked = scores[RATING].drop_duplicates()
    context["circuit"] = context["circuit"].cat.as_unordered()
    context = marked.merge(context, on=RATING, how="left").astype(dict(marked.dtypes))
    if aside := int(context["linking_only"].sum()):
        videos = only_for_linking(context, "candidate")
        also = f" These have no others, and so are not candidates: {listed(videos)}." if videos else ""
        message = (
            f"The linking column sets aside {counted(aside, 'rating')} of {len(context):,}, which count for no one."
        )
        entries.log.assume("linking_only", message + also)
    return context
