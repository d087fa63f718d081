"""Honest intervals for the paper's models, where the marks of one rating move together.

Those models take a candidate's marks as independent, given ability. But a good or bad few minutes moves all of a
station's marks together, so they tell less than they seem to. benchmarks/coverage.py measures the result.
"""

from collections import Counter
from statistics import fmean

import numpy as np

from osce.findings.about_models import NOTABLE_DESIGN_EFFECT, intervals_widened
from osce.results import Fit
from osce.results.model import Ability, Curve, Interval, RaterEstimate, RaterModel
from osce.standard.cuts.regression import Z_95


def widened(model: RaterModel) -> RaterModel:
    """With the intervals that allow for its design effect. One that has them, or needs none, is returned as it is."""
    stations, effect = len({item.station for item in model.items}), model.design_effect
    # One station is what the paper's models were made for, so there it takes clear evidence.
    if model.widened_by or effect is None or effect <= (1 if stations > 1 else NOTABLE_DESIGN_EFFECT):
        return model
    assert model.test_error is not None and model.separation is not None
    ratings = _ratings(model)
    # Raters of one performance share its luck, so each further rater adds less than the design effect of ratings says.
    each = max(stations, ratings.total() / len(model.candidates))
    of_ability = 1 + (effect - 1) * (each - 1) / (stations - 1) if stations > 1 else effect
    by, reliability = of_ability**0.5, model.separation.candidates
    # The variance that luck adds to one rating, on the scale of ability.
    luck = (effect - 1) * fmean(row.sd**2 for row in model.candidates) * ratings.total() / len(model.candidates)
    changes = {
        "widened_by": by,
        "candidates": [_ability(row, by) for row in model.candidates],
        "test_error": Curve(ability=model.test_error.ability, value=[by * value for value in model.test_error.value]),
        "raters": [_rater(row, luck / ratings[row.rater], effect) for row in model.raters],
        "separation": model.separation.model_copy(
            update={"candidates": reliability and max(0, 1 - (1 - reliability) * of_ability / effect)}
        ),
    }
    return model.model_copy(update=changes)


def with_widened_intervals(fit: Fit) -> Fit:
    """The fit with its model `widened`, and a finding that says how its intervals stand."""
    if fit.rater_model is None:
        return fit
    model = widened(fit.rater_model)
    others = [finding for finding in fit.findings if finding.code not in ("intervals_too_narrow", "intervals_widened")]
    if model.widened_by and model.widened_by**2 >= NOTABLE_DESIGN_EFFECT:
        others.append(intervals_widened(model.widened_by))
    return fit.model_copy(update={"rater_model": model, "findings": others})


def _ratings(model: RaterModel) -> Counter[str]:
    """How many each rater gave: at each station, as many as the scores on their most marked item."""
    at_post: Counter[tuple[str, str]] = Counter()
    for pair in model.pairs:
        at_post[pair.rater, pair.station] = max(at_post[pair.rater, pair.station], sum(map(sum, pair.counts)))
    by_rater: Counter[str] = Counter()
    for (rater, _), count in at_post.items():
        by_rater[rater] += count
    return by_rater


def _stretched(centre: float, interval: Interval, by: float) -> Interval:
    return centre + by * (interval[0] - centre), centre + by * (interval[1] - centre)


def _ability(row: Ability, by: float) -> Ability:
    low, high = _stretched(row.ability, (row.low, row.high), by)
    return row.model_copy(update={"sd": by * row.sd, "low": low, "high": high})


def _rater(row: RaterEstimate, luck: float, effect: float) -> RaterEstimate:
    """`luck` is the variance of the mean luck of their candidates. Their gap already allows for it."""
    changes = {}
    if row.severity is not None and (interval := row.severity_interval):
        variance = ((interval[1] - interval[0]) / (2 * Z_95)) ** 2
        changes["severity_interval"] = _stretched(row.severity, interval, (1 + luck / variance) ** 0.5)
    if row.consistency and (interval := row.consistency_interval) and interval[0] < interval[1]:
        # On the log scale, which keeps it positive.
        low, high = row.consistency * (np.array(interval) / row.consistency) ** effect**0.5
        changes["consistency_interval"] = (float(low), float(high))
    return row.model_copy(update=changes)
