"""How raters use the items. A person is flagged only if the effect is both credible and large enough to matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from osce.effects.severity import ONLY_TWO
from osce.exam.grouping import Floats
from osce.exam.words import listed
from osce.findings.finding import Finding, named
from osce.irt.estimates.fit_statistics import ERRATIC
from osce.irt.estimates.of_items import Estimates
from osce.results.model import RaterEstimate

NOTABLE_ITEM_POINTS = 15
LOW_CONSISTENCY = 0.7
FEWEST_SCORES_FOR_INFIT = 100
NARROW_SPREAD = 0.75


def rater_findings(estimates: Estimates, raters: list[RaterEstimate]) -> Iterator[Finding]:
    level, beyond_habit = estimates.colleagues.pair_level, estimates.colleagues.pair_beyond_habit
    # Both must hold, or a severe rater would seem lenient on an item that everyone finds easy.
    out_of_line = level.credible & beyond_habit.credible & (level.size * beyond_habit.size > 0)
    out_of_line &= np.minimum(np.abs(level.firm_size), np.abs(beyond_habit.firm_size)) >= NOTABLE_ITEM_POINTS
    item_marks = np.where(out_of_line & estimates.model.interaction, level.size, 0) * estimates.design.pair_maxima / 100
    # That a rater's marks hardly vary has its own finding, which these would only repeat.
    item_marks[estimates.singled_out[estimates.design.pair_post]] = 0
    for index, estimate in enumerate(raters):
        if not np.isnan(estimates.colleagues.spread.size[index]):
            linked = estimates.severity.yardstick.of_rater(index).linked
            rater = _Rater(estimates, index, estimate, [raters[other] for other in linked])
            if not estimates.uninformative[index]:
                yield from filter(None, (rater.inconsistency(), rater.restricted_range()))
            yield from rater.out_of_line(item_marks)


def _others(names: list[str]) -> tuple[str, str]:
    """What to call some colleagues, and the caution that is due where there is only one."""
    if len(names) != 1:
        return "colleagues", ""
    return named(names[0], "rater"), f" {ONLY_TWO}"


@dataclass(frozen=True)
class _Rater:
    estimates: Estimates
    index: int
    estimate: RaterEstimate
    peers: list[RaterEstimate]

    @property
    def _against(self) -> tuple[str, str]:
        return _others([peer.rater for peer in self.peers])

    def _finding(self, code: str, size: float, message: str, advice: str, **more: Any) -> Finding:
        name = self.estimate.rater
        fields = {
            "level": "warning",
            "topic": "rater",
            "subject": name,
            "message": f"{named(name, 'Rater')} {message}",
        }
        return Finding.model_validate(fields | {"code": code, "size": size, "advice": advice} | more)

    def inconsistency(self) -> Finding | None:
        consistency, rise, r = self.estimates.colleagues.log_consistency, self.estimates.colleagues.rise, self.index
        assert self.estimate.fit is not None
        others, _ = self._against
        infit, scores = self.estimate.fit.infit, sum(use.scores for use in self.estimate.scales)
        usual_infit = float(np.median([peer.fit.infit for peer in self.peers if peer.fit]))
        # Marking all or nothing lowers the parameter too, but sets strong and weak candidates further apart.
        if consistency.credible[r] and np.exp(consistency.firm_size[r]) <= LOW_CONSISTENCY and rise.size[r] < 0:
            evidence = (
                f"consistency is {np.exp(consistency.size[r]):.0%} of theirs. Strong candidates get {rise.own[r]:.0f} "
                f"points more than weak ones from this rater, and {rise.theirs[r]:.0f} more from {others}"
            )
            size = -rise.size[r] / 2
        elif infit >= ERRATIC * max(1, usual_infit) and scores >= FEWEST_SCORES_FOR_INFIT:
            # A model with no consistency parameter shows it as misfit.
            size = self.estimates.colleagues.spread.own[r] * (np.sqrt(infit) - 1)
            evidence = (
                f"infit is {infit:.2f} to their {usual_infit:.2f}, and a mark strays some {size:.0f} points too far"
            )
        else:
            return None
        return self._finding(
            "rater_inconsistent",
            size,
            f"follows the candidates' ability less closely than {others}: {evidence}.",
            "Check the mark sheets for slips. Then go through what earns each mark, with examples.",
        )

    def restricted_range(self) -> Finding | None:
        spread, r, use = self.estimates.colleagues.spread, self.index, self.estimate.scales[0]
        if not spread.credible[r] or spread.own[r] > NARROW_SPREAD * (spread.own[r] - spread.firm_size[r]):
            return None
        if self._only_at_level_stations():
            return None
        others, _ = self._against
        return self._finding(
            "rater_restricted_range",
            -spread.size[r],
            f"uses less of the scale than {others}: {max(use.shares):.0%} of the marks were "
            f"{use.marks[np.argmax(use.shares)]:g}. For the same candidates, the marks on an item would spread over "
            f"{spread.own[r]:.0f} points (SD), against {spread.theirs[r]:.0f} for {others}.",
            "Look together at performances that deserve the highest and the lowest marks.",
        )

    def _only_at_level_stations(self) -> bool:
        posts = self.estimates.design.posts
        return set(map(posts.station_of, posts.of_rater(self.index))) <= self.estimates.unvarying.level_stations

    def out_of_line(self, marks: Floats) -> Iterator[Finding]:
        """`marks` has the gap of each pair that is out of line, and is zero for the rest."""
        for post in self.estimates.severity.yardstick.judged_posts(self.index):
            own = np.flatnonzero(self.estimates.design.pair_post == post).tolist()
            for sign in (-1, 1):
                if pairs := sorted((p for p in own if sign * marks[p] > 0), key=lambda p: -abs(marks[p])):
                    yield self._on_items(post, pairs, marks[pairs])

    def _on_items(self, post: int, pairs: list[int], marks: Floats) -> Finding:
        design, posts = self.estimates.design, self.estimates.design.posts
        station, available = posts.station_of(post), posts.available[post]
        items = [design.items[design.pair_item[pair]][1] for pair in pairs]
        where = f" at {station}" if len(posts.stations) > 1 else ""
        by = listed((f"{abs(gap):.1f}" for gap in marks), 12)
        linked = self.estimates.severity.yardstick.of_post(post).linked
        others, caution = _others([posts.raters[other] for other in linked])
        return self._finding(
            "rater_severe_on_items" if marks[0] < 0 else "rater_lenient_on_items",
            100 * abs(marks.sum()) / available,
            f"marks {'item' if len(pairs) == 1 else 'items'} {listed(items, 12)}{where} "
            f"{'lower' if marks[0] < 0 else 'higher'} than {others}, unlike the other items: "
            f"by {by} of the station's {available:g} marks.{caution}",
            "The raters may read these items differently. Agree what each mark needs, and reword the item.",
            level="info",
            station=station,
            items=items,
        )
