"""How exact a candidate's score is. Rows are candidates with every station, and columns their station scores."""

import math

import numpy as np

from osce.exam.grouping import Floats
from osce.results.standard import Generalisability

WANTED_RELIABILITY = 0.8


def cronbach_alpha(parts: Floats) -> float | None:
    """Of the columns' sum, so they come weighted."""
    candidates, stations = parts.shape
    if candidates < 2 or stations < 2 or (total_variance := parts.sum(axis=1).var(ddof=1)) < 1e-12:
        return None
    return float(stations / (stations - 1) * (1 - parts.var(axis=0, ddof=1).sum() / total_variance))


def standard_error_of_measurement(parts: Floats) -> float | None:
    alpha = cronbach_alpha(parts)
    return None if alpha is None else float(parts.sum(axis=1).std(ddof=1)) * math.sqrt(max(0, 1 - alpha))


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
        candidate_variance=candidate,
        station_variance=station,
        residual_variance=residual,
        relative=(candidate / (candidate + residual / lengths)).tolist(),
        absolute=(candidate / (candidate + (station + residual) / lengths)).tolist(),
        stations_needed=max(1, math.ceil(odds * residual / candidate - 1e-9)) if candidate > 1e-9 else None,
    )
