"""The percentage of each domain's marks that a candidate gained at each station."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from osce.exam.choices.regulations import BlankItems
from osce.exam.grouping import Floats, Indices, Sparse, times
from osce.exam.names import name_key
from osce.exam.ratings import ITEM, PERFORMANCE, RATING, Ratings
from osce.standard.scoring.allowances import gain
from osce.standard.scoring.seating import Seating


@dataclass(frozen=True)
class DomainMarks:
    """The last axis of each array is the domains."""

    names: list[str]
    shares: Floats
    """For each label, the share of its marks that are the domain's."""
    percents: Floats
    """For each rating. NaN where it has no marks for the domain."""
    marked: Floats
    """For each candidate at each station, the mean over raters."""
    own_shares: Floats
    """For each rating, the share of the domain's marks that are the rater's own to give."""

    @classmethod
    def of(cls, ratings: Ratings, rated: pd.DataFrame, seating: Seating, blank_items: BlankItems) -> "DomainMarks":
        if not (names := ratings.blueprint.domain_names):
            none = np.empty((len(rated), 0))
            return cls([], np.empty((len(seating.labels), 0)), none, np.empty((*seating.taken.shape, 0)), none)
        scores, (item, maxima, tests) = ratings.scores, _items(ratings)
        label = maxima.index.codes[0]  # type: ignore[attr-defined]
        out_of = times(_summed(label, np.arange(len(maxima)), maxima.to_numpy(), len(seating.labels)), tests)
        by_rating = scores.groupby(RATING)
        joined, rating = (
            _with_other_parts(by_rating.size().index, rated, ratings),
            by_rating.ngroup().to_numpy().astype(np.intp),
        )
        marks, most = (
            times(_summed(rating, item, scores[name].to_numpy(), by_rating.ngroups), tests) for name in ("score", "max")
        )
        given, available = times(joined, marks), times(joined, most)
        own = most[by_rating.size().index.get_indexer(pd.MultiIndex.from_frame(rated[RATING]))]
        own_shares = own / np.where(available > 0, available, 1)
        if blank_items == "zero":
            available = out_of[rated["station"].cat.codes.to_numpy()]
        percents = 100 * given / np.where((available > 0) & rated[["percent"]].notna().to_numpy(), available, np.nan)
        whole = ratings.station_maxima().to_numpy()[:, None]
        shares = out_of / np.where(whole > 0, whole, 1)
        return cls(names, shares, percents, _over_raters(percents, rated, seating), own_shares)

    def allowing_for(self, marks: Floats, rated: pd.DataFrame, seating: Seating) -> "DomainMarks":
        """With each rating's allowance for its rater's severity, in points of the rater's own items."""
        percents = self.percents + gain(self.percents, marks[:, None] * self.own_shares)
        return replace(self, percents=percents, marked=_over_raters(percents, rated, seating)) if self.names else self


def with_domain_weights(ratings: Ratings, weights: Mapping[str, float]) -> Ratings:
    """An item in several weighted domains is multiplied by each of their weights."""
    if not weights:
        return ratings
    factors, scores = item_weights(ratings, weights), ratings.scores
    return replace(ratings, scores=scores.assign(score=scores["score"] * factors, max=scores["max"] * factors))


def item_weights(ratings: Ratings, weights: Mapping[str, float]) -> Floats:
    """For each row of the scores, what its domains multiply it by."""
    (item, _, tests), by_key = _items(ratings), {name_key(domain): weight for domain, weight in weights.items()}
    factors = np.array([by_key.get(name_key(domain), 1) for domain in ratings.blueprint.domain_names])
    return np.asarray((factors**tests).prod(axis=1)[item])


def _items(ratings: Ratings) -> tuple[Indices, pd.Series, Floats]:
    """The item of each score, each item's maximum, and a 1 for each of its domains."""
    groups, names = ratings.scores.groupby(ITEM), ratings.blueprint.domain_names
    maxima = groups["max"].first()
    rows, tests = {key: n for n, key in enumerate(maxima.index)}, np.zeros((len(maxima), len(names)))
    for each in ratings.blueprint.domains:
        if (row := rows.get((each.station, each.item))) is not None:
            tests[row, names.index(each.domain)] = 1
    return groups.ngroup().to_numpy().astype(np.intp), maxima, tests


def _summed(rows: Indices, columns: Indices, values: Floats, height: int, width: int | None = None) -> Sparse:
    return csr_array((values, (rows, columns)), shape=(height, width or int(columns.max()) + 1))


def _with_other_parts(every: pd.Index, rated: pd.DataFrame, ratings: Ratings) -> Sparse:
    """Takes `every` rating's marks to those of the `rated`, adding the mean of each other part, as a station does."""
    own = every.get_indexer(pd.MultiIndex.from_frame(rated[RATING]))
    joined = _summed(np.arange(len(own)), own, np.ones(len(own)), len(own), len(every))
    if len(own) == len(every):
        return joined
    others = (
        every.to_frame(index=False)
        .reset_index(names="column")
        .drop(index=own.tolist())
        .merge(ratings.context, on=RATING)
    )
    others["weight"] = 1 / others.groupby([*PERFORMANCE, "part"])["part"].transform("size")
    pairs = rated[PERFORMANCE].reset_index(names="row").merge(others, on=PERFORMANCE)
    row, column, weight = (pairs[name].to_numpy() for name in ("row", "column", "weight"))
    return csr_array(joined + _summed(row, column, weight, len(own), len(every)))


def _over_raters(percents: Floats, rated: pd.DataFrame, seating: Seating) -> Floats:
    known = seating.means(rated, 1.0 * ~np.isnan(percents))
    return seating.means(rated, np.nan_to_num(percents)) / np.where(known > 0, known, np.nan)
