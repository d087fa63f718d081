"""How exact a candidate's score is. Rows are candidates with every station, columns weighted station scores."""

import math

from osce.standard.regression import Floats


def cronbach_alpha(parts: Floats) -> float | None:
    candidates, stations = parts.shape
    if candidates < 2 or stations < 2 or (total_variance := parts.sum(axis=1).var(ddof=1)) < 1e-12:
        return None
    return float(stations / (stations - 1) * (1 - parts.var(axis=0, ddof=1).sum() / total_variance))


def standard_error_of_measurement(parts: Floats) -> float | None:
    alpha = cronbach_alpha(parts)
    return None if alpha is None else float(parts.sum(axis=1).std(ddof=1)) * math.sqrt(max(0, 1 - alpha))
