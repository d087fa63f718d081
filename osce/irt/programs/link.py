"""The link from an exam's own scale to that of its anchors: its data in stan/pooled.stan, and its working.

The exam is sampled on its own scale, as it is with no anchors. The link adds an origin and a unit, which are free.
Wherever the anchors are laid end to end, difficulties come first, then log discriminations, and then free steps.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from osce.exam.grouping import Floats, for_stan, membership, times, zero_sum_runs
from osce.irt.design import Design, run_starts, runs
from osce.irt.posterior import Draws
from osce.irt.programs.terms import Term, spread_names

DRIFT = 0.05
"""How far an item or a station may move between sittings with no cause. It is added to each one's error."""


class Link:
    def __init__(self, design: Design, terms: tuple[Term, ...]) -> None:
        self.design, self._terms = design, terms
        self.stations = design.anchors.stations if design.anchors else []
        self.anchors = anchors = [anchor for station in self.stations for anchor in station.items]
        number = {name: i for i, name in enumerate(design.items)}
        self.item = np.array([number[s.station, anchor.item] for s in self.stations for anchor in s.items], np.intp)
        self.station = np.repeat(np.arange(len(self.stations)), [len(s.items) for s in self.stations] or 0)
        steps = np.array([len(anchor.steps) for anchor in anchors], np.intp)
        self._step_anchor = np.repeat(np.arange(len(anchors)), np.maximum(steps - 1, 0))
        self._free_steps = runs(run_starts(design.item_steps - 1)[self.item], np.maximum(steps - 1, 0))
        self.anchor_of = np.concatenate([np.tile(np.arange(len(anchors)), 2), self._step_anchor])
        """The anchor that each value belongs to."""

        # A reported discrimination is a mean, which lies above the middle of its logarithm.
        slopes = [np.log(anchor.discrimination) - anchor.discrimination_error**2 / 2 for anchor in anchors]
        free = zero_sum_runs(steps[steps > 0]).T @ np.array([step for anchor in anchors for step in anchor.steps])
        self._values = np.concatenate([[anchor.difficulty for anchor in anchors], slopes, free])
        errors = [[anchor.difficulty_error for anchor in anchors], [anchor.discrimination_error for anchor in anchors]]
        self.error = np.hypot(np.concatenate([*errors, [anchors[a].step_error for a in self._step_anchor]]), DRIFT)

        parts = [[(e.station, e.exam) for e in (s.level, s.slope, s.stretch)] for s in self.stations]
        own, self._shared = np.reshape(parts, (-1, 3, 2)).T
        self.station_error, self._stretch_error = np.hypot(own[:2].ravel(), DRIFT), own[2]
        # This year's consistencies are centred, though their raters' true mean is not exactly that of all raters.
        self._slope_share = np.array([(term.adds_to == "slope") / len(design.raters) for term in terms])
        self._centre()

    def _centre(self) -> None:
        """The stations' errors and the origin are sampled from where the items put them, in units of their doubt."""
        count, stations = len(self.anchors), len(self.stations)
        self._group = np.concatenate([self.station, stations + self.station])
        weights = csr_array(membership(self._group, 2 * stations).T @ diags_array(self.error[: 2 * count] ** -2))
        of_items = weights.sum(axis=1)
        self._width = (of_items + self.station_error**-2) ** -0.5
        self._means = csr_array(diags_array(self._width**2) @ weights)
        of_level = 1 / (1 / of_items + self.station_error**2)[:stations]
        self._origin_width = float(of_level.sum() ** -0.5) if stations else 0
        share = self._origin_width**2 * of_level / of_items[:stations]
        self._origin_weights = share[self.station] * self.error[:count] ** -2

    def stan_data(self) -> dict[str, Any]:
        items, free = len(self.design.items), int((self.design.item_steps - 1).sum())
        return for_stan({"anchor_means": self._means}) | {
            "A": len(self.anchors),
            "B": len(self.stations),
            "W": len(self._free_steps),
            "anchored": np.concatenate([self.item, items + free + self.item, items + self._free_steps]) + 1,
            "anchor_station": self.station + 1,
            "step_station": self.station[self._step_anchor] + 1,
            "anchor": self._values,
            "anchor_error": self.error,
            "station_error": self.station_error,
            "stretch_error": self._stretch_error,
            "shared_error": self._shared,
            "slope_share": self._slope_share,
            "station_width": self._width,
            "origin_weights": self._origin_weights,
            "origin_width": self._origin_width,
        }

    def variances(self) -> Floats:
        """Of the origin, the unit, and the errors that anchors share."""
        if not self.anchors:
            return np.empty(0)
        return np.array([2, 0.01 / len(self.stations) + 0.03 / len(self.anchors), *[1] * (3 + 3 * len(self.stations))])

    def effects(self, sampled: dict[str, Floats], own: dict[str, Floats], spread: Floats) -> dict[str, Floats]:
        """`own` has the items' effects, and `spread` each term's. A departure is a value less its anchor."""
        if not self.anchors:
            return {}
        (level, slope, unit), shared, at = self._shared[..., None], sampled["shared_raw"], self.station
        stretch = self._stretch_error[:, None] * sampled["stretch_raw"] + unit * shared[2]
        log_unit = sampled["link_raw"][1] - stretch.mean(axis=0)
        log_units = (log_unit + stretch)[at]
        in_slopes = np.sqrt(slope**2 + self._slope_share @ spread**2)
        difficulty, log_slope, steps = np.split(self._values[:, None], [len(at), 2 * len(at)])
        apart = difficulty - np.exp(log_units) * own["difficulty"][self.item] - level[at] * shared[0]
        origin = self._origin_weights @ apart + self._origin_width * sampled["link_raw"][0]
        of_slopes = log_slope - own["log_discrimination"][self.item] + log_units - in_slopes[at] * shared[1]
        left = np.vstack([apart - origin, of_slopes])
        of_stations = times(self._means, left) + self._width[:, None] * sampled["station_raw"]
        of_steps = steps - np.exp(log_units)[self._step_anchor] * own["item_step"][self._free_steps]
        return {
            "origin": origin[None],
            "log_unit": log_unit[None],
            "departure": -np.vstack([left - of_stations[self._group], of_steps]),
            "station_departure": -of_stations,
        }

    def on_earlier_scale(self, draws: Draws, effects: dict[str, Floats], mean_ability: Floats) -> Draws:
        """From draws whose origin is the `mean_ability`."""
        if not self.anchors:
            return draws
        unit = np.exp(effects["log_unit"])
        origin = effects["origin"] + unit * mean_ability
        places = ("ability", "difficulty", "location", "performance", "domain_ability")
        distances = ("severity", "item_step", "rater_step", "profile")
        on_slopes = {term.name for term in self._terms if term.adds_to == "slope"}
        in_logits = [[name not in on_slopes] for name in spread_names(self._terms)[: len(draws.spreads)]]
        return replace(
            draws,
            **{name: origin + unit * getattr(draws, name) for name in places},
            **{name: unit * getattr(draws, name) for name in distances},
            log_discrimination=draws.log_discrimination - effects["log_unit"],
            spreads=draws.spreads * np.where(in_logits, unit, 1),
            bare_difficulty=effects["origin"] + unit * effects["difficulty"],
            departure=effects["departure"],
            station_departure=effects["station_departure"],
        )
