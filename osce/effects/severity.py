"""How far each rater marks from colleagues, in percentage points, and who stands out for it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from osce.effects.contrast import Z_95, Contrast
from osce.effects.direct import Direct
from osce.effects.yardstick import Comparison, Yardstick
from osce.exam.grouping import Floats
from osce.exam.words import counted, listed
from osce.findings.finding import Finding, named

NOTABLE_POINTS = 5
FEW_CANDIDATES = 10
ONLY_TWO = "With only two raters to compare, the marks cannot show which is out of line."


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
        posts = self.posts
        alone = [rater for rater, gap in enumerate(self.overall.size) if np.isnan(gap)]
        if alone:
            but = any(self.yardstick.of_rater(rater).left_out for rater in alone)
            message = (
                f"No linked colleague{' whose marks vary' if but else ''} marked the same items as "
                f"{self._names(alone)}, so their severity cannot be judged."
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

    def _names(self, raters: list[int], noun: str = "") -> str:
        return listed(named(self.posts.raters[rater], noun) for rater in raters)

    def _in_marks(self, own: list[int], size: float) -> str:
        """Each post's part in a gap of that `size`."""
        available, gaps = self.posts.available[own], self.at_post.size[own]
        marks = gaps * available / 100 * size / np.average(gaps, weights=available)
        return listed(
            f"{abs(gap):.1f} {'fewer' if gap < 0 else 'more'} out of {most:g}"
            + (f" at {self.posts.station_of(post)}" if len(own) > 1 else "")
            for post, gap, most in zip(own, marks, available, strict=True)
        )

    def _against(self, comparison: Comparison) -> str:
        count = len(comparison.colleagues)
        others = self._names(comparison.colleagues, "rater") if count == 1 else "colleagues"
        if not comparison.by_own_cluster:
            return f"{others} would mark the same candidates"
        others = others if count == 1 else f"the {count} other raters of the same items"
        return f"{others}, beyond how their candidates differ at their other stations"

    def _caveats(self, comparison: Comparison, own: list[int]) -> Iterator[str]:
        if left_out := comparison.left_out:
            yield f"The comparison leaves out {self._names(left_out, 'rater')}, whose marks hardly vary."
        if len(comparison.colleagues) == 1:
            # Where one of the two gives everyone the same marks, it is plain enough which.
            yield from [] if self.yardstick.apart[own].any() else [ONLY_TWO]
        elif comparison.by_own_cluster and (weights := self.yardstick.against_linked(own)) is not None:
            linked = _checked(_contrast(weights[None], self._levels, np.zeros(1)), *self.direct.estimate(weights[None]))
            low, high = (_higher_or_lower(end) for end in np.quantile(linked.gap, [0.025, 0.975]))
            yield (
                f"Against only {self._names(comparison.linked, 'rater')}, with whom they are linked, "
                f"their marks are likely between {low} and {high}."
            )

    def _finding(self, level: Contrast, row: int, rater: int, own: list[int]) -> Finding:
        posts, size, severe = self.posts, abs(level.size[row]), level.size[row] < 0
        low, high = sorted(np.abs(np.quantile(level.gap[row], [0.025, 0.975])))
        station = posts.station_of(row) if level is self.at_post else None
        comparison = self.yardstick.of_post(row) if station else self.yardstick.of_rater(rater)
        details = [f"In marks, that is {self._in_marks(own, level.size[row])}.", *self._caveats(comparison, own)]
        return Finding(
            code="rater_severe" if severe else "rater_lenient",
            level="warning",
            topic="rater",
            subject=posts.raters[rater],
            station=station,
            size=size,
            message=f"{named(posts.raters[rater], 'Rater')} marks about {size:.0f} percentage points "
            f"{'lower' if severe else 'higher'}{f' at {station}' if station else ''} than {self._against(comparison)} "
            f"(likely {low:.0f} to {high:.0f}). {' '.join(details)}",
            advice=f"Look at the candidates of this rater who {'narrowly failed' if severe else 'narrowly passed'}. "
            "Before the next exam, have the raters mark a few recorded performances together.",
        )


def _higher_or_lower(points: float) -> str:
    return f"{counted(abs(round(points)), 'point')} {'lower' if points < 0 else 'higher'}"


def _contrast(weights: Floats, levels: Floats, robust: Floats) -> Contrast:
    gap = np.where(weights.any(axis=1, keepdims=True), weights @ levels, np.nan)
    return Contrast(gap.mean(axis=1), gap, robust)


def _checked(modelled: Contrast, direct: Floats, error: Floats) -> Contrast:
    """No surer than the marks alone allow: a model may lean on its priors, or take marks as independent."""
    corroborated = np.sign(modelled.size) * direct > Z_95 * error
    return replace(modelled.widened(np.maximum(1, error / np.maximum(modelled.error, 1e-9))), corroborated=corroborated)


def _stands_out(level: Contrast, row: int) -> bool:
    return bool(level.credible[row] and abs(level.firm_size[row]) >= NOTABLE_POINTS)
