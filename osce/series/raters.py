"""Raters over time: a severity whose interval narrows with each sitting, and whether their letter changed it."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np
from scipy.linalg import solve_triangular

from osce.exam.grouping import Floats
from osce.findings import about_series
from osce.findings.about_raters import NOTABLE_POINTS
from osce.findings.finding import Finding
from osce.results.model import Gap
from osce.results.series import Rater, Visit
from osce.series.fitted import Fitted, estimate
from osce.series.identities import Identities
from osce.standard.cuts.regression import Z_95

_LEAST_LEARNT = 0.25
"""The share of the doubt about an unseen rater that their marks must remove, before anything is said of them."""
_CLEAR = 1.5
"""Of the half of a 95% interval. It is about three standard errors, since hundreds of raters are looked at."""


def described_raters(fitted: Fitted, raters: Identities) -> Iterator[Rater]:
    evidence, seen = fitted.solution.evidence(fitted.rater_of), _candidates_seen(fitted)
    posts = [Counter(owners.tolist()) for owners in fitted.rater_of]
    everyone = len(raters) + sum(not rater for sat in fitted.sittings for _, rater in sat.digest.marks.posts)
    for number, (name, appearances) in enumerate(raters.items()):
        names = {n: [each.name for each in own] for n, own in groupby(appearances, lambda each: each.sitting)}
        told = [next(filter(None, map(fitted.sittings[n].digest.told.get, own)), None) for n, own in names.items()]
        history = _History(*evidence[number], fitted, np.array([posts[n][number] for n in names]), everyone)
        dates = [fitted.sittings[n].date for n in names]
        first_letter = min((date for date, habit in zip(dates, told, strict=True) if habit), default=dates[-1])
        later = np.array([date > first_letter for date in dates], dtype=float)
        figures = zip(history.in_each(later), history.so_far(), history.since(later), told, strict=True)
        visits = [
            Visit(
                exam=fitted.sittings[n].exam,
                names=names[n],
                candidates=seen[n][number],
                **dict(zip(("gap", "so_far", "since_letter", "told"), own, strict=True)),
            )
            for n, own in zip(names, figures, strict=True)
        ]
        yield Rater(rater=name, gap=visits[-1].so_far, sittings=visits)


def _candidates_seen(fitted: Fitted) -> list[Counter[int]]:
    return [
        Counter(
            rater
            for rater, _ in set(
                zip(owners[each.post][each.live].tolist(), each.candidate[each.live].tolist(), strict=True)
            )
        )
        for owners, each in zip(fitted.rater_of, fitted.reductions, strict=True)
    ]


class _History:
    """One rater's marks as a run of independent surprises, one for each sitting, so that sums over them accumulate."""

    def __init__(self, precision: Floats, pulls: Floats, fitted: Fitted, posts: Floats, everyone: int) -> None:
        variances, covariance = fitted.solution.variances, np.linalg.inv(precision)
        self._lasting, self._passing = variances["rater"], variances["post"] / posts
        # No marks can show how severe all the raters are together, and a gap from their average is free of that doubt.
        self._of_the_average = self._lasting / everyone
        self._root = np.linalg.cholesky(covariance)
        self._surprises = self._root.T @ pulls
        self._loadings = self._whitened(np.full(len(pulls), self._lasting))

    def _whitened(self, values: Floats) -> Floats:
        return np.asarray(solve_triangular(self._root, values, lower=True, check_finite=False))

    def so_far(self) -> list[Gap | None]:
        return self._known((self._loadings * self._surprises).cumsum(), np.square(self._loadings).cumsum(), 0)

    def in_each(self, later: Floats) -> list[Gap | None]:
        """Someone who has clearly changed since their letter is not held to what they were before it."""
        own, step = self._passing / np.diag(self._root), self._whitened(later)
        means = (self._loadings * self._surprises).cumsum() + own * self._surprises
        gaps = self._known(means, np.square(self._loadings).cumsum() + own * (own + 2 * self._loadings), self._passing)
        missed = 1 - (self._loadings * step).cumsum() - own * step
        return [
            _moved(gap, change, share) if gap and change and _is_not_zero(change) else gap
            for gap, change, share in zip(gaps, self.since(later), missed.tolist(), strict=True)
        ]

    def _known(self, means: Floats, learnt: Floats, passing: Floats | float) -> list[Gap | None]:
        rows = zip(means.tolist(), learnt.tolist(), (self._lasting + passing + 0 * means).tolist(), strict=True)
        return [
            estimate(mean, prior - less - self._of_the_average) if less > _LEAST_LEARNT * prior else None
            for mean, less, prior in rows
        ]

    def since(self, later: Floats) -> list[Gap | None]:
        """A step with no prior. Whoever was flagged was partly unlucky, and the model expects that part to pass."""
        step = self._whitened(later)
        rows = zip((step * self._surprises).cumsum().tolist(), np.square(step).cumsum().tolist(), strict=True)
        vaguest = 4 * (self._lasting + self._passing.max())
        return [estimate(total / weight, 1 / weight) if weight * vaguest > 1 else None for total, weight in rows]


def _moved(gap: Gap, change: Gap, share: float) -> Gap:
    """By the share of a change that it has not taken in. Their errors are independent."""
    reach = math.hypot(gap.interval[1] - gap.points, share * (change.interval[1] - change.points))
    return estimate(gap.points + share * change.points, (reach / Z_95) ** 2)


def _is_not_zero(gap: Gap) -> bool:
    return gap.interval[0] * gap.interval[1] > 0


def rater_findings(raters: list[Rater]) -> Iterator[Finding]:
    for rater in raters:
        gap, change = rater.gap, rater.sittings[-1].since_letter
        has_changed = gap and change and change.points * gap.points < 0 and _is_not_zero(change)
        if gap and len(rater.sittings) > 1 and is_clear(gap, NOTABLE_POINTS) and not has_changed:
            yield about_series.rater_over_time(rater.rater, gap.points, gap.interval, len(rater.sittings))


def is_clear(gap: Gap, notable: float) -> bool:
    return abs(gap.points) >= max(notable, _CLEAR * (gap.interval[1] - gap.points))
