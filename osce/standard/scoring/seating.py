"""Who was due at which stations, and which variant of each they took."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from osce.exam.blueprint import Blueprint
from osce.exam.grouping import Floats, Indices, Truths, averaging
from osce.exam.ratings import Ratings
from osce.exam.tables import categorical

_SITTING = ["site", "day", "session"]


@dataclass(frozen=True)
class Seating:
    """Matrices are candidates by stations. A `label` is a variant, or a station that has no variants."""

    blueprint: Blueprint
    candidates: list[str]
    stations: list[str]
    labels: list[str]
    station_of: Indices
    """For each label, its place among the stations."""
    taken: Indices
    """The label that each took or, if they missed the station, were most likely due to take."""
    on_form: Truths
    """Whether the station is on the candidate's form, in either stage."""
    second: Truths
    """For each station, whether it is in the second stage."""

    @classmethod
    def of(cls, ratings: Ratings, before_changes: pd.DataFrame) -> "Seating":
        """`before_changes` is the context as it was read, which still knows the variant of a dropped rating."""
        blueprint, labels, candidates = ratings.blueprint, ratings.stations, ratings.candidates
        stations = pd.Index(dict.fromkeys(map(blueprint.station_of, labels)).keys())
        station_of = stations.get_indexer(pd.Index(map(blueprint.station_of, labels)))
        taken = np.broadcast_to(np.unique(station_of, return_index=True)[1], (len(candidates), len(stations)))
        if len(labels) > len(stations):
            taken = _variants_taken(ratings, before_changes[~before_changes["linking_only"]], station_of)
        on_form = _forms(blueprint, pd.Index(candidates), stations, before_changes["candidate"])
        second = stations.isin(blueprint.second_stage)
        return cls(
            blueprint,
            candidates,
            list(stations),
            labels,
            station_of,
            taken,
            on_form,
            second,
        )

    @property
    def lengths(self) -> Indices:
        """For each candidate, the number of stations on their form, or in its first stage."""
        return np.asarray((self.on_form & ~self.second).sum(axis=1))

    @property
    def first_labels(self) -> list[str]:
        return list(compress(self.labels, ~self.second[self.station_of]))

    def cells(self, table: pd.DataFrame) -> tuple[Indices, Indices]:
        """The row and column of each of the table's ratings. Either is -1 if it is not in the exam."""
        label = places(table["station"], self.labels)
        return places(table["candidate"], self.candidates), np.where(label < 0, -1, self.station_of[label])

    def means(self, table: pd.DataFrame, values: Floats) -> Floats:
        """The mean of the values of each candidate's ratings at each station, or 0 if they have none."""
        mean = averaging(np.ravel_multi_index(self.cells(table), self.taken.shape), self.taken.size)
        return np.asarray(mean @ values).reshape(*self.taken.shape, *values.shape[1:])

    def marked_in(self, table: pd.DataFrame) -> Truths:
        """Where the table has a rating."""
        found, (row, column) = np.zeros(self.taken.shape, dtype=bool), self.cells(table)
        here = (row >= 0) & (column >= 0)
        found[row[here], column[here]] = True
        return found


def places(column: pd.Series, among: list[str]) -> Indices:
    """Where each name of a categorical is in the list, or -1."""
    names, place = categorical(column), {name: n for n, name in enumerate(among)}
    return np.array([place.get(name, -1) for name in names.categories.tolist()], dtype=np.intp).take(names.codes)


def _forms(blueprint: Blueprint, candidates: pd.Index, stations: pd.Index, came: pd.Series) -> Truths:
    """Whoever never came is put on the commonest form, since nobody was due at every day's stations."""
    on_form, commonest = np.ones((len(candidates), len(stations)), dtype=bool), None
    for form in sorted(blueprint.forms, key=lambda form: len(form.candidates)):
        on_form[candidates.isin(form.candidates)] = commonest = stations.isin([*form.stations, *blueprint.second_stage])
    if commonest is not None:
        listed = [name for form in blueprint.forms for name in form.candidates]
        on_form[~candidates.isin([*listed, *came.unique()])] = commonest
    return on_form


def _variants_taken(ratings: Ratings, context: pd.DataFrame, station_of: Indices) -> Indices:
    """Whoever missed a station was due to take the variant of those who were most like them in time and place."""
    row, label = places(context["candidate"], ratings.candidates), places(context["station"], ratings.stations)
    here = (row >= 0) & (label >= 0)
    known = np.full((len(ratings.candidates), station_of.max() + 1), -1)
    known[row[here], station_of[label[here]]] = label[here]
    sitting = np.full((len(known), len(facets := context.columns.intersection(_SITTING))), -1)
    for n, facet in enumerate(facets):
        sitting[row[here], n] = context[facet].cat.codes.to_numpy()[here]
    signs, taken = np.hstack([sitting, known[:, np.bincount(station_of) > 1]]), known.copy()
    for station in range(known.shape[1]):
        own, takers = np.flatnonzero(station_of == station), np.flatnonzero(known[:, station] >= 0)
        taken[known[:, station] < 0, station] = own[0]
        for j in np.flatnonzero(known[:, station] < 0) if len(own) > 1 and len(takers) else ():
            likeness = ((signs[takers] == signs[j]) & (signs[j] >= 0)).sum(axis=1)
            taken[j, station] = np.bincount(known[takers[likeness == likeness.max()], station]).argmax()
    return taken
