"""A simulated patient's marks that stand in the rater's row. They count, but say nothing of the rater."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from osce.exam.names import name_key
from osce.exam.ratings import MARK, PERFORMANCE, RATING, Ratings
from osce.findings import about_files
from osce.sheets.checks.entries import Entries, anywhere_in, each, ids_of

_WHO = r"(sp|(simulated|standardi[sz]ed|sim) patient|actor|role ?player)"
_MARK = r"(global |overall )?(rating|score|marks?|grade)"
_THEIRS = re.compile(rf"{_WHO}\d*( .*)?|patient( s)? {_MARK}|.* \({_WHO}\)|.*{_MARK} (by|from) (the )?({_WHO}|patient)")


@lru_cache(4096)
def is_the_patients(item: str) -> bool:
    """Whether it is one such as "SP rating" or "Patient score". "Patient safety" is the rater's."""
    return bool(_THEIRS.fullmatch(" ".join(re.findall(r"\([^()]*\)|[^\W_]+", name_key(item[:200])))))


def set_patients_apart(ratings: Ratings, entries: Entries) -> Ratings:
    """Their marks become a part of the station with no known rater, which the rater model therefore never sees."""
    scores, context = ratings.scores, ratings.context
    if not (theirs := each(scores["item"], is_the_patients).to_numpy()).any():
        return ratings
    rating = ids_of(scores, RATING)
    is_live = ~context["linking_only"].to_numpy()[rating]
    is_mixed = theirs & anywhere_in(scores, ~theirs, RATING) & (scores["rater"] != "").to_numpy()
    moved = theirs & anywhere_in(scores, is_mixed, ["station", "item"]) & ~_are_disputed(scores, theirs & is_live)
    if not moved.any():
        return ratings
    entries.log.note(about_files.patients_marks(list(scores.loc[moved, "item"].unique())))
    ratings = ratings.listing_raters([""])
    scores = ratings.scores.assign(rater=ratings.scores["rater"].mask(moved, ""))
    # A video's is of no use to anyone, and two raters of one performance have copied the same mark.
    order = scores[is_live | ~moved].drop_duplicates(MARK).sort_values(MARK).index
    scores, cells = (table.loc[order].reset_index(drop=True) for table in (scores, ratings.cells))
    context = _with_their_part(ratings.context, np.unique(rating[moved & is_live]), np.unique(rating[~moved]))
    grades = ratings.grades.merge(context[RATING])
    return replace(ratings, scores=scores, cells=cells, grades=grades, context=context)


def _are_disputed(scores: pd.DataFrame, chosen: np.ndarray) -> np.ndarray:
    """The stations at which two raters give the patient's mark differently, so that each is their own after all."""
    different = scores[chosen].drop_duplicates([*PERFORMANCE, "item", "score"])
    return scores["station"].isin(different.loc[different.duplicated([*PERFORMANCE, "item"]), "station"]).to_numpy()


def _with_their_part(context: pd.DataFrame, sharing: np.ndarray, kept: np.ndarray) -> pd.DataFrame:
    """`sharing` numbers the ratings that had a patient's mark, and `kept` those that have another."""
    parts = (context.groupby("station")["part"].transform("max") + 1).astype(context["part"].dtype)
    unrated = context["rater"].mask(context["rater"] != "", "")
    theirs = context.assign(rater=unrated, part=parts).iloc[sharing].drop_duplicates(PERFORMANCE)
    return pd.concat([context.iloc[kept], theirs]).sort_values(RATING).reset_index(drop=True)


def _are_apart(scores: pd.DataFrame) -> np.ndarray:
    unrated = (scores["rater"] == "").to_numpy()
    theirs = unrated & each(scores["item"], is_the_patients).to_numpy(bool)
    return np.asarray(theirs & anywhere_in(scores, ~unrated, PERFORMANCE) if theirs.any() else theirs)


def patients_items(ratings: Ratings) -> list[str]:
    """The items that have been set apart as the simulated patient's."""
    return list(ratings.scores.loc[_are_apart(ratings.scores), "item"].unique())


def with_patients_folded(ratings: Ratings) -> Ratings:
    """With their marks back in the raters' rows, as the files have them."""
    scores, context = ratings.scores, ratings.context
    if not (apart := _are_apart(scores)).any():
        return ratings
    rated = context.loc[(context["rater"] != "") & (context["part"] == 0) & ~context["linking_only"], RATING]
    scores = pd.concat([scores[~apart], scores[apart].drop(columns="rater").merge(rated)], ignore_index=True)
    return replace(ratings, scores=scores, context=context.merge(scores[RATING].drop_duplicates()))
