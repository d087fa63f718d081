"""How exact a candidate's score is.

Rows are candidates with every station, and columns their station scores. Where days had different stations, there is
such a table for each form, and their variances are pooled.
"""

import math
from collections.abc import Iterator

import numpy as np

from osce.exam.grouping import Floats, Truths
from osce.results.standard import Generalisability

WANTED_RELIABILITY = 0.8


def by_form(values: Floats, on_form: Truths, rows: Truths) -> Iterator[Floats]:
    """These rows' values at the stations of each form in turn."""
    forms = on_form[:1] if (on_form == on_form[0]).all() else np.unique(on_form[rows], axis=0)
    return (values[rows & (on_form == form).all(axis=1)][:, form] for form in forms)


def _variances(forms: tuple[Floats, ...]) -> tuple[float, float] | None:
    """Of the columns' sum, and of its error."""
    if not (usable := [parts for parts in forms if min(parts.shape) > 1]):
        return None
    total = np.array([parts.sum(axis=1).var(ddof=1) for parts in usable])
    within = np.array([parts.var(axis=0, ddof=1).sum() for parts in usable])
    candidates, stations = np.array([parts.shape for parts in usable]).T
    pooled, error = np.average([total, (stations * within - total) / (stations - 1)], axis=1, weights=candidates - 1)
    return None if pooled < 1e-12 else (float(pooled), float(error))


def cronbach_alpha(*forms: Floats) -> float | None:
    """Of the columns' sum, so they come weighted."""
    found = _variances(forms)
    return found and 1 - found[1] / found[0]


def standard_error_of_measurement(*forms: Floats) -> float | None:
    found = _variances(forms)
    return found and math.sqrt(max(0, found[1]))


def predicted_by_total(forms: list[tuple[Floats, Floats]]) -> float | None:
    """The share of a domain's true variance that the exam score predicts (Haberman 2008).

    Each form has the weighted parts of the domain's score and of the exam's, which are zero at other stations.
    One rater gives both at a station, so only covariances between stations are taken to be true.
    """
    true, shared, total, n = 0.0, 0.0, 0.0, 0
    for domain, exam in (form for form in forms if len(form[0]) > 1):
        has, stations, rows = np.ptp(domain, axis=0) > 0, exam.shape[1], len(exam) - 1
        if (tested := int(has.sum())) < 2:
            continue
        own, across = (_between_stations(domain, other) for other in (domain, exam))
        true += rows * own * tested / (tested - 1)
        shared += rows * across * stations / (stations - 1)
        total, n = total + rows * exam.sum(axis=1).var(ddof=1), n + rows
    return min(1, shared**2 / (true * total)) if n and true > 0 and total > 0 else None


def _between_stations(left: Floats, right: Floats) -> float:
    covariances = (left - left.mean(axis=0)).T @ (right - right.mean(axis=0)) / (len(left) - 1)
    return float(covariances.sum() - covariances.trace())


def generalisability(scores: Floats) -> Generalisability | None:
    """Candidates crossed with stations, by analysis of variance (Brennan 2001). A component below zero is zero."""
    candidates, stations = scores.shape
    if cronbach_alpha(scores) is None:
        return None
    by_candidate, by_station = scores.mean(axis=1, keepdims=True), scores.mean(axis=0)
    residual = ((scores - by_candidate - by_station + scores.mean()) ** 2).sum() / (candidates - 1) / (stations - 1)
    candidate = max(0, by_candidate.var(ddof=1) - residual / stations)
    station = max(0, by_station.var(ddof=1) - residual / candidates)
    lengths = np.arange(1, max(2 * stations, 20) + 1)
    odds = WANTED_RELIABILITY / (1 - WANTED_RELIABILITY)
    return Generalisability(
        candidates=candidates,
        stations=stations,
        candidate_variance=candidate,
        station_variance=station,
        residual_variance=residual,
        relative=(candidate / (candidate + residual / lengths)).tolist(),
        absolute=(candidate / (candidate + (station + residual) / lengths)).tolist(),
        stations_needed=max(1, math.ceil(odds * residual / candidate - 1e-9)) if candidate > 1e-9 else None,
    )
