"""How far each rater marks from colleagues, in percentage points, and who stands out for it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from osce.findings import Finding, counted, listed, named
from osce.grouping import Floats, combinations
from osce.irt.contrast import Z_95, Contrast
from osce.irt.direct import Direct

NOTABLE_POINTS = 5
FEW_CANDIDATES = 10


class Severity:
    def __init__(self, direct: Direct, levels: Floats) -> None:
        """`levels` has draws of the percentage that each post would give the same candidates, from any origin."""
        self.direct, self.posts = direct, direct.posts
        self.shifts = direct.knowable @ levels
        """Against the mean of their panel, themselves included."""
        robust = self._robust(self.shifts.mean(axis=1))
        self.modelled_at_post = _contrast(direct.post_gaps, levels, robust)
        by_rater = direct.over_posts @ direct.post_gaps
        self.modelled = _contrast(by_rater, levels, direct.over_posts @ robust)
        self.at_post = _checked(self.modelled_at_post, *direct.estimate(direct.post_gaps))
        self.overall = _checked(self.modelled, *direct.estimate(by_rater))
        peers = combinations(self.posts.panel, direct.cluster)[0]
        self.by_own_cluster = np.bincount(peers)[peers] == 1
        """Whether no colleague is firmly linked, which leaves the same candidates' other stations as the yardstick."""

    def _robust(self, shifts: Floats) -> Floats:
        """The gap from the panel's median post, or without any one other post, whichever is least."""
        knowable, panel = self.direct.knowable, self.posts.panel
        own = np.maximum(np.diag(knowable), 1e-9)
        pull = knowable / own
        left = own[:, None] - pull * knowable
        without_one = (shifts[:, None] - pull * shifts) / np.where(left > 1e-6, left, np.nan)
        median = pd.Series(shifts).where(self.direct.judged).groupby(panel).transform("median").to_numpy()
        # The median of two is only half-way to the other, who is then the only yardstick.
        from_median = np.where(np.bincount(panel, self.direct.judged)[panel] > 2, shifts - median, np.nan)
        gaps, sign = np.column_stack([without_one, from_median, shifts / own]), np.sign(shifts)
        return np.asarray(sign * np.nanmin(sign[:, None] * gaps, axis=1))

    def judged_posts(self, rater: int) -> list[int]:
        return [int(post) for post in self.posts.of_rater(rater) if self.direct.judged[post]]

    def colleagues(self, rater: int) -> list[int]:
        posts, own = self.posts, self.judged_posts(rater)
        linked = self.by_own_cluster[own].any() | np.isin(self.direct.cluster, self.direct.cluster[own])
        return sorted(set(posts.rater[np.isin(posts.panel, posts.panel[own]) & linked].tolist()) - {rater})

    def findings(self) -> Iterator[Finding]:
        """Over all of a rater's stations or, failing that, at any one."""
        for rater in range(len(self.posts.raters)):
            own = self.judged_posts(rater)
            if _stands_out(self.overall, rater):
                yield self._finding(self.overall, rater, rater, own)
            elif len(own) > 1:
                yield from (self._finding(self.at_post, p, rater, [p]) for p in own if _stands_out(self.at_post, p))

    def cautions(self, pooled: bool) -> Iterator[Finding]:
        posts = self.posts
        if alone := [name for name, gap in zip(posts.raters, self.overall.size, strict=True) if np.isnan(gap)]:
            message = (
                f"No linked colleague marked the same items as {listed(map(named, alone))}, "
                "so their severity cannot be judged."
            )
            yield Finding(code="no_colleagues", level="info", topic="model", message=message)
        seen = np.bincount(posts.rater[posts.rating_post])
        if few := [name for name, count in zip(posts.raters, seen, strict=True) if count < FEW_CANDIDATES]:
            message = (
                f"{len(few):,} of {counted(len(seen), 'rater')} marked fewer than {FEW_CANDIDATES} candidates: "
                f"{listed(map(named, few))}. "
                f"Their severity is rough{', and drawn towards the average' if pooled else ''}."
            )
            yield Finding(code="raters_with_few_candidates", level="info", topic="model", message=message)

    def _in_marks(self, post: int) -> str:
        available = self.posts.available[post]
        marks = self.at_post.size[post] * available / 100
        return f"{abs(marks):.1f} {'fewer' if marks < 0 else 'more'} out of {available:g}"

    def _finding(self, level: Contrast, row: int, rater: int, own: list[int]) -> Finding:
        posts, size, severe = self.posts, abs(level.size[row]), level.size[row] < 0
        low, high = sorted(np.abs(np.quantile(level.gap[row], [0.025, 0.975])))
        station = posts.station_of(row) if level is self.at_post else None
        marks = listed(self._in_marks(post) + (f" at {posts.station_of(post)}" if len(own) > 1 else "") for post in own)
        others, caution = "colleagues", ""
        if len(colleagues := self.colleagues(rater)) == 1:
            others = named(posts.raters[colleagues[0]], "rater")
            caution = " With only two raters, the marks cannot show which is out of line."
        yardstick = f"{others} would mark the same candidates"
        if self.by_own_cluster[own].any():
            yardstick = f"{others} at the station, beyond how their candidates differ at their other stations"
        return Finding(
            code="rater_severe" if severe else "rater_lenient",
            level="warning",
            topic="rater",
            subject=posts.raters[rater],
            station=station,
            size=size,
            message=f"{named(posts.raters[rater], 'Rater')} marks about {size:.0f} percentage points "
            f"{'lower' if severe else 'higher'}{f' at {station}' if station else ''} than {yardstick} "
            f"(likely {low:.0f} to {high:.0f}). In marks, that is {marks}.{caution}",
            advice=f"Look at the candidates of this rater who {'narrowly failed' if severe else 'narrowly passed'}. "
            "Before the next exam, have the raters mark a few recorded performances together.",
        )


def _contrast(weights: Floats, levels: Floats, robust: Floats) -> Contrast:
    gap = np.where(weights.any(axis=1, keepdims=True), weights @ levels, np.nan)
    return Contrast(gap.mean(axis=1), gap, robust)


def _checked(modelled: Contrast, direct: Floats, error: Floats) -> Contrast:
    """No surer than the marks alone allow: a model may lean on its priors, or take marks as independent."""
    corroborated = np.sign(modelled.size) * direct > Z_95 * error
    return replace(modelled.widened(np.maximum(1, error / np.maximum(modelled.error, 1e-9))), corroborated=corroborated)


def _stands_out(level: Contrast, row: int) -> bool:
    return bool(level.credible[row] and abs(level.firm_size[row]) >= NOTABLE_POINTS)
