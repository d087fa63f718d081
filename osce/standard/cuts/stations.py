"""Each station's cut, from its regression or from the board, and how exact their weighted mean is."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from osce.exam.blueprint import Blueprint
from osce.exam.choices.changes import BorrowCuts, SetCut, ShareCut
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Floats
from osce.exam.ratings import Ratings
from osce.results.standard import Point, Regression
from osce.standard.cuts.regression import Z_95, jackknife_variance, least_squares, polynomial_r2
from osce.standard.cuts.second_stage import selection_effect
from osce.standard.rule.rounding import reaches_cut
from osce.standard.scoring.scores import Scores

FEWEST_FOR_A_VARIANT = 10
_FREEDOM_OF_A_LOAN = 5
"""A borrowed error does not say how many raters it rests on. This is for the six of one usual sitting."""
_NO_ERROR = {"se": None, "se_with_raters": None}


def station_cuts(scores: Scores, ratings: Ratings, settings: Settings) -> list[Regression]:
    """One for each label."""
    borderline, blueprint = ratings.scale.borderline if ratings.scale else 0, ratings.blueprint
    points = scores.ratings.dropna(subset=["percent", "grade"]).groupby("station", observed=False)
    stations = _without_small_variants([_regress(str(label), rows, borderline, blueprint) for label, rows in points])
    stations = _updated(stations, _given(settings, blueprint, scores.seating.labels))
    stations = _updated(stations, _corrected_for_recall(stations, scores, borderline))
    stations = _updated(stations, _shared(stations, settings, blueprint))
    if signed := settings.kept_standard:
        stations = _updated(stations, {label: {"cut": cut} for label, cut in signed.cuts.items()})
    return [
        station.model_copy(update={"failures": _failures(scores.at(n), station.cut, settings), "weight": size})
        for n, (station, size) in enumerate(zip(stations, scores.sizes.tolist(), strict=True))
    ]


def cuts_of(stations: list[Regression]) -> Floats:
    return np.array([station.cut for station in stations], dtype=float)


def _updated(stations: list[Regression], updates: dict[str, dict[str, Any]]) -> list[Regression]:
    return [s.model_copy(update=updates[s.label]) if s.label in updates else s for s in stations]


def _failures(taken: Floats, cut: float | None, settings: Settings) -> int | None:
    return None if cut is None else int((~reaches_cut(taken, cut, settings.rule)).sum())


def _without_small_variants(stations: list[Regression]) -> list[Regression]:
    """A handful on a spare variant get no line of their own. Where every variant is small, so is the exam."""
    well_taken = {station.station for station in stations if station.n >= FEWEST_FOR_A_VARIANT}
    small = [s.label for s in stations if s.n < FEWEST_FOR_A_VARIANT and s.station in well_taken]
    return _updated(stations, dict.fromkeys(small, {"cut": None} | _NO_ERROR))


def _given(settings: Settings, blueprint: Blueprint, labels: list[str]) -> dict[str, dict[str, Any]]:
    """The board outranks a panel, and a later change an earlier."""

    def given(source: str, cuts: dict[str, float], errors: dict[str, float]) -> dict[str, dict[str, Any]]:
        return {s: {"cut": cut, "source": source} | dict.fromkeys(_NO_ERROR, errors.get(s)) for s, cut in cuts.items()}

    found = given("angoff", blueprint.by_label(settings.standard.angoff_cuts, labels), {})
    for change in settings.changes:
        if isinstance(change, SetCut):
            found |= given("hand", blueprint.by_label({change.label: change.cut}, labels), {})
        elif isinstance(change, BorrowCuts):
            found |= given(
                "earlier_exam", *(blueprint.same_variants(each, labels) for each in (change.cuts, change.errors))
            )
    return found


def _shared(stations: list[Regression], settings: Settings, blueprint: Blueprint) -> dict[str, dict[str, Any]]:
    cuts, shared = {station.label: station.cut for station in stations}, dict[str, dict[str, Any]]()
    for change in settings.changes:
        if isinstance(change, ShareCut):
            for source in blueprint.by_label({change.source: None}, list(cuts)):
                cuts |= (taking := blueprint.by_label({change.station: cuts[source]}, list(cuts)))
                shared |= {label: {"cut": cut, "source": "other_variant"} | _NO_ERROR for label, cut in taking.items()}
        elif isinstance(change, SetCut):
            shared = {
                label: each for label, each in shared.items() if not blueprint.are_called([label], change.label)[0]
            }
    return shared


def _corrected_for_recall(stations: list[Regression], scores: Scores, borderline: float) -> dict[str, dict[str, Any]]:
    """A line through the recalled alone lies too low. If it is not known by how much, it gives no cut."""
    second = scores.seating.second[scores.seating.station_of]
    own = [
        s for s, later in zip(stations, second, strict=True) if later and s.source == "regression" and s.cut is not None
    ]
    if not own:
        return {}
    if (effect := selection_effect(scores, cuts_of(stations), borderline)) is None:
        return {s.label: {"cut": None} | _NO_ERROR for s in own}
    return {
        s.label: {"cut": (s.cut or 0) + effect.points, "raised_by": effect.points, "raised_by_se": effect.se}
        for s in own
    }


def _regress(label: str, points: pd.DataFrame, borderline: float, blueprint: Blueprint) -> Regression:
    grades, percents, raters = points["grade"].to_numpy(), points["percent"].to_numpy(), points["rater"].cat.codes
    line = least_squares(grades, percents)
    error = line.standard_error(borderline) if line and line.rises else None
    jackknife = None if error is None else jackknife_variance(grades, percents, raters.to_numpy(), borderline)
    return Regression(
        label=label,
        station=blueprint.station_of(label),
        variant=blueprint.variant_of(label),
        n=len(points),
        raters=raters.nunique(),
        intercept=line.intercept if line else None,
        slope=line.slope if line else None,
        mean=percents.mean() if len(points) else None,
        sd=percents.std(ddof=1) if len(points) > 1 else None,
        r2=line.r2 if line else None,
        r2_adjusted=line.r2_adjusted if line else None,
        r2_quadratic=polynomial_r2(grades, percents, 2),
        r2_cubic=polynomial_r2(grades, percents, 3),
        cut=line.at(borderline) if line and line.rises else None,
        se=error,
        # A few raters can agree by chance, but allowing for them cannot make a cut surer than its ratings do.
        se_with_raters=None if jackknife is None or error is None else max(math.sqrt(jackknife), error),
        failures=None,
        points=coinciding(points),
    )


def coinciding(points: pd.DataFrame) -> list[Point]:
    distinct, counts = np.unique(points[["grade", "percent"]].to_numpy().round(9), axis=0, return_counts=True)
    rows = zip(distinct.tolist(), counts.tolist(), strict=True)
    return [Point(grade=grade, score=score, count=n) for (grade, score), n in rows]


@dataclass(frozen=True)
class Errors:
    """Of the standard. A cut that the board gave adds none, unless it was borrowed with one."""

    rmse: float | None = None
    with_raters: float | None = None
    reach: float | None = None
    """Half the 95% interval: from the error with raters, or failing that from the RMSE."""

    @classmethod
    def of(cls, stations: list[Regression], weights: Floats, of_allowances: float = 0) -> "Errors":
        own = [(w, s) for w, s in zip(weights, stations, strict=True) if s.cut is not None]
        own = [(w, s) for w, s in own if s.source == "regression" or s.se is not None]
        if not own or any(station.se is None for _, station in own):
            return cls()
        # One correction is added to every cut of a second stage, so its error does not average out.
        shared = math.hypot(sum(w * (station.raised_by_se or 0) for w, station in own), of_allowances)
        rmse = math.hypot(shared, *(w * station.se for w, station in own))
        errors = cls(rmse, None, Z_95 * rmse)
        if any(station.se_with_raters is None for _, station in own):
            return errors
        variances = np.array([(w * station.se_with_raters) ** 2 for w, station in own])
        # Satterthwaite's degrees of freedom: each variance comes from only a few raters.
        freedom = [s.raters - 1 if s.source == "regression" else _FREEDOM_OF_A_LOAN for _, s in own]
        doubt = (variances**2 / np.array(freedom)).sum()
        t, error = (
            stdtrit(variances.sum() ** 2 / doubt, 0.975) if doubt > 0 else 0,
            math.sqrt(variances.sum() + shared**2),
        )
        return replace(errors, with_raters=error, reach=float(t) * error)
