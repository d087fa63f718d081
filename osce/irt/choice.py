"""Which model suits some ratings, and the scores that it is fitted to."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from osce.effects.unvarying import Unvarying
from osce.exam.names import in_natural_order
from osce.exam.ratings import ITEM, RATING, Ratings
from osce.exam.settings import ModelName
from osce.exam.words import listed
from osce.findings.finding import Finding
from osce.irt.design import MAX_CATEGORIES, scales_of

MAX_PAIRS = 50_000
MAX_POSTS = 3_000
FIT_VERSION = 2
"""Raise it when the same scores would get other estimates or findings, so that a stored fit is not reused."""


@dataclass(frozen=True)
class ModelChoice:
    model: str
    scores: pd.DataFrame
    context: pd.DataFrame
    videos: list[str]
    """Candidates who are there only for linking."""
    obstacle: str | None
    """Why the model cannot be fitted."""
    items_unused: str | None = None
    """Why totals stand in, where there are item marks and totals were not asked for."""
    blank_stations: Sequence[str] = ()
    """Left out of the model of totals, since nearly everyone got the same marks there."""

    def digest(self) -> str:
        """The same for the same scores, however their files were laid out."""
        rows = pd.util.hash_pandas_object(self.scores, index=False).to_numpy()
        return hashlib.sha256(repr((FIT_VERSION, self.videos)).encode() + rows.tobytes()).hexdigest()

    def findings(self, stations: list[str]) -> Iterator[Finding]:
        if blank := self.blank_stations:
            message = f"The rater model leaves out {listed(blank)}, where nearly everyone got the same marks."
            yield _finding("stations_not_modelled", message)
        if self.obstacle:
            first = f"The item marks cannot be modelled, since {self.items_unused}. " if self.items_unused else ""
            yield _finding("no_rater_model", f"{first}There is no rater model: {self.obstacle}.")
            return
        if self.items_unused:
            message = (
                f"The rater model uses station totals in place of the item marks, since {self.items_unused}. "
                "It gives severity and ability, but no consistency, item estimates or curves."
            )
            yield _finding("model_of_totals", message)
        accounted_for = {*self.scores["station"].unique(), *blank}
        if left_out := [name for name in stations if name not in accounted_for]:
            wanted = "named raters" if self.model == "totals" else "item marks from named raters"
            yield _finding(
                "stations_not_modelled", f"The rater model leaves out {listed(left_out)}, for want of {wanted}."
            )


def choose(ratings: Ratings, name: ModelName) -> ModelChoice:
    """Totals stand in for items where most stations have none, or where the items are past a limit."""
    rated, items = ratings.rated_scores, ratings.item_scores
    stations, fault = items["station"].nunique(), _item_obstacle(items)
    if name in ("auto", "none") and not fault and 2 * stations >= rated["station"].nunique():
        model = "pooled" if stations > 1 else "interaction"
    else:
        model = "totals" if name in ("auto", "none") or (name == "pooled" and items.empty) else name
    # With no noise at one station, the model of totals would take everyone's ability to be the same, and not converge.
    blank = Unvarying(rated, ratings.videos).blank_stations if model == "totals" else set()
    scores = rated[~rated["station"].isin(blank)] if model == "totals" else items
    obstacle = _obstacle(model, rated, scores) or (None if model == "totals" else fault)
    stands_in = model == "totals" and name in ("auto", "pooled") and len(rated) > 0
    unused = _items_unused(ratings, fault) if stands_in else None
    return ModelChoice(model, scores, ratings.context, list(ratings.videos), obstacle, unused, in_natural_order(blank))


def _items_unused(ratings: Ratings, fault: str | None) -> str | None:
    if (ratings.scores["item"] == "").all():
        return None
    if ratings.item_scores.empty:
        return "no rater is named for them"
    if fault:
        return f"a model of items {fault.removeprefix('it ')}"
    have, stations = (scores["station"].nunique() for scores in (ratings.item_scores, ratings.rated_scores))
    return f"only {have} of the {stations} stations {'has' if have == 1 else 'have'} them from named raters"


def _obstacle(model: str, rated: pd.DataFrame, scores: pd.DataFrame) -> str | None:
    if rated.empty:
        return "the files name no raters. Add a column headed rater to get one"
    if model == "totals" and scores.empty:
        return "the marks hardly vary"
    if scores["candidate"].nunique() == 1:
        return "it needs at least two candidates"
    if model == "totals" and scores.groupby(RATING).ngroups == scores["candidate"].nunique():
        return "with one total for each candidate, a rater cannot be told from their candidates"
    if scores.groupby(["station", "rater"]).ngroups > MAX_POSTS:
        return f"it takes at most {MAX_POSTS:,} raters, counting each once for each of their stations"
    return None


def _item_obstacle(items: pd.DataFrame) -> str | None:
    if items.empty:
        return "this one needs a mark for each item, and the files have only station totals"
    if items.groupby([*ITEM, "rater"]).ngroups > MAX_PAIRS:
        return f"it takes at most {MAX_PAIRS:,} pairs of a rater and an item"
    too_long = (station for (station, _), marks in scales_of(items).items() if len(marks) > MAX_CATEGORIES)
    if long := in_natural_order(set(too_long)):
        have = "has" if len(long) == 1 else "have"
        return f"it takes at most {MAX_CATEGORIES} different marks on an item, and {listed(long)} {have} more"
    return None


def _finding(code: str, message: str) -> Finding:
    return Finding(code=code, level="info", topic="model", message=message)
