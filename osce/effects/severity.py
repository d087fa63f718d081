"""How far each rater marks from colleagues, in percentage points, and who stands out for it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from osce.effects.contrast import Z_95, Contrast
from osce.effects.direct import Direct
from osce.effects.yardstick import Comparison, Yardstick
from osce.exam.grouping import Floats
from osce.findings import about_raters
from osce.findings.finding import Finding


class Severity:
    def __init__(self, direct: Direct, levels: Floats, apart: NDArray[np.bool_]) -> None:
        """`levels` has draws of the percentage that each post would give the same candidates, from any origin.

        No one is set against the posts that are `apart`.
        """
        self.direct, self.posts, self._levels = direct, direct.posts, levels
        self.yardstick = yardstick = Yardstick(direct, apart)
        self.shifts = direct.knowable @ levels
        """Against the mean of their panel, themselves included."""
        robust = yardstick.robust(levels.mean(axis=1, dtype=float))
        self.modelled_at_post = _contrast(yardstick.post_gaps, levels, robust)
        self.modelled = _contrast(yardstick.rater_gaps, levels, yardstick.over_posts @ robust)
        self.at_post = _checked(self.modelled_at_post, *direct.estimate(yardstick.post_gaps))
        self.overall = _checked(self.modelled, *direct.estimate(yardstick.rater_gaps))

    def findings(self) -> Iterator[Finding]:
        """Over all of a rater's stations or, failing that, at any one."""
        for rater in range(len(self.posts.raters)):
            own = self.yardstick.judged_posts(rater)
            if _stands_out(self.overall, rater):
                yield self._finding(self.overall, rater, rater, own)
            elif len(own) > 1:
                yield from (self._finding(self.at_post, p, rater, [p]) for p in own if _stands_out(self.at_post, p))

    def cautions(self, pooled: bool) -> Iterator[Finding]:
        if alone := np.flatnonzero(np.isnan(self.overall.size)).tolist():
            some_unvarying = any(self.yardstick.of_rater(rater).left_out for rater in alone)
            yield about_raters.no_colleagues(self._names(alone), some_unvarying)
        seen = np.bincount(self.posts.rater[self.posts.rating_post])
        if few := np.flatnonzero(seen < about_raters.FEW_CANDIDATES).tolist():
            yield about_raters.raters_with_few_candidates(self._names(few), len(seen), pooled)

    def _names(self, raters: list[int]) -> list[str]:
        return [self.posts.raters[rater] for rater in raters]

    def _in_marks(self, own: list[int], size: float) -> list[tuple[str, float, float]]:
        """Each post's part in a gap of that `size`."""
        available, gaps = self.posts.available[own], self.at_post.size[own]
        marks = gaps * available / 100 * size / np.average(gaps, weights=available)
        return list(zip(map(self.posts.station_of, own), marks, available, strict=True))

    def _against_linked(self, comparison: Comparison, own: list[int]) -> tuple[float, float] | None:
        """The interval of their gap from linked colleagues alone, where they were compared with others too."""
        is_wider = comparison.by_own_cluster and len(comparison.colleagues) != 1
        if not is_wider or (weights := self.yardstick.against_linked(own)) is None:
            return None
        modelled = _contrast(weights[None], self._levels, np.zeros(1))
        return _interval(_checked(modelled, *self.direct.estimate(weights[None])).gap)

    def _finding(self, level: Contrast, row: int, rater: int, own: list[int]) -> Finding:
        station = self.posts.station_of(row) if level is self.at_post else None
        comparison = self.yardstick.of_post(row) if station else self.yardstick.of_rater(rater)
        gap = about_raters.Gap(
            station=station,
            points=level.size[row],
            interval=_interval(level.gap[row]),
            in_marks=self._in_marks(own, level.size[row]),
            colleagues=self._names(comparison.colleagues),
            linked=self._names(comparison.linked),
            left_out=self._names(comparison.left_out),
            by_own_cluster=comparison.by_own_cluster,
            unvarying=self.yardstick.apart[own].any(),
            against_linked=self._against_linked(comparison, own),
        )
        found = about_raters.rater_severe if gap.points < 0 else about_raters.rater_lenient
        return found(self.posts.raters[rater], gap)


def _interval(draws: Floats) -> tuple[float, float]:
    return float(np.quantile(draws, 0.025)), float(np.quantile(draws, 0.975))


def _contrast(weights: Floats, levels: Floats, robust: Floats) -> Contrast:
    gap = np.where(weights.any(axis=1, keepdims=True), weights @ levels, np.nan)
    return Contrast(gap.mean(axis=1), gap, robust)


def _checked(modelled: Contrast, direct: Floats, error: Floats) -> Contrast:
    """No surer than the marks alone allow: a model may lean on its priors, or take marks as independent."""
    corroborated = np.sign(modelled.size) * direct > Z_95 * error
    return replace(modelled.widened(np.maximum(1, error / np.maximum(modelled.error, 1e-9))), corroborated=corroborated)


def _stands_out(level: Contrast, row: int) -> bool:
    return bool(level.credible[row] and abs(level.firm_size[row]) >= about_raters.NOTABLE_POINTS)
