"""The measures of quality in AMEE Guide 49 (Pell et al. 2010), and each item's facility and discrimination."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from osce.exam.grouping import Floats
from osce.exam.ratings import ITEM, RATING, Ratings
from osce.findings import about_stations
from osce.findings.finding import Finding
from osce.results.standard import ItemQuality, Quality, Quartiles, StationQuality
from osce.standard.reliability import cronbach_alpha, generalisability
from osce.standard.scores import Scores

_FEWEST_IN_A_CIRCUIT = 8
_FEWEST_FOR_ALPHA = 30
_FEWEST_FOR_QUARTILES = 10


def quality(ratings: Ratings, scores: Scores) -> Quality:
    parts, by_station = scores.complete * scores.weights, scores.ratings.dropna(subset="percent")
    stations = [
        StationQuality(
            station=str(name),
            quartiles=_quartiles(scores.marked[:, s]),
            alpha_without=cronbach_alpha(np.delete(parts, s, axis=1)),
            **_circuits(rows),
        )
        for s, (name, rows) in enumerate(by_station.groupby("station", observed=False))
    ]
    return Quality(
        quartiles=_quartiles(scores.exam[~scores.zeroed.any(axis=1)]),
        alpha=cronbach_alpha(parts),
        stations=stations,
        items=_items(ratings),
        generalisability=generalisability(scores.complete),
    )


def _quartiles(scores: Floats) -> Quartiles:
    scores = scores[~np.isnan(scores)]
    return tuple(np.percentile(scores, [25, 50, 75]).tolist()) if len(scores) >= _FEWEST_FOR_QUARTILES else None


def _circuits(rows: pd.DataFrame) -> dict[str, Any]:
    """One-way analysis of variance. Where the files give no circuits, a station's raters are its circuits."""
    column = "circuit" if rows["circuit"].notna().any() else "rater"
    groups = (rows := rows.dropna(subset=column)).groupby(column)["percent"]
    if groups.ngroups < 2 or groups.ngroups == len(rows) or (total := rows["percent"].var(ddof=0)) < 1e-12:
        return {"circuits": groups.ngroups, "between_circuits": None}
    return {"circuits": groups.ngroups, "between_circuits": groups.transform("mean").var(ddof=0) / total}


def _items(ratings: Ratings) -> list[ItemQuality]:
    """The rest of the station is a share of the marks available, so that a blank elsewhere is not a zero."""
    rows = ratings.scores[ratings.scores["item"] != ""]
    totals = rows.groupby(RATING)[["score", "max"]].transform("sum")
    rest = (totals["score"] - rows["score"]) / (totals["max"] - rows["max"]).where(lambda marks: marks > 1e-9)
    x, y = rows["score"].where(rest.notna()), rest
    terms = {"facility": rows["score"] / rows["max"], "x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y}
    groups = rows[ITEM].assign(**terms).groupby(ITEM)
    mean = groups.mean()
    spread = (mean["xx"] - mean["x"] ** 2) * (mean["yy"] - mean["y"] ** 2)
    correlation = (mean["xy"] - mean["x"] * mean["y"]) / spread.where(spread > 1e-12) ** 0.5
    return [
        ItemQuality(station=station, item=item, scores=n, facility=facility, item_rest=None if np.isnan(r) else r)
        for (station, item), n, facility, r in zip(
            mean.index, groups.size(), mean["facility"], correlation, strict=True
        )
    ]


def quality_findings(found: Quality, scores: Scores) -> Iterator[Finding]:
    for s, station in enumerate(found.stations):
        marked, between = scores.marked[:, s][~np.isnan(scores.marked[:, s])], station.between_circuits or 0
        if between > about_stations.CIRCUITS_CONCERN and len(marked) >= _FEWEST_IN_A_CIRCUIT * station.circuits:
            yield about_stations.station_circuits_differ(station.station, between, marked.std())
        if found.alpha is None or station.alpha_without is None or len(scores.complete) < _FEWEST_FOR_ALPHA:
            continue
        if station.alpha_without - found.alpha >= about_stations.NOTABLE_ALPHA_GAIN:
            yield about_stations.station_lowers_alpha(station.station, found.alpha, station.alpha_without)
