"""Findings about raters. A person is flagged only if the effect is both credible and large enough to matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from osce.findings import Finding, Level, called, listed
from osce.irt.colleagues import Colleagues, Contrast
from osce.irt.design import Design
from osce.irt.fit_statistics import ERRATIC
from osce.irt.grouping import Floats
from osce.irt.models import MODELS
from osce.results.model import RaterEstimate, RaterModel

NOTABLE_POINTS = 5
NOTABLE_ITEM_POINTS = 15
LOW_CONSISTENCY = 0.7
FEWEST_SCORES_FOR_INFIT = 100
NARROW_SPREAD = 0.75


def rater_findings(design: Design, model: RaterModel, colleagues: Colleagues) -> Iterator[Finding]:
    level, habit, rater_of = colleagues.pair_level, colleagues.level, design.pair_rater
    beyond_habit = Contrast(level.own, level.gap - habit.gap[rater_of], level.from_median - habit.from_median[rater_of])
    # Both must hold, or a severe rater would seem lenient on an item that everyone finds easy.
    out_of_line = level.credible & beyond_habit.credible & (level.size * beyond_habit.size > 0)
    out_of_line &= np.minimum(np.abs(level.firm_size), np.abs(beyond_habit.firm_size)) >= NOTABLE_ITEM_POINTS
    item_gaps = np.where(out_of_line & MODELS[model.model].interaction, level.size, 0)
    for index, estimate in enumerate(model.raters):
        if estimate.gap:
            rater = _Rater(design, colleagues, index, estimate)
            yield from filter(None, (rater.severity(), rater.inconsistency(), rater.restricted_range()))
            yield from rater.out_of_line(item_gaps)


@dataclass(frozen=True)
class _Rater:
    design: Design
    colleagues: Colleagues
    index: int
    estimate: RaterEstimate

    def _finding(
        self, code: str, size: float, message: str, advice: str, level: Level = "warning", pairs: Sequence[int] = ()
    ) -> Finding:
        items = [self.design.items[self.design.pair_item[pair]] for pair in pairs]
        return Finding(
            code=code,
            level=level,
            topic="rater",
            subject=self.estimate.rater,
            message=f"{called('Rater', self.estimate.rater)} {message}",
            station=items[0][0] if items else None,
            items=tuple(item for _, item in items),
            size=size,
            advice=advice,
        )

    def _pairs_by_station(self) -> dict[str, list[int]]:
        stations: dict[str, list[int]] = {}
        for pair in np.flatnonzero(self.design.pair_rater == self.index).tolist():
            stations.setdefault(self.design.items[self.design.pair_item[pair]][0], []).append(pair)
        return stations

    def severity(self) -> Finding | None:
        gap, level = self.estimate.gap, self.colleagues.level
        if gap is None or not level.credible[self.index] or abs(level.firm_size[self.index]) < NOTABLE_POINTS:
            return None
        size, (low, high), severe = abs(gap.points), sorted(map(abs, gap.interval)), gap.points < 0
        available = np.mean([self.design.pair_maxima[pairs].sum() for pairs in self._pairs_by_station().values()])
        return self._finding(
            "rater_severe" if severe else "rater_lenient",
            size,
            f"marks about {size:.0f} percentage points {'lower' if severe else 'higher'} than colleagues would mark "
            f"the same candidates (likely {low:.0f} to {high:.0f}). "
            f"That is {size * available / 100:.1f} of a station's {available:.4g} marks.",
            f"Look at the candidates of this rater who {'narrowly failed' if severe else 'narrowly passed'}. "
            "Before the next exam, have the raters mark a few recorded performances together.",
        )

    def inconsistency(self) -> Finding | None:
        consistency, rise, r = self.colleagues.log_consistency, self.colleagues.rise, self.index
        infit, scores = self.estimate.fit.infit, sum(use.scores for use in self.estimate.scales)
        if consistency.credible[r] and np.exp(consistency.firm_size[r]) <= LOW_CONSISTENCY:
            ratio = np.exp(consistency.size[r])
            evidence = (
                f"consistency is {ratio:.0%} of theirs. Strong candidates get {rise.own[r]:.0f} points more than weak "
                f"ones from this rater, and {rise.theirs[r]:.0f} more from colleagues"
            )
            size = abs(rise.size[r]) / 2
        elif infit >= ERRATIC and scores >= FEWEST_SCORES_FOR_INFIT:
            # A model with no consistency parameter shows it as misfit.
            size = self.colleagues.spread.own[r] * (np.sqrt(infit) - 1)
            evidence = f"infit is {infit:.2f}, so a mark strays about {size:.0f} points further than expected"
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

    def out_of_line(self, item_gaps: Floats) -> Iterator[Finding]:
        marks, stations = item_gaps * self.design.pair_maxima / 100, self._pairs_by_station()
        for station, own in stations.items():
            available = self.design.pair_maxima[own].sum()
            for sign, code, word in ((-1, "rater_severe_on_items", "lower"), (1, "rater_lenient_on_items", "higher")):
                if pairs := sorted((p for p in own if sign * marks[p] > 0), key=lambda p: -abs(marks[p])):
                    names = [self.design.items[self.design.pair_item[p]][1] for p in pairs]
                    where = f" at {station}" if len({name for name, _ in self.design.items}) > 1 else ""
                    by = listed((f"{abs(marks[p]):.1f}" for p in pairs), 12)
                    yield self._finding(
                        code,
                        100 * abs(marks[pairs].sum()) / available,
                        f"marks {'item' if len(pairs) == 1 else 'items'} {listed(names, 12)}{where} {word} than "
                        f"colleagues do, unlike the other items: by {by} of the station's {available:g} marks.",
                        "The raters may read these items differently. Agree what each mark needs, and reword the item.",
                        "info",
                        pairs,
                    )
