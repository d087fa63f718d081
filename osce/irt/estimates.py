"""Posterior means and 95% intervals, with the names attached."""

from dataclasses import dataclass

import numpy as np

from osce.irt.design import Design
from osce.irt.gaps import Gaps
from osce.irt.grouping import Floats
from osce.irt.posterior import Draws
from osce.results import Ability, Gap, Interval, ItemEstimate, PairEstimate, RaterEstimate, ScaleUse


@dataclass(frozen=True)
class _Summary:
    means: list[float]
    intervals: list[Interval]

    @classmethod
    def of(cls, draws: Floats) -> "_Summary":
        low, high = np.quantile(draws, [0.025, 0.975], axis=1).tolist()
        return cls(draws.mean(axis=1).tolist(), list(zip(low, high, strict=True)))

    def steps(self, run: slice) -> "_Summary":
        """A yes/no scale's one step is fixed at zero, and is not reported."""
        return _Summary(self.means[run], self.intervals[run]) if run.stop - run.start > 1 else _Summary([], [])

    def gap(self, index: int) -> Gap | None:
        return None if np.isnan(self.means[index]) else Gap(points=self.means[index], interval=self.intervals[index])


def abilities(design: Design, draws: Draws) -> list[Ability]:
    ability, sd = _Summary.of(draws.ability), draws.ability.std(axis=1, ddof=1)
    return [
        Ability(
            candidate=name,
            ability=ability.means[j],
            sd=sd[j],
            low=ability.intervals[j][0],
            high=ability.intervals[j][1],
            group=design.candidate_group[j] + 1,
        )
        for j, name in enumerate(design.candidates)
    ]


def items(design: Design, draws: Draws) -> list[ItemEstimate]:
    difficulty, steps = _Summary.of(draws.difficulty), _Summary.of(draws.item_step)
    discrimination = _Summary.of(np.exp(draws.log_discrimination))
    return [
        ItemEstimate(
            station=station,
            item=item,
            marks=list(design.scales[design.item_scale[i]]),
            difficulty=difficulty.means[i],
            difficulty_interval=difficulty.intervals[i],
            discrimination=discrimination.means[i],
            discrimination_interval=discrimination.intervals[i],
            steps=steps.steps(design.item_step_slices[i]).means,
        )
        for i, (station, item) in enumerate(design.items)
    ]


def pairs(design: Design, draws: Draws, gaps: Gaps) -> list[PairEstimate]:
    location, gap = _Summary.of(draws.location), _Summary.of(gaps.pairs)
    return [
        PairEstimate(
            station=design.items[item][0],
            item=design.items[item][1],
            rater=design.raters[rater],
            severity=location.means[c],
            severity_interval=location.intervals[c],
            gap=gap.gap(c),
        )
        for c, (item, rater) in enumerate(zip(design.pair_item, design.pair_rater, strict=True))
    ]


def raters(design: Design, draws: Draws, gaps: Gaps) -> list[RaterEstimate]:
    severity, consistency = _Summary.of(draws.severity), _Summary.of(np.exp(draws.log_consistency))
    gap, scales = _Summary.of(gaps.raters), _scale_uses(design, _Summary.of(draws.rater_step))
    return [
        RaterEstimate(
            rater=name,
            severity=severity.means[r],
            severity_interval=severity.intervals[r],
            consistency=consistency.means[r],
            consistency_interval=consistency.intervals[r],
            steps=scales[r][0].steps,
            scales=scales[r],
            gap=gap.gap(r),
        )
        for r, name in enumerate(design.raters)
    ]


def _scale_uses(design: Design, steps: _Summary) -> list[list[ScaleUse]]:
    """Each rater's scales, the most used first."""
    given = np.zeros((len(design.pair_item), design.item_steps.max() + 1))
    np.add.at(given, (design.pair, design.category), 1)
    by_rater: list[list[ScaleUse]] = [[] for _ in design.raters]
    for use, (rater, scale) in enumerate(design.uses):
        marks, own_pairs = design.scales[scale], design.pair_use == use
        same_items = np.isin(design.pair_item, design.pair_item[own_pairs])
        own, others = (given[rows, : len(marks)].sum(axis=0) for rows in (own_pairs, same_items & ~own_pairs))
        own_steps = steps.steps(design.use_step_slices[use])
        by_rater[rater].append(
            ScaleUse(
                marks=list(marks),
                scores=own.sum(),
                shares=(own / own.sum()).tolist(),
                colleague_shares=(others / others.sum()).tolist() if others.any() else None,
                steps=own_steps.means,
                step_intervals=own_steps.intervals,
            )
        )
    return [sorted(uses, key=lambda use: -use.scores) for uses in by_rater]
