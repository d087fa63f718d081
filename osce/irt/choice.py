"""Which model suits some ratings, and the scores that it is fitted to."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from osce.findings import Finding, listed
from osce.irt.design import MAX_CATEGORIES, scales_of
from osce.ratings import ITEM, RATING, Ratings
from osce.settings import ModelName

MAX_PAIRS = 50_000
MAX_POSTS = 3_000


@dataclass(frozen=True)
class Choice:
    model: str
    scores: pd.DataFrame
    videos: list[str]
    """Candidates who are there only for linking."""
    obstacle: str | None
    """Why the model cannot be fitted."""

    def digest(self) -> str:
        """The same for the same scores, however their files were laid out."""
        rows = pd.util.hash_pandas_object(self.scores, index=False).to_numpy()
        return hashlib.sha256(repr(self.videos).encode() + rows.tobytes()).hexdigest()

    def findings(self, stations: list[str]) -> Iterator[Finding]:
        if self.obstacle:
            yield _finding("no_rater_model", f"There is no rater model: {self.obstacle}.")
        elif left_out := [name for name in stations if name not in set(self.scores["station"].unique())]:
            wanted = "named raters" if self.model == "totals" else "item marks from named raters"
            yield _finding(
                "stations_not_modelled", f"The rater model leaves out {listed(left_out)}, for want of {wanted}."
            )


def choose(ratings: Ratings, name: ModelName) -> Choice:
    """Totals stand in for items where most stations have none, or where the items are past a limit."""
    rated, items = ratings.rated_scores, ratings.item_scores
    stations, fault = items["station"].nunique(), _item_obstacle(items)
    if name in ("auto", "none") and not fault and 2 * stations >= rated["station"].nunique():
        model = "pooled" if stations > 1 else "interaction"
    else:
        model = "totals" if name in ("auto", "none") or (name == "pooled" and items.empty) else name
    scores = rated if model == "totals" else items
    return Choice(
        model, scores, list(ratings.videos), _obstacle(model, rated, scores) or (None if model == "totals" else fault)
    )


def _obstacle(model: str, rated: pd.DataFrame, scores: pd.DataFrame) -> str | None:
    if rated.empty:
        return "the files name no raters. Add a column headed rater to get one"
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
    if long := [station for (station, _), marks in scales_of(items).items() if len(marks) > MAX_CATEGORIES]:
        return f"it takes at most {MAX_CATEGORIES} different marks on an item, and {listed(long)} has more"
    return None


def _finding(code: str, message: str) -> Finding:
    return Finding(code=code, level="info", topic="model", message=message)
