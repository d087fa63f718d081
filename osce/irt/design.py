"""Ratings as the model sees them: numbered candidates, items, raters, and the pairs of the last two."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from osce.findings import Finding, listed
from osce.irt.grouping import Floats, Indices
from osce.irt.linking import components
from osce.ratings import ITEM, Ratings

MAX_CATEGORIES = 30
MAX_PAIRS = 50_000
MAX_POSTS = 3_000
Marks = tuple[float, ...]
"""A scale: the mark of each category, lowest first."""


def obstacles(ratings: Ratings) -> list[Finding]:
    """Why these ratings cannot have a rater model. Empty if they can."""
    scores = ratings.item_scores
    if ratings.rated_scores.empty:
        reason = "the files name no raters. Add a column headed rater to get one"
    elif scores.empty:
        reason = "it needs a mark for each item, and the files have only station totals"
    elif scores["candidate"].nunique() < 2:
        reason = "it needs at least two candidates"
    elif scores.groupby([*ITEM, "rater"]).ngroups > MAX_PAIRS:
        reason = f"it takes at most {MAX_PAIRS:,} pairs of a rater and an item"
    elif scores.groupby(["station", "rater"]).ngroups > MAX_POSTS:
        reason = f"it takes at most {MAX_POSTS:,} raters, counting each once for each of their stations"
    elif long := [station for (station, _), marks in _scales(scores).items() if len(marks) > MAX_CATEGORIES]:
        reason = f"it takes at most {MAX_CATEGORIES} different marks on an item, and {listed(long)} has more"
    else:
        return []
    return [Finding(code="no_rater_model", level="info", topic="model", message=f"There is no rater model: {reason}.")]


def _scales(scores: pd.DataFrame) -> dict[tuple[str, float], Marks]:
    """A station's items with one maximum share a scale, so an item keeps the categories that it never used."""
    given = scores[["station", "max", "score"]].drop_duplicates()
    scales: dict[tuple[str, float], set[float]] = {}
    for station, maximum, score in given.itertuples(index=False):
        scales.setdefault((station, maximum), {maximum}).add(score)
    return {key: tuple(sorted(marks if len(marks) > 1 else {0.0, *marks})) for key, marks in scales.items()}


def run_starts(sizes: Indices) -> Indices:
    return np.cumsum(sizes) - sizes


def runs(starts: Indices, sizes: Indices) -> Indices:
    """The indices start, start + 1, ... of each run, end to end."""
    return np.repeat(starts - run_starts(sizes), sizes) + np.arange(sizes.sum())


@dataclass(frozen=True, eq=False)
class Design:
    """Indices count from 0. Scores are sorted by pair, and pairs by item."""

    candidates: list[str]
    raters: list[str]
    items: list[tuple[str, str]]
    scales: list[Marks]
    item_scale: Indices
    pair_item: Indices
    pair_rater: Indices
    pair: Indices
    candidate: Indices
    category: Indices

    @classmethod
    def of(cls, ratings: Ratings) -> "Design":
        scores = ratings.item_scores.sort_values([*ITEM, "rater", "candidate"], ignore_index=True)
        candidate, candidates = pd.factorize(scores["candidate"], sort=True)
        rater, raters = pd.factorize(scores["rater"], sort=True)
        item, pair = (np.asarray(scores.groupby(keys).ngroup(), np.intp) for keys in (ITEM, [*ITEM, "rater"]))
        items, first_of_pair = scores.drop_duplicates(ITEM), np.unique(pair, return_index=True)[1]

        station_scales = _scales(scores)
        scales = sorted(set(station_scales.values()))
        item_scale = np.array(
            [scales.index(station_scales[key]) for key in zip(items["station"], items["max"], strict=True)]
        )
        category = np.empty(len(scores), dtype=np.intp)
        for scale, marks in enumerate(scales):
            on_scale = item_scale[item] == scale
            category[on_scale] = np.searchsorted(marks, scores["score"][on_scale])
        return cls(
            candidates=list(candidates),
            raters=list(raters),
            items=list(zip(items["station"], items["item"], strict=True)),
            scales=scales,
            item_scale=item_scale,
            pair_item=item[first_of_pair],
            pair_rater=rater[first_of_pair],
            pair=pair,
            candidate=candidate,
            category=category,
        )

    def digest(self) -> str:
        """The same for the same ratings, however their files were laid out."""
        digest = hashlib.sha256(repr((self.candidates, self.raters, self.items, self.scales)).encode())
        for indices in (self.item_scale, self.pair_item, self.pair_rater, self.pair, self.candidate, self.category):
            digest.update(indices.astype("<i8").tobytes())
        return digest.hexdigest()

    @cached_property
    def pair_scores(self) -> Indices:
        return np.bincount(self.pair)

    def marks(self, pair: int) -> Floats:
        return np.array(self.scales[self.item_scale[self.pair_item[pair]]])

    @cached_property
    def given(self) -> Floats:
        """The mark of each score."""
        return np.concatenate([self.marks(pair)[self.category[run]] for pair, run in enumerate(self.pair_score_slices)])

    @cached_property
    def pair_maxima(self) -> Floats:
        return np.array([marks[-1] for marks in self.scales])[self.item_scale[self.pair_item]]

    @cached_property
    def pair_counts(self) -> Floats:
        """Pairs by categories: how often each was given."""
        counts = np.zeros((len(self.pair_item), self.scale_steps.max() + 1))
        np.add.at(counts, (self.pair, self.category), 1)
        return counts

    @cached_property
    def _uses(self) -> tuple[Indices, Indices]:
        pairs = np.column_stack([self.pair_rater, self.item_scale[self.pair_item]])
        return np.unique(pairs, axis=0, return_inverse=True)

    @property
    def uses(self) -> Indices:
        """A rater has steps for each scale that they use: one row of (rater, scale) for each such use."""
        return self._uses[0]

    @property
    def pair_use(self) -> Indices:
        return self._uses[1]

    @cached_property
    def scale_steps(self) -> Indices:
        return np.array([len(marks) - 1 for marks in self.scales])

    @cached_property
    def item_steps(self) -> Indices:
        return self.scale_steps[self.item_scale]

    @cached_property
    def use_steps(self) -> Indices:
        return self.scale_steps[self.uses[:, 1]]

    @cached_property
    def _groups(self) -> tuple[Indices, Indices]:
        return components(self.pair_rater[self.pair], self.candidate)

    @property
    def rater_group(self) -> Indices:
        """Groups are those of `linking`."""
        return self._groups[0]

    @property
    def pair_group(self) -> Indices:
        return self.rater_group[self.pair_rater]

    @property
    def candidate_group(self) -> Indices:
        return self._groups[1]

    @cached_property
    def item_step_slices(self) -> list[slice]:
        return _slices(self.item_steps)

    @cached_property
    def use_step_slices(self) -> list[slice]:
        return _slices(self.use_steps)

    @cached_property
    def pair_score_slices(self) -> list[slice]:
        return _slices(self.pair_scores)


def _slices(sizes: Indices) -> list[slice]:
    return [slice(start, start + size) for start, size in zip(run_starts(sizes), sizes, strict=True)]
