"""An exam's marks, checked and in one shape, whatever the files looked like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from osce.exam.blueprint import Blueprint
from osce.exam.choices.regulations import BlankItems
from osce.exam.choices.settings import ColumnRole
from osce.exam.facets import facets_in
from osce.exam.names import in_natural_order
from osce.exam.privacy.mentions import PlaceName
from osce.exam.problems import Place
from osce.exam.tables import Groups, categorical, joined, met
from osce.findings.finding import Finding

# With pyarrow installed, pandas would keep text as UTF-8, which cannot hold every file's name or cell.
pd.set_option("mode.string_storage", "python")

IDENTIFIERS: tuple[ColumnRole, ...] = ("candidate", "station", "rater", "item")
MARK: list[str] = [*IDENTIFIERS]
RATING, PERFORMANCE = MARK[:3], MARK[:2]
ITEM = ["station", "item"]


def only_for_linking(context: pd.DataFrame, column: str) -> list[str]:
    """The candidates or stations that have ratings, and none that counts."""
    names, linking = categorical(context[column]), context["linking_only"].to_numpy(bool)
    return list(names.categories[np.setdiff1d(names.codes[linking], names.codes[~linking])])


class Grade(BaseModel, frozen=True):
    label: str
    value: float = Field(description="Its place on the regression's axis; higher is better.")


class GradeScale(BaseModel, frozen=True):
    grades: list[Grade] = Field(description="Worst to best.")
    borderline: float = Field(description="The value at which each cut is read off.")
    borderline_label: str


class ItemLabel(BaseModel, frozen=True):
    station: PlaceName
    item: PlaceName
    label: str


class TracedScore(BaseModel, frozen=True):
    station: str
    rater: str
    item: str = Field(description="Empty for a station total.")
    score: float
    max: float
    weight: float = Field(default=1, description="What the cell's mark and its maximum were multiplied by.")
    cell: Place | None = Field(description="Null under pseudonyms.")
    counted: bool = Field(description="False if the board dropped it, or it is only for linking.")


@dataclass(frozen=True)
class Ratings:
    """A rating is one rater's marks and global grade for one candidate at one station.

    Identifier columns are categoricals in natural order, and rows are sorted by them, so nothing
    depends on the order of the files. The categories include whoever was listed but never marked.
    """

    scores: pd.DataFrame
    """candidate, station, rater, item, score, max. An empty item is a station total, an empty rater unknown."""
    cells: pd.DataFrame
    """file, sheet, row, column: where each score was read, row for row. A text file's sheet is empty.

    If any item is weighted there is a `weight` too, by which `scores` has already been multiplied.
    """
    grades: pd.DataFrame
    """candidate, station, rater, grade: the value of each global grade given."""
    context: pd.DataFrame
    """candidate, station, rater, part, linking_only, and the facets that the files have: one row for each rating.

    A facet is a categorical of text, and is missing where a rating's level is not known.
    The part is 0, except for someone such as a simulated patient, who marks other items than the rater does.
    """
    scale: GradeScale | None
    labels: list[ItemLabel]
    findings: list[Finding]
    blueprint: Blueprint = Blueprint()  # noqa: RUF009
    notes: pd.DataFrame | None = None
    """candidate, station, rater, kind, text, file, sheet, row, column: each `comment` and `flag`, with its cell."""
    class_list: pd.DataFrame | None = None
    """candidate, name, email, attempt, and the columns that the settings ask for, under their own headings.

    Everyone on it is among the `candidates`, marked or not. What is not known is missing.
    """
    videos: Sequence[str] = ()
    """Those who are listed as candidates only for linking. `selection` says which."""
    grade_cells: pd.DataFrame | None = None
    """candidate, station, rater, file, sheet, row, column: where each global grade was read, if that is known."""

    @property
    def candidates(self) -> list[str]:
        return list(self.scores["candidate"].cat.categories)

    @property
    def stations(self) -> list[str]:
        return list(self.scores["station"].cat.categories)

    @property
    def items(self) -> set[tuple[str, str]]:
        """Each with its station."""
        return set(self.scores.groupby(ITEM).size().index)

    @property
    def rated_scores(self) -> pd.DataFrame:
        """The scores whose rater is known."""
        return self.scores[self.scores["rater"] != ""]

    @property
    def item_scores(self) -> pd.DataFrame:
        """The scores that say something about both a rater and an item."""
        rated = self.rated_scores
        return rated[rated["item"] != ""]

    def keeping(self, keep: pd.Series) -> "Ratings":
        """The ratings for which `keep`, which has a value for each row of `context`, is true."""
        if keep.all():
            return self
        wanted = pd.MultiIndex.from_frame(self.context.loc[keep, RATING])
        scores, grades = (pd.MultiIndex.from_frame(table[RATING]).isin(wanted) for table in (self.scores, self.grades))
        tables = {"scores": self.scores[scores], "cells": self.cells[scores], "grades": self.grades[grades]}
        return replace(self, **tables, context=self.context[keep])  # type: ignore[arg-type]

    def unlisting(self, column: str, names: list[str]) -> "Ratings":
        """Without these candidates or stations, not even as absentees."""
        if not names:
            return self
        kept = self.keeping(~self.context[column].isin(names))
        tables = {name: getattr(kept, name) for name in ("scores", "grades", "context")}
        return replace(
            kept, **{n: t.assign(**{column: t[column].cat.remove_categories(names)}) for n, t in tables.items()}
        )

    def listing_raters(self, names: list[str]) -> "Ratings":
        """With these among the raters' categories, whether or not they have marks."""
        known = self.scores["rater"].cat.categories
        if set(names) <= set(known):
            return self
        raters = in_natural_order({*known, *names})
        tables = {name: getattr(self, name) for name in ("scores", "grades", "context", "notes")}
        listing = {n: t.assign(rater=t["rater"].cat.set_categories(raters)) for n, t in tables.items() if t is not None}
        return replace(self, **listing)

    def counted(self) -> "Ratings":
        """Those that count towards a score and a cut."""
        kept = self.keeping(~self.context["linking_only"]).unlisting("candidate", list(self.videos))
        return kept.unlisting("station", only_for_linking(self.context, "station"))

    def traced(self, candidate: str, counted: "Ratings") -> list[TracedScore]:
        own = self.scores["candidate"] == candidate
        scores = self.scores[own].assign(counted=self.scores.index[own].isin(counted.scores.index))
        cells = [cell | {"sheet": cell["sheet"] or None} for cell in self.cells[own].to_dict("records") if cell]
        rows = zip_longest(scores.to_dict("records"), cells)
        return [
            TracedScore.model_validate(score | {"cell": cell, "weight": (cell or {}).get("weight", 1)})
            for score, cell in rows
        ]

    def station_maxima(self) -> pd.Series:
        return self.scores.groupby(ITEM)["max"].first().groupby("station", observed=False).sum()

    def percentages(self, blank_items: BlankItems) -> pd.DataFrame:
        """One row a rating, with its `percent`, `grade` and facets. By default a blank item leaves no percent.

        A simulated patient's marks are added to the rater's. The rater's `own_percent` is of their own items,
        which make up their `share` of the station.
        """
        rating = Groups(self.scores, RATING)
        totals = rating.table(score=rating.of("score", "sum"), max=rating.of("max", "sum"), items=rating.sizes)
        facets = [facet.name for facet in facets_in(self.context)]
        totals = joined(totals, self.context, RATING, ["part", *facets])
        totals = _with_other_parts(totals.assign(own_score=totals["score"], own_max=totals["max"]))
        items_at_station = met(self.scores, "station", "item").to_numpy().sum(axis=1)
        complete = totals["items"].to_numpy() == items_at_station[categorical(totals["station"]).codes]
        is_whole, marked_max = totals["own_max"] == totals["max"], totals["max"]
        if blank_items == "zero":
            totals["max"] = self.station_maxima().reindex(totals["station"]).to_numpy()
        percent = (100 * totals["score"] / totals["max"]).where(complete | (blank_items != "no_decision"))
        own = percent.where(is_whole | percent.isna(), 100 * totals["own_score"] / totals["own_max"])
        rated = totals[[*RATING, *facets]].assign(
            percent=percent, own_percent=own, share=totals["own_max"] / marked_max, complete=complete
        )
        return joined(rated, self.grades, RATING, ["grade"])


def _with_other_parts(totals: pd.DataFrame) -> pd.DataFrame:
    """The ratings of each performance's first part, with the mean marks of its other parts added."""
    if not totals["part"].any():
        return totals
    is_first = totals["part"] == totals.groupby(PERFORMANCE)["part"].transform("min")
    parts = totals[~is_first].groupby([*PERFORMANCE, "part"]).agg({"score": "mean", "max": "mean", "items": "min"})
    first = totals[is_first].reset_index(drop=True)
    others = parts.groupby(PERFORMANCE).sum().reindex(pd.MultiIndex.from_frame(first[PERFORMANCE]), fill_value=0)
    return first.assign(**{name: first[name] + others[name].to_numpy() for name in others.columns})
