"""What stan/pooled.stan samples, and how its draws become the model's effects."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import block_array, block_diag, csr_array, diags_array, eye_array, vstack

from osce.exam.grouping import (
    Floats,
    Sparse,
    averaging,
    components,
    for_stan,
    group_sums,
    means_of,
    membership,
    times,
    zero_sum_runs,
)
from osce.irt.curves import D
from osce.irt.design import Design, run_starts, runs
from osce.irt.posterior import Draws
from osce.irt.programs.blocks import score_data
from osce.irt.programs.pooling import centred, levels, pooled, spreads, unseen_severity, width

SPREADS = ("ability", "performance", "severity", "interaction", "consistency", "step")
_SPREAD_SCALE = 0.5
_EFFECTS = (
    *("difficulty", "log_discrimination", "item_step", "severity", "log_consistency", "rater_step"),
    *("ability", "interaction", "form"),
)
"""In the order that the Stan program hands them to the likelihood."""


class Pooled:
    program = "pooled"

    def __init__(self, design: Design, temperature: float = 1) -> None:
        self.design, self.temperature, posts = design, temperature, design.posts
        # With one station, a performance cannot be told from an ability.
        self._several = len(posts.stations) > 1
        self._kept = slice(None if self._several else 0)
        self._cluster = design.direct.candidate_cluster
        self._logit_item = np.repeat(np.arange(len(design.items)), design.item_steps)
        self._item_basis, self._rater_basis = zero_sum_runs(design.item_steps), zero_sum_runs(design.use_steps)
        self._station_performances = np.bincount(posts.performance_station)

    @cached_property
    def _means(self) -> dict[str, Sparse]:
        design, posts = self.design, self.design.posts
        item_step, rater_step = (
            runs(run_starts(steps - 1)[owner], design.pair_steps - 1)
            for steps, owner in ((design.item_steps, design.pair_item), (design.use_steps, design.pair_use))
        )
        means = {
            "cluster_candidates": averaging(self._cluster),
            "cluster_raters": averaging(self._cluster[posts.rating_candidate])
            @ membership(posts.rater[posts.rating_post]),
            "station_raters": averaging(posts.station) @ membership(posts.rater),
            "item_raters": averaging(design.pair_item) @ membership(design.pair_rater),
            "item_pairs": averaging(design.pair_item),
            "item_rater_steps": averaging(item_step) @ membership(rater_step),
            "post_items": averaging(design.pair_post) @ membership(design.pair_item),
            "post_pairs": averaging(design.pair_post),
        }
        return {name: csr_array(matrix) for name, matrix in means.items()}

    @cached_property
    def _unseen(self) -> dict[str, Sparse]:
        """What a set of effects shares is sampled with their items or their cluster, so the scores do not see it."""
        design, posts = self.design, self.design.posts
        panel = components(design.pair_rater, design.pair_item)[0]
        return {
            "performance": levels(posts.performance_station[self._kept], len(posts.stations)),
            "severity": unseen_severity(panel, self._means["cluster_raters"]),
            "interaction": levels(design.pair_item),
            "consistency": levels(panel),
            "step": levels(design.step_shifts()[1]),
            "ability": levels(self._cluster),
        }

    @cached_property
    def _rough(self) -> tuple[Floats, float]:
        """Each rating's logit above its station's mean, and the variance of a mark given the performance."""
        design, rating = self.design, self.design.posts.score_rating
        item = design.pair_item[design.pair]
        above, within = (design.category - means_of(design.category, group)[group] for group in (item, design.pair))
        within -= means_of(within, rating)[rating]
        freedom = len(rating) - len(design.posts.rating_post) - len(design.pair_item) + len(design.posts)
        variance = max(float(within @ within) / freedom if freedom > 0 else 0.7 * above.var(), 0.02)
        return means_of(above, rating) / (D * variance), variance

    @cached_property
    def _performance_parts(self) -> Sparse:
        """By performance: its station's level, its posts' marks, plus their harshness, less the ability."""
        posts = self.design.posts
        ratings, post = averaging(posts.rating_performance), membership(posts.rating_post)
        parts = (ratings @ diags_array(self._rough[0]) @ post, ratings @ post, -membership(posts.performance_candidate))
        return csr_array(vstack([self._unseen["performance"], *(csr_array(part)[self._kept].T for part in parts)]))

    @cached_property
    def _whitening(self) -> Sparse:
        """From independent coordinates to difficulties, then free steps. A rare mark leaves its thresholds vague."""
        design, roots = self.design, []
        for steps, counts in zip(design.item_steps, group_sums(design.pair_counts, design.pair_item), strict=True):
            reach = np.cumsum(counts[steps:0:-1])[::-1] / counts.sum()
            covariance = np.minimum.outer(reach, reach) - np.outer(reach, reach)
            information = self.temperature * counts.sum() * D**2 * covariance + np.eye(steps)
            roots.append(np.linalg.inv(np.linalg.cholesky(information)).T)
        return csr_array(vstack([averaging(self._logit_item), self._item_basis.T]) @ block_diag(roots))

    @cached_property
    def _information(self) -> dict[str, float]:
        """Fisher information, as if every slope were 1. It needs to be right only to within a factor of two or so."""
        design, posts = self.design, self.design.posts
        on_location = self.temperature * D**2 * self._rough[1] * len(design.pair)
        return {
            "on_performance": on_location / len(posts.performance_station),
            "on_interaction": on_location / len(design.pair_item),
            "on_consistency": self.temperature * 0.25 * len(design.pair) / len(posts.raters),
            "on_step": self.temperature * 0.3 * len(design.pair) / len(design.uses),
            "ratings_of_candidate": len(posts.performance_station) / len(posts.candidates),
            "ratings_of_rater": len(posts.rating_post) / len(posts.raters),
        }

    @cached_property
    def _sums(self) -> Sparse:
        design, posts = self.design, self.design.posts
        item, rater, pair = membership(design.pair_item), membership(design.pair_rater), design.threshold_pair
        performances = len(posts.performance_candidate)
        seen = {
            "ability": membership(posts.performance_candidate),
            "form": csr_array(eye_array(performances))[:, self._kept],
        }
        thresholds = {
            "difficulty": item[pair],
            "severity": rater[pair],
            "interaction": membership(pair),
            "item_step": membership(design.threshold_item_step) @ self._item_basis,
            "rater_step": membership(design.threshold_rater_step) @ self._rater_basis,
        }
        rows = (seen, {"log_discrimination": item, "log_consistency": rater}, thresholds)
        return csr_array(block_array([[row.get(name) for name in _EFFECTS] for row in rows]))

    @cached_property
    def _sizes(self) -> dict[str, int]:
        posts = self.design.posts
        return {
            "J": len(posts.candidates),
            "G": self._cluster.max() + 1,
            "S": len(posts.stations),
            "I": len(self.design.items),
            "R": len(posts.raters),
            "Q": len(posts),
            "C": len(self.design.pair_item),
            "P": len(posts.performance_station[self._kept]),
            "U": self._rater_basis.shape[1],
            "V": self._item_basis.shape[1],
        }

    def stan_data(self) -> dict[str, Any]:
        posts = self.design.posts
        indices = {
            "candidate_cluster": self._cluster,
            "item_station": self.design.item_station,
            "post_rater": posts.rater,
            "post_station": posts.station,
            "logit_item": self._logit_item,
        }
        unseen = {f"unseen_{name}": directions for name, directions in self._unseen.items()}
        return (
            score_data(self.design, self.design.performance, self._sums, self.temperature)
            | self._sizes
            | {name: values + 1 for name, values in indices.items()}
            | {"station_performances": self._station_performances}
            | self._information
            | for_stan(
                unseen | {"performance_parts": self._performance_parts} | self._means | {"item_basis": self._whitening}
            )
        )

    def variances(self) -> Floats:
        """A first guess at each sampled value's, so that warm-up need not start by crawling."""
        design, size = self.design, self._sizes
        item = 1 / (1 + self.temperature * np.bincount(design.pair_item, design.pair_scores) / 4)
        spread, raw = [1 / (1 + size[n]) for n in "JPRCRU"], np.ones(sum(size[n] for n in "JPRRCU"))
        clusters = np.full(size["G"] - 1, 0.2 * size["G"] / len(design.posts.rating_post))
        stations = 1 / (1 + np.bincount(design.item_station))
        return np.concatenate([spread, raw, clusters, stations, np.ones(len(self._logit_item)), item[1:]])

    def effects(self, sampled: dict[str, Floats]) -> dict[str, Floats]:
        """The model block of the Stan program, for every draw."""
        means, on = self._means, self._information
        spread = dict(zip(SPREADS, spreads(sampled["spread_raw"], _SPREAD_SCALE), strict=True))
        on_rating = 1 / (1 / on["on_performance"] + self._several * spread["performance"] ** 2)

        def effect(raw: str, name: str, information: Floats | float) -> Floats:
            return pooled(sampled[raw], self._unseen[name], spread[name], information)

        severity = effect("severity_raw", "severity", on["ratings_of_rater"] * on_rating)
        interaction = effect("interaction_raw", "interaction", on["on_interaction"])
        log_consistency = centred(effect("consistency_raw", "consistency", on["on_consistency"]))
        rater_step = effect("rater_step_raw", "step", on["on_step"])

        ability = effect("ability_raw", "ability", on["ratings_of_candidate"] * on_rating)
        cluster_mean = sampled["cluster_level"] + centred(times(means["cluster_raters"], severity))
        ability += (cluster_mean - means["cluster_candidates"] @ ability)[self._cluster]

        log_discrimination = sampled["log_slope"] - centred(times(means["item_raters"], log_consistency))

        narrow, posts = width(spread["performance"], on["on_performance"]), self.design.posts
        trust = narrow**2 * on["on_performance"]
        unit = np.exp(-times(means["post_items"], log_discrimination) - log_consistency[posts.rater])
        harshness = severity[posts.rater] - times(means["station_raters"], severity)[posts.station]
        harshness += times(means["post_pairs"], interaction)
        raw = sampled["performance_raw"]
        unseen = self._unseen["performance"] @ raw
        parts = np.vstack([(spread["performance"] - narrow) * unseen, trust * unit, trust * harshness, trust * ability])
        form = narrow * raw + self._performance_parts.T @ parts

        per_logit = np.sqrt(np.exp(-2 * sampled["log_slope"]) + 0.5)[self._logit_item]
        difficulty, item_step = np.split(
            times(self._whitening, sampled["item_logit"] * per_logit), [len(log_discrimination)]
        )
        level = spread["performance"] * unseen / np.sqrt(self._station_performances)[:, None]
        difficulty += level[self.design.item_station]
        return {
            "difficulty": difficulty - means["item_raters"] @ severity - means["item_pairs"] @ interaction,
            "log_discrimination": log_discrimination,
            "item_step": item_step - means["item_rater_steps"] @ rater_step,
            "severity": severity,
            "log_consistency": log_consistency,
            "rater_step": rater_step,
            "ability": ability,
            "interaction": interaction,
            "form": form,
        }

    def draws(self, sampled: dict[str, Floats]) -> Draws:
        """The origin is the mean ability. Severity is only what can be known of it, which may be nothing."""
        design, direct, effects = self.design, self.design.direct, self.effects(sampled)
        origin = effects["ability"].mean(axis=0)
        ability = effects["ability"] - origin
        location = (effects["difficulty"] - origin)[design.pair_item] + effects["severity"][design.pair_rater]
        location += effects["interaction"]
        return Draws(
            ability=ability,
            severity=direct.over_posts @ direct.knowable @ effects["severity"][design.posts.rater],
            difficulty=self._means["item_pairs"] @ location,
            location=location,
            log_discrimination=effects["log_discrimination"],
            log_consistency=effects["log_consistency"],
            item_step=times(self._item_basis, effects["item_step"]),
            rater_step=times(self._rater_basis, effects["rater_step"]),
            performance=ability[design.posts.performance_candidate[self._kept]] + effects["form"],
            spreads=spreads(sampled["spread_raw"], _SPREAD_SCALE),
        )
