"""Posterior means and 95% intervals, with the names attached, for what every model has."""

from dataclasses import dataclass

import numpy as np

from osce.effects.direct import Direct
from osce.effects.severity import Severity
from osce.exam.grouping import Floats
from osce.results.model import Ability, Gap, Interval, PostEstimate, RaterEstimate


@dataclass(frozen=True)
class Summary:
    means: list[float]
    intervals: list[Interval]

    @classmethod
    def of(cls, draws: Floats) -> "Summary":
        ranked, tail = np.sort(draws, axis=1), round(0.025 * (draws.shape[1] - 1))
        return cls(
            draws.mean(axis=1).tolist(), list(zip(ranked[:, tail].tolist(), ranked[:, -1 - tail].tolist(), strict=True))
        )

    def steps(self, run: slice) -> "Summary":
        """A yes/no scale's one step is fixed at zero, and is not reported."""
        return Summary(self.means[run], self.intervals[run]) if run.stop - run.start > 1 else Summary([], [])

    def gap(self, index: int) -> Gap | None:
        return None if np.isnan(self.means[index]) else Gap(points=self.means[index], interval=self.intervals[index])


def abilities(direct: Direct, draws: Floats) -> list[Ability]:
    ability, sd, cluster = Summary.of(draws), draws.std(axis=1, ddof=1).tolist(), direct.candidate_cluster
    rows = zip(direct.posts.candidates, ability.means, sd, ability.intervals, cluster, strict=True)
    return [
        Ability(candidate=name, ability=mean, sd=sd, low=low, high=high, group=group + 1)
        for name, mean, sd, (low, high), group in rows
    ]


def raters(severity: Severity, draws: Floats, spread: Floats | None) -> list[RaterEstimate]:
    """With a `spread`, the draws are pooled contrasts, which a rater who is not judged does not have."""
    direct, found, gap = severity.direct, Summary.of(draws), Summary.of(severity.overall.gap)
    own_share = np.full(len(draws), np.nan)
    if spread is not None:
        contrasts = ((direct.over_posts @ direct.knowable) ** 2).sum(axis=1)
        own_share = np.clip(1 - draws.var(axis=1) / np.maximum(np.mean(spread**2) * contrasts, 1e-12), 0, 1)
    known = (direct.over_posts.sum(axis=1) > 0) | (spread is None)
    comparisons = map(severity.yardstick.of_rater, range(len(draws)))
    return [
        RaterEstimate(
            rater=name,
            severity=found.means[r] if known[r] else None,
            severity_interval=found.intervals[r] if known[r] else None,
            gap=gap.gap(r),
            colleagues=len(comparison.colleagues),
            linked_colleagues=len(comparison.linked),
            colleagues_left_out=len(comparison.left_out),
            by_own_cluster=comparison.by_own_cluster,
            own_share=own_share[r] if known[r] and spread is not None else None,
        )
        for r, (name, comparison) in enumerate(zip(direct.posts.raters, comparisons, strict=True))
    ]


def posts(severity: Severity) -> list[PostEstimate]:
    where, gap = severity.posts, Summary.of(severity.at_post.gap)
    comparisons = map(severity.yardstick.of_post, range(len(where)))
    return [
        PostEstimate(
            station=where.station_of(p),
            rater=where.raters[rater],
            gap=gap.gap(p),
            colleagues=len(comparison.colleagues),
            linked_colleagues=len(comparison.linked),
            by_own_cluster=comparison.by_own_cluster,
        )
        for p, (rater, comparison) in enumerate(zip(where.rater, comparisons, strict=True))
    ]
