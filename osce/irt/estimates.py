"""Posterior means and 95% intervals, with the names attached."""

from dataclasses import dataclass

import numpy as np

from osce.irt.colleagues import Colleagues, Marking
from osce.irt.curves import ability_density, ability_grid, category_probabilities, fisher_information, standard_error
from osce.irt.design import Design
from osce.irt.fit_statistics import design_effect, mean_squares, separation, surprises
from osce.irt.grouping import Floats, group_sums
from osce.irt.posterior import Draws
from osce.irt.posts import Posts
from osce.irt.predictions import Predictions
from osce.results.model import (
    Ability,
    Curve,
    Gap,
    Interval,
    ItemEstimate,
    Observed,
    PairEstimate,
    RaterEstimate,
    RaterModel,
    ScaleUse,
)

_SCORES_IN_A_BAND = 5
_MOST_BANDS = 5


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


class Estimates:
    def __init__(self, design: Design, draws: Draws, seed: int) -> None:
        self._design, self._draws, self._means = design, draws, draws.mean()
        kept, self.posts = draws.thinned(), Posts(design)
        self._predictions = Predictions.of(design, draws.affordable(design), seed)
        self.marking = Marking.of(self.posts, kept)
        self.colleagues = Colleagues(self.posts, kept, self.marking)

    def added_to(self, model: RaterModel) -> RaterModel:
        ability = self._means.ability[:, 0]
        effect = design_effect(self.posts, self._predictions)
        found = {
            "waic": self._predictions.waic,
            "ppp": self._predictions.ppp,
            "ability_range": (ability.min(), ability.max()),
            "design_effect": effect,
            "separation": separation(self.posts, self._draws, effect),
            "ability_density": ability_density(ability),
            "test_error": self._test_error(ability_grid(ability)),
            "unexpected": surprises(self._design, self._predictions),
            "candidates": self._abilities(),
            "raters": self._raters(),
            "items": self._items(),
            "pairs": self._pairs(),
        }
        return RaterModel.model_validate(dict(model) | found)

    def _test_error(self, grid: Floats) -> Curve:
        """For a candidate with the average share of each rater's marks on each item."""
        design, information = self._design, np.zeros_like(grid)
        for pair, scores in enumerate(design.pair_scores):
            slope, thresholds = self._means.curve(design, pair)
            chances = category_probabilities(grid, slope, thresholds[:, 0])
            information += scores / len(design.candidates) * fisher_information(chances, slope[0])
        return Curve(ability=grid.tolist(), value=standard_error(information).tolist())

    def _abilities(self) -> list[Ability]:
        ability, sd = _Summary.of(self._draws.ability), self._draws.ability.std(axis=1, ddof=1)
        return [
            Ability(
                candidate=name,
                ability=ability.means[j],
                sd=sd[j],
                low=ability.intervals[j][0],
                high=ability.intervals[j][1],
                group=self._design.candidate_group[j] + 1,
            )
            for j, name in enumerate(self._design.candidates)
        ]

    def _items(self) -> list[ItemEstimate]:
        design, draws = self._design, self._draws
        difficulty, steps = _Summary.of(draws.difficulty), _Summary.of(draws.item_step)
        discrimination = _Summary.of(np.exp(draws.log_discrimination))
        given = group_sums(design.pair_counts, design.pair_item)
        expected = group_sums(self._predictions.expected_counts, design.pair_item)
        fits = mean_squares(self._predictions, design.pair_item[design.pair])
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
                scores=given[i].sum(),
                shares=_shares(given[i], design.item_steps[i]),
                expected_shares=_shares(expected[i], design.item_steps[i]),
                fit=fits[i],
            )
            for i, (station, item) in enumerate(design.items)
        ]

    def _pairs(self) -> list[PairEstimate]:
        design = self._design
        location, gap = _Summary.of(self._draws.location), _Summary.of(self.colleagues.pair_level.gap)
        return [
            PairEstimate(
                station=design.items[item][0],
                item=design.items[item][1],
                rater=design.raters[rater],
                severity=location.means[c],
                severity_interval=location.intervals[c],
                gap=gap.gap(c),
                observed=self._observed(c),
            )
            for c, (item, rater) in enumerate(zip(design.pair_item, design.pair_rater, strict=True))
        ]

    def _observed(self, pair: int) -> list[Observed]:
        design = self._design
        scores, categories = design.pair_score_slices[pair], len(design.marks(pair))
        ability, given = self._means.ability[design.candidate[scores], 0], design.category[scores]
        bands = np.array_split(np.argsort(ability), np.clip(len(given) // _SCORES_IN_A_BAND, 1, _MOST_BANDS))
        return [
            Observed(ability=ability[band].mean(), counts=np.bincount(given[band], minlength=categories).tolist())
            for band in bands
        ]

    def _raters(self) -> list[RaterEstimate]:
        design, draws = self._design, self._draws
        severity, consistency = _Summary.of(draws.severity), _Summary.of(np.exp(draws.log_consistency))
        gap, scales = _Summary.of(self.colleagues.level.gap), self._scale_uses()
        fits = mean_squares(self._predictions, design.pair_rater[design.pair])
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
                colleagues=len(self.posts.colleagues(r)),
                fit=fits[r],
            )
            for r, name in enumerate(design.raters)
        ]

    def _scale_uses(self) -> list[list[ScaleUse]]:
        """Each rater's scales, the most used first."""
        design, steps = self._design, _Summary.of(self._draws.rater_step)
        given = group_sums(design.pair_counts, design.pair_use)
        on_same_items = group_sums(design.pair_counts, design.pair_item)[design.pair_item]
        others = group_sums(on_same_items, design.pair_use) - given
        expected = group_sums(self._predictions.expected_counts, design.pair_use)
        by_rater: list[list[ScaleUse]] = [[] for _ in design.raters]
        for use, (rater, scale) in enumerate(design.uses):
            own_steps, top = steps.steps(design.use_step_slices[use]), design.use_steps[use]
            by_rater[rater].append(
                ScaleUse(
                    marks=list(design.scales[scale]),
                    scores=given[use].sum(),
                    shares=_shares(given[use], top),
                    expected_shares=_shares(expected[use], top),
                    colleague_shares=_shares(others[use], top) if others[use].any() else None,
                    steps=own_steps.means,
                    step_intervals=own_steps.intervals,
                )
            )
        return [sorted(uses, key=lambda use: -use.scores) for uses in by_rater]


def _shares(counts: Floats, top_category: int) -> list[float]:
    return [float(count / counts.sum()) for count in counts[: top_category + 1]]
