"""Findings about raters. A person is flagged only if the effect is both credible and large enough to matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from osce.findings import Finding, called, listed
from osce.irt.colleagues import Colleagues, Contrast
from osce.irt.fit_statistics import ERRATIC
from osce.irt.grouping import Floats
from osce.irt.models import MODELS
from osce.irt.posts import Posts
from osce.results.model import RaterEstimate, RaterModel

NOTABLE_POINTS = 5
NOTABLE_ITEM_POINTS = 15
LOW_CONSISTENCY = 0.7
FEWEST_SCORES_FOR_INFIT = 100
NARROW_SPREAD = 0.75


def rater_findings(posts: Posts, model: RaterModel, colleagues: Colleagues) -> Iterator[Finding]:
    level, beyond_habit = colleagues.pair_level, colleagues.pair_beyond_habit
    # Both must hold, or a severe rater would seem lenient on an item that everyone finds easy.
    out_of_line = level.credible & beyond_habit.credible & (level.size * beyond_habit.size > 0)
    out_of_line &= np.minimum(np.abs(level.firm_size), np.abs(beyond_habit.firm_size)) >= NOTABLE_ITEM_POINTS
    item_marks = np.where(out_of_line & MODELS[model.model].interaction, level.size, 0) * posts.design.pair_maxima / 100
    for index, estimate in enumerate(model.raters):
        if estimate.gap:
            peers = [model.raters[other] for other in posts.colleagues(index)]
            rater = _Rater(posts, colleagues, index, estimate, peers)
            yield from rater.severity()
            yield from filter(None, (rater.inconsistency(), rater.restricted_range()))
            yield from rater.out_of_line(item_marks)


def _stands_out(level: Contrast, row: int) -> bool:
    return bool(level.credible[row] and abs(level.firm_size[row]) >= NOTABLE_POINTS)


@dataclass(frozen=True)
class _Rater:
    posts: Posts
    colleagues: Colleagues
    index: int
    estimate: RaterEstimate
    peers: list[RaterEstimate]

    def _finding(self, code: str, size: float, message: str, advice: str, **more: Any) -> Finding:
        name = self.estimate.rater
        fields = {
            "level": "warning",
            "topic": "rater",
            "subject": name,
            "message": f"{called('Rater', name)} {message}",
        }
        return Finding.model_validate(fields | {"code": code, "size": size, "advice": advice} | more)

    @property
    def _compared_posts(self) -> list[int]:
        own = np.flatnonzero(self.posts.rater == self.index)
        return [int(post) for post in own if not np.isnan(self.colleagues.post_level.from_median[post])]

    def _available(self, post: int) -> float:
        return float(self.posts.design.pair_maxima[self.posts.of_pair == post].sum())

    def severity(self) -> Iterator[Finding]:
        """Over all their stations or, failing that, at any one."""
        level, at_post, posts = self.colleagues.level, self.colleagues.post_level, self._compared_posts
        if _stands_out(level, self.index):
            marks = [
                self._in_marks(post) + (f" at {self.posts.stations[post]}" if len(posts) > 1 else "") for post in posts
            ]
            yield self._severity(level, self.index, "", listed(marks))
        elif len(posts) > 1:
            for post in (post for post in posts if _stands_out(at_post, post)):
                yield self._severity(at_post, post, self.posts.stations[post], self._in_marks(post))

    def _in_marks(self, post: int) -> str:
        marks = self.colleagues.post_level.size[post] * self._available(post) / 100
        return f"{abs(marks):.1f} {'fewer' if marks < 0 else 'more'} out of {self._available(post):g}"

    def _severity(self, level: Contrast, row: int, station: str, marks: str) -> Finding:
        size, severe = abs(level.size[row]), level.size[row] < 0
        low, high = sorted(np.abs(np.quantile(level.gap[row], [0.025, 0.975])))
        pair = " With only two raters, the marks cannot show which is out of line." if len(self.peers) == 1 else ""
        others = called("rater", self.peers[0].rater) if pair else "colleagues"
        return self._finding(
            "rater_severe" if severe else "rater_lenient",
            size,
            f"marks about {size:.0f} percentage points {'lower' if severe else 'higher'} than {others} would mark the "
            f"same candidates{station and f' at {station}'} (likely {low:.0f} to {high:.0f}). "
            f"In marks, that is {marks}.{pair}",
            f"Look at the candidates of this rater who {'narrowly failed' if severe else 'narrowly passed'}. "
            "Before the next exam, have the raters mark a few recorded performances together.",
            station=station or None,
        )

    def inconsistency(self) -> Finding | None:
        consistency, rise, r = self.colleagues.log_consistency, self.colleagues.rise, self.index
        infit, scores = self.estimate.fit.infit, sum(use.scores for use in self.estimate.scales)
        usual_infit = float(np.median([peer.fit.infit for peer in self.peers]))
        # Marking all or nothing lowers the parameter too, but sets strong and weak candidates further apart.
        if consistency.credible[r] and np.exp(consistency.firm_size[r]) <= LOW_CONSISTENCY and rise.size[r] < 0:
            evidence = (
                f"consistency is {np.exp(consistency.size[r]):.0%} of theirs. Strong candidates get {rise.own[r]:.0f} "
                f"points more than weak ones from this rater, and {rise.theirs[r]:.0f} more from colleagues"
            )
            size = -rise.size[r] / 2
        elif infit >= ERRATIC * max(1, usual_infit) and scores >= FEWEST_SCORES_FOR_INFIT:
            # A model with no consistency parameter shows it as misfit.
            size = self.colleagues.spread.own[r] * (np.sqrt(infit) - 1)
            evidence = (
                f"infit is {infit:.2f} to their {usual_infit:.2f}, and a mark strays some {size:.0f} points too far"
            )
        else:
            return None
        return self._finding(
            "rater_inconsistent",
            size,
            f"follows the candidates' ability less closely than colleagues do: {evidence}.",
            "Check the mark sheets for slips. Then go through what earns each mark, with examples.",
        )

    def restricted_range(self) -> Finding | None:
        spread, r, use = self.colleagues.spread, self.index, self.estimate.scales[0]
        if not spread.credible[r] or spread.own[r] > NARROW_SPREAD * (spread.own[r] - spread.firm_size[r]):
            return None
        return self._finding(
            "rater_restricted_range",
            -spread.size[r],
            f"uses less of the scale than colleagues: {max(use.shares):.0%} of the marks were "
            f"{use.marks[np.argmax(use.shares)]:g}. On an item, the marks spread over {spread.own[r]:.0f} points "
            f"(SD), against {spread.theirs[r]:.0f} for colleagues.",
            "Look together at performances that deserve the highest and the lowest marks.",
        )

    def out_of_line(self, marks: Floats) -> Iterator[Finding]:
        """`marks` has the gap of each pair that is out of line, and is zero for the rest."""
        for post in self._compared_posts:
            own = np.flatnonzero(self.posts.of_pair == post).tolist()
            for sign in (-1, 1):
                if pairs := sorted((p for p in own if sign * marks[p] > 0), key=lambda p: -abs(marks[p])):
                    yield self._on_items(post, pairs, marks[pairs])

    def _on_items(self, post: int, pairs: list[int], marks: Floats) -> Finding:
        design, station, available = self.posts.design, self.posts.stations[post], self._available(post)
        items = [design.items[design.pair_item[pair]][1] for pair in pairs]
        where = f" at {station}" if len(set(self.posts.stations)) > 1 else ""
        by = listed((f"{abs(gap):.1f}" for gap in marks), 12)
        return self._finding(
            "rater_severe_on_items" if marks[0] < 0 else "rater_lenient_on_items",
            100 * abs(marks.sum()) / available,
            f"marks {'item' if len(pairs) == 1 else 'items'} {listed(items, 12)}{where} "
            f"{'lower' if marks[0] < 0 else 'higher'} than colleagues do, unlike the other items: "
            f"by {by} of the station's {available:g} marks.",
            "The raters may read these items differently. Agree what each mark needs, and reword the item.",
            level="info",
            station=station,
            items=items,
        )
