"""The standard by other methods, each put through the same pass rule."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from osce.exam.ratings import GradeScale
from osce.exam.words import listed
from osce.results.standard import CrossCheck, Method
from osce.standard.rule.judge import Judge

COHEN_SHARE, COHEN_PERCENTILE = 0.6, 95


def cross_checks(judge: Judge, scale: GradeScale | None, angoff: float | None) -> Iterator[CrossCheck]:
    if scale:
        yield _by_station(judge, scale, "borderline_group", borderline_group, "No one was graded borderline")
        lacking = "There are not two groups of varied scores, one either side of borderline,"
        yield _by_station(judge, scale, "contrasting_groups", contrasting_groups, lacking)
    first = judge.scores.first_stage
    if len(exam := (np.where(first.due, first.marked, 0) * first.shares(first.due)).sum(axis=1)[first.is_complete]):
        yield _overall(judge, "cohen", COHEN_SHARE * float(np.percentile(exam, COHEN_PERCENTILE)))
    if angoff is not None:
        yield _overall(judge, "angoff", angoff)


def borderline_group(points: pd.DataFrame, scale: GradeScale) -> float | None:
    """The mean score of those graded borderline or, where that lies between two grades, either of them."""
    values = [grade.value for grade in scale.grades]
    nearest = [max(v for v in values if v <= scale.borderline), min(v for v in values if v >= scale.borderline)]
    group = points["percent"].to_numpy()[np.isin(points["grade"], nearest)]
    return float(group.mean()) if len(group) else None


def contrasting_groups(points: pd.DataFrame, scale: GradeScale) -> float | None:
    """Where normal curves for those graded below and above borderline cross, between their means."""
    grades, percents = points["grade"].to_numpy(), points["percent"].to_numpy()
    groups = percents[grades < scale.borderline], percents[grades > scale.borderline]
    if not all(len(group) > 1 and group.std(ddof=1) > 1e-9 for group in groups):
        return None
    (low, low_sd), (high, high_sd) = ((group.mean(), group.std(ddof=1)) for group in groups)

    def log_odds(score: float) -> float:
        return float(((score - low) / low_sd) ** 2 - ((score - high) / high_sd) ** 2 + 2 * np.log(low_sd / high_sd))

    if not (low < high and log_odds(low) < 0 < log_odds(high)):
        return None
    # They are a quadratic in the distance above `low`. This form of its root also holds where the SDs are equal.
    a, b, c = low_sd**-2 - high_sd**-2, 2 * (high - low) / high_sd**2, log_odds(low)
    return float(low - 2 * c / (b + np.sqrt(b**2 - 4 * a * c)))


def _by_station(
    judge: Judge,
    scale: GradeScale,
    method: Method,
    cut: Callable[[pd.DataFrame, GradeScale], float | None],
    lacking: str,
) -> CrossCheck:
    # Groups go by the grades as they were given, since an adjusted grade is in no group.
    rated = judge.scores.ratings.assign(grade=judge.scores.as_marked.ratings["grade"])
    points = rated.dropna(subset=["percent", "grade"]).groupby("station", observed=False)
    cuts = {name: cut(rows, scale) for name, rows in points}
    if without := [name for name, found in cuts.items() if found is None]:
        return CrossCheck(method=method, cut=None, outcomes=None, why_not=f"{lacking} at {listed(without, 4)}.")
    other = replace(judge, cuts=np.array(list(cuts.values())))
    return CrossCheck(method=method, cut=other.standard, outcomes=other.outcomes())


def _overall(judge: Judge, method: Method, cut: float) -> CrossCheck:
    """It gives no station a cut, so the rule's clauses on stations keep the exam's own."""
    return CrossCheck(method=method, cut=cut, outcomes=judge.moved(cut - judge.standard).outcomes())
