"""Each station's cut, from its regression or from the board, and how exact their weighted mean is."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from osce.exam.changes import BorrowCuts, SetCut
from osce.exam.grouping import Floats
from osce.exam.names import name_key
from osce.exam.ratings import GradeScale
from osce.exam.settings import Settings
from osce.results.standard import Point, Regression
from osce.standard.regression import jackknife_variance, least_squares, polynomial_r2
from osce.standard.rounding import reaches_cut
from osce.standard.scores import Scores

Z_95 = 1.96


def station_cuts(scores: Scores, scale: GradeScale | None, settings: Settings) -> list[Regression]:
    given = {}
    for change in settings.changes:
        if isinstance(change, SetCut):
            given[name_key(change.station)] = {"cut": change.cut, "source": "hand"}
        elif isinstance(change, BorrowCuts):
            given |= {name_key(name): {"cut": cut, "source": "earlier_exam"} for name, cut in change.cuts.items()}
    points, stations = scores.ratings.dropna(subset=["percent", "grade"]).groupby("station", observed=False), []
    for (name, rows), marked in zip(points, scores.marked.T, strict=True):
        station = _regress(str(name), rows, scale.borderline if scale else 0)
        if update := given.get(name_key(station.station)):
            station = station.model_copy(update=update | {"se": None, "se_with_raters": None})
        taken = marked[~np.isnan(marked)]
        failures = None if station.cut is None else int((~reaches_cut(taken, station.cut, settings.rule)).sum())
        stations.append(station.model_copy(update={"failures": failures}))
    return stations


def _regress(station: str, points: pd.DataFrame, borderline: float) -> Regression:
    grades, percents, raters = points["grade"].to_numpy(), points["percent"].to_numpy(), points["rater"].cat.codes
    line = least_squares(grades, percents)
    error = line.standard_error(borderline) if line and line.rises else None
    jackknife = None if error is None else jackknife_variance(grades, percents, raters.to_numpy(), borderline)
    return Regression(
        station=station,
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
    """Of the standard. A cut that the board gave has none of its own, and adds none."""

    rmse: float | None = None
    with_raters: float | None = None
    reach: float | None = None
    """Half the 95% interval: from the error with raters, or failing that from the RMSE."""

    @classmethod
    def of(cls, stations: list[Regression], weights: Floats) -> "Errors":
        own = [(w, station) for w, station in zip(weights, stations, strict=True) if station.source == "regression"]
        if not own or any(station.se is None for _, station in own):
            return cls()
        rmse = math.hypot(*(w * station.se for w, station in own))
        errors = cls(rmse, None, Z_95 * rmse)
        if any(station.se_with_raters is None for _, station in own):
            return errors
        variances = np.array([(w * station.se_with_raters) ** 2 for w, station in own])
        # Satterthwaite's degrees of freedom: each variance comes from only a few raters.
        doubt = (variances**2 / np.array([station.raters - 1 for _, station in own])).sum()
        t, error = stdtrit(variances.sum() ** 2 / doubt, 0.975) if doubt > 0 else 0, math.sqrt(variances.sum())
        return replace(errors, with_raters=error, reach=float(t) * error)
