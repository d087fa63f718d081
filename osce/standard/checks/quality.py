"""The measures of quality in AMEE Guide 49 (Pell et al. 2010), and each item's facility and discrimination."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from osce.exam.facets import levels_of
from osce.exam.grouping import Floats, means_of
from osce.exam.ratings import ITEM, RATING, Ratings
from osce.exam.tables import Groups
from osce.findings import about_stations
from osce.findings.finding import Finding
from osce.results.standard import ItemQuality, Quality, Quartiles, StationQuality
from osce.standard.cuts.reliability import by_form, cronbach_alpha, generalisability
from osce.standard.scoring.scores import Scores

_FEWEST_IN_A_CIRCUIT = 8
_FEWEST_FOR_ALPHA = 30
_FEWEST_FOR_QUARTILES = 10


def quality(ratings: Ratings, scores: Scores, cuts: Floats) -> Quality:
    """Where some variant has no cut, variants are levelled by their means."""
    seating, by_label, first = scores.seating, scores.ratings.dropna(subset="percent"), scores.first_stage
    by_label = by_label.assign(circuit=levels_of(by_label, "circuit"))
    if np.isnan(cuts).any():
        cuts = by_label.groupby("station", observed=False)["percent"].mean().to_numpy()
    stations = [
        StationQuality(
            station=str(label),
            quartiles=_quartiles(scores.at(n)),
            alpha_without=None if seating.second[s] else cronbach_alpha(*scores.parts(cuts, without=s)),
            **_circuits(rows),
        )
        for n, (s, (label, rows)) in enumerate(
            zip(seating.station_of, by_label.groupby("station", observed=False), strict=True)
        )
    ]
    # The study compares stations too, so each gets its variants' mean cut back.
    levelled = scores.above(cuts) + means_of(np.nan_to_num(cuts), seating.station_of)
    forms = by_form(levelled, first.due, scores.has_all(cuts))
    return Quality(
        quartiles=_quartiles(first.exam[~first.zeroed.any(axis=1)]),
        alpha=cronbach_alpha(*scores.parts(cuts)),
        stations=stations,
        items=_items(ratings),
        generalisability=generalisability(max(forms, key=len, default=scores.marked[:0])),
    )


def _quartiles(scores: Floats) -> Quartiles:
    scores = scores[~np.isnan(scores)]
    return tuple(np.percentile(scores, [25, 50, 75]).tolist()) if len(scores) >= _FEWEST_FOR_QUARTILES else None


def _circuits(rows: pd.DataFrame) -> dict[str, Any]:
    """One-way analysis of variance. Where the files give no circuits, a station's raters are its circuits."""
    column = "circuit" if rows["circuit"].notna().any() else "rater"
    circuit, circuits = pd.factorize(rows[column])
    percents, circuit = rows["percent"].to_numpy()[circuit >= 0], circuit[circuit >= 0]
    if len(circuits) < 2 or len(circuits) == len(percents) or (total := percents.var()) < 1e-12:
        return {"circuits": len(circuits), "between_circuits": None}
    means = pd.Series(percents).groupby(circuit).mean().to_numpy()
    return {"circuits": len(circuits), "between_circuits": means[circuit].var() / total}


def _items(ratings: Ratings) -> list[ItemQuality]:
    """The rest of the station is a share of the marks available, so that a blank elsewhere is not a zero."""
    rows = ratings.scores[ratings.scores["item"] != ""]
    if rows.empty:
        return []
    rating, item = Groups(rows, RATING), Groups(rows, ITEM)
    rest, out_of = (rating.of(name, "sum")[rating.of_row] - rows[name].to_numpy() for name in ("score", "max"))
    y = rest / np.where(out_of > 1e-9, out_of, np.nan)
    x = np.where(np.isnan(y), np.nan, rows["score"])
    terms = {"facility": rows["score"] / rows["max"], "x": x, "y": y, "xx": x * x, "yy": y * y, "xy": x * y}
    mean = {name: item.of(term, "mean") for name, term in terms.items()}
    spread = (mean["xx"] - mean["x"] ** 2) * (mean["yy"] - mean["y"] ** 2)
    correlation = (mean["xy"] - mean["x"] * mean["y"]) / np.sqrt(np.where(spread > 1e-12, spread, np.nan))
    return [
        ItemQuality(station=station, item=item, scores=n, facility=facility, item_rest=None if np.isnan(r) else r)
        for (station, item), n, facility, r in zip(item.names(), item.sizes, mean["facility"], correlation, strict=True)
    ]


def quality_findings(found: Quality, scores: Scores) -> Iterator[Finding]:
    for s, station in enumerate(found.stations):
        marked, between = scores.at(s), station.between_circuits or 0
        if between > about_stations.CIRCUITS_CONCERN and len(marked) >= _FEWEST_IN_A_CIRCUIT * station.circuits:
            yield about_stations.station_circuits_differ(station.station, between, marked.std())
        if (
            found.alpha is None
            or station.alpha_without is None
            or scores.first_stage.is_complete.sum() < _FEWEST_FOR_ALPHA
        ):
            continue
        if station.alpha_without - found.alpha >= about_stations.NOTABLE_ALPHA_GAIN:
            yield about_stations.station_lowers_alpha(station.station, found.alpha, station.alpha_without)
