"""What the files say of a rating besides its marks: its facets, its part of the station, and whether it counts."""

import numpy as np
import pandas as pd

from osce.exam.facets import FACET_ROLES
from osce.exam.grouping import components
from osce.exam.names import name_key
from osce.exam.ratings import ITEM, PERFORMANCE, RATING, only_for_linking
from osce.exam.tables import Groups, joined, matches
from osce.findings import about_files
from osce.sheets.cells.values import is_no_mark
from osce.sheets.checks.entries import Entries, each, first_of_each, ids_of
from osce.sheets.checks.facets import with_facets

_YES = {"yes", "y", "true", "1", "x", "linking", "linking only", "video"}
_NO = {"no", "n", "false", "0", "live"}


def is_only_for_linking(entries: Entries, rows: pd.DataFrame) -> "pd.Series[bool]":
    """As the linking column or the settings say."""
    linking = entries.log.settings.linking
    said = each(rows["linking"], lambda text: name_key(text) in _YES).groupby(ids_of(rows, RATING)).transform("any")
    for field, names in (("candidate", linking.candidates), ("rater", linking.raters)):
        keys = set(map(name_key, names))
        said |= each(rows[field], lambda name, keys=keys: name_key(name) in keys) if keys else False  # type: ignore[misc]
    return said


def read_context(entries: Entries, scores: pd.DataFrame, grades: pd.DataFrame) -> pd.DataFrame:
    """The `context` of a `Ratings`. It can be trusted only if no problem was logged."""
    frame = entries.frame
    rows = first_of_each(frame, ids_of(frame, [*RATING, *FACET_ROLES, "linking"]))
    yes = each(rows["linking"], lambda text: name_key(text) in _YES)
    entries.refuse(
        rows[~yes & ~each(rows["linking"], lambda text: name_key(text) in _NO or is_no_mark(text))],
        "linking",
        "not_yes_or_no",
        lambda entry: f"“{entry.linking}” does not say whether this is only for linking. Put yes, no or nothing.",
    )
    for field, value, code in (
        ("linking", yes, "linking_in_doubt"),
        *((role, rows[role].cat.codes, f"two_{role}s") for role in FACET_ROLES),
    ):
        if not (is_said := rows[field] != "").any():
            continue
        entries.refuse_disagreements(
            rows.assign(value=value)[is_said],
            RATING,
            field,
            code,
            lambda e, field=field: f"The {field} of candidate {e.candidate} at {e.station}",  # type: ignore[misc]
        )
    # A blank says nothing, so that a word on a rating's first row holds for them all.
    rating = Groups(rows, RATING)
    said = rating.table(linking_only=rating.of(yes, "any"))
    context = joined(_parts(entries, scores, grades), said, RATING, ["linking_only"])
    _note_linking(entries, context)
    return with_facets(context, entries)


def _parts(entries: Entries, scores: pd.DataFrame, grades: pd.DataFrame) -> pd.DataFrame:
    """Each rating with its `part`. Where a rater and a patient mark different items, the one who grades is part 0."""
    rating, item = ids_of(scores, RATING), ids_of(scores, ITEM)
    marked = first_of_each(scores, rating)[RATING].reset_index(drop=True).assign(part=np.int8(0))
    if scores.empty or len(Groups(marked, PERFORMANCE)) == len(marked):
        return marked
    graded = matches(marked, grades, RATING) >= 0
    sets = marked.assign(items=components(rating, item)[0], graded=graded, marks=np.bincount(rating, scores["max"]))
    for station, here in sets.groupby("station"):
        # Sets of items that different candidates take are versions of the station, not parts of it.
        if (here.groupby("candidate")["items"].nunique() > 1).mean() >= 0.5:
            ranked = here.groupby("items").agg(graded=("graded", "sum"), marks=("marks", "max"))
            ranked = ranked.sort_values(["graded", "marks"], ascending=False)
            marked.loc[here.index, "part"] = ranked.index.get_indexer(pd.Index(here["items"])).astype(np.int8)
            others = here[here["items"] != ranked.index[0]]
            raters, have_grades = list(others["rater"].unique()), bool(others["graded"].any())
            entries.log.note(about_files.station_in_parts(str(station), raters, have_grades))
    return marked


def _note_linking(entries: Entries, context: pd.DataFrame) -> None:
    if aside := int(context["linking_only"].sum()):
        entries.log.note(about_files.linking_only(aside, len(context), only_for_linking(context, "candidate")))
