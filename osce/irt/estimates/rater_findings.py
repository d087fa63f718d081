"""How raters use the items. A person is flagged only if the effect is both credible and large enough to matter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from osce.exam.grouping import Floats
from osce.findings import about_raters
from osce.findings.about_raters import LOW_CONSISTENCY, NARROW_SPREAD, NOTABLE_ITEM_POINTS, OnItems
from osce.findings.finding import Finding
from osce.irt.estimates.fit_statistics import ERRATIC
from osce.irt.estimates.of_items import Estimates
from osce.results.model import RaterEstimate

FEWEST_SCORES_FOR_INFIT = 100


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
            linked = estimates.yardstick.of_rater(index).linked
            rater = _Rater(estimates, index, estimate, [raters[other] for other in linked])
            if not estimates.uninformative[index]:
                yield from filter(None, (rater.inconsistency(), rater.restricted_range()))
            yield from rater.out_of_line(item_marks)


@dataclass(frozen=True)
class _Rater:
    estimates: Estimates
    index: int
    estimate: RaterEstimate
    peers: list[RaterEstimate]

    @property
    def _who(self) -> tuple[str, list[str]]:
        return self.estimate.rater, [peer.rater for peer in self.peers]

    def inconsistency(self) -> Finding | None:
        consistency, rise, r = self.estimates.colleagues.log_consistency, self.estimates.colleagues.rise, self.index
        assert self.estimate.fit is not None
        infit, scores = self.estimate.fit.infit, sum(use.scores for use in self.estimate.scales)
        usual_infit = float(np.median([peer.fit.infit for peer in self.peers if peer.fit]))
        # Marking all or nothing lowers the parameter too, but sets strong and weak candidates further apart.
        if consistency.credible[r] and np.exp(consistency.firm_size[r]) <= LOW_CONSISTENCY and rise.size[r] < 0:
            ratio = np.exp(consistency.size[r])
            return about_raters.rater_inconsistent(*self._who, ratio, rise.own[r], rise.theirs[r])
        # A model with no consistency parameter shows it as misfit.
        if infit >= ERRATIC * max(1, usual_infit) and scores >= FEWEST_SCORES_FOR_INFIT:
            stray = self.estimates.colleagues.spread.own[r] * (np.sqrt(infit) - 1)
            return about_raters.rater_misfit(*self._who, infit, usual_infit, stray)
        return None

    def restricted_range(self) -> Finding | None:
        spread, r, use = self.estimates.colleagues.spread, self.index, self.estimate.scales[0]
        if not spread.credible[r] or spread.own[r] > NARROW_SPREAD * (spread.own[r] - spread.firm_size[r]):
            return None
        if self._only_at_level_stations():
            return None
        mark, share = use.marks[np.argmax(use.shares)], max(use.shares)
        return about_raters.rater_restricted_range(*self._who, mark, share, spread.own[r], spread.theirs[r])

    def _only_at_level_stations(self) -> bool:
        posts = self.estimates.design.posts
        return set(map(posts.station_of, posts.of_rater(self.index))) <= self.estimates.unvarying.level_stations

    def out_of_line(self, marks: Floats) -> Iterator[Finding]:
        """`marks` has the gap of each pair that is out of line, and is zero for the rest."""
        for post in self.estimates.yardstick.judged_posts(self.index):
            own = np.flatnonzero(self.estimates.design.pair_post == post).tolist()
            for sign in (-1, 1):
                if pairs := sorted((p for p in own if sign * marks[p] > 0), key=lambda p: -abs(marks[p])):
                    yield self._on_items(post, pairs, marks[pairs])

    def _on_items(self, post: int, pairs: list[int], marks: Floats) -> Finding:
        design, posts = self.estimates.design, self.estimates.design.posts
        on = OnItems(
            station=posts.station_of(post),
            among_stations=len(posts.stations) > 1,
            gaps=[(design.items[design.pair_item[pair]][1], gap) for pair, gap in zip(pairs, marks, strict=True)],
            available=posts.available[post],
            peers=[posts.raters[other] for other in self.estimates.yardstick.of_post(post).linked],
        )
        found = about_raters.rater_severe_on_items if marks[0] < 0 else about_raters.rater_lenient_on_items
        return found(self.estimate.rater, on)
