"""What the model's own draws leave out of the doubt about a rater's gap."""

import numpy as np

from osce.effects.model import MARKS, RATERS, RatingsModel
from osce.exam.grouping import Floats, averaging, times

_MOST_SPREAD = 0.5
"""Of raters' slopes on ability, as a share of the usual slope. With more, some would mark the abler lower."""


def levels_with_doubt(model: RatingsModel) -> tuple[Floats, Floats]:
    """Two sets of draws with the means of `model.levels`, and doubt about each post's own candidates added.

    The first has the likeliest errors. The second's hold however far raters differ, even where there are few.
    """
    means = model.levels.mean(axis=2, keepdims=True)
    cautious = np.split(model.mean_part(model.posts.rating_post, *RATERS, cautious=True), 2, axis=2)[0] - means
    sds, more = _from_own_candidates(model) * _share_kept(model), np.zeros_like(cautious)
    more[:, MARKS] = sds[:, None] * np.random.default_rng(0).normal(size=more[:, MARKS].shape)
    return model.levels + _mirrored(more), means + _mirrored(cautious + more)


def _mirrored(errors: Floats) -> Floats:
    return np.concatenate([errors, -errors], axis=2)


def _share_kept(model: RatingsModel) -> Floats:
    """For each post, how much of whatever moves its mean mark is left in its estimate after pooling."""
    error = model.variance_of_a_rating / np.bincount(model.posts.rating_post, model.weights)
    return np.asarray(model.severity_variance / (model.severity_variance + error))


def _from_own_candidates(model: RatingsModel) -> Floats:
    """For each post, the SD of what it owes to seeing able or weak candidates.

    Some raters' marks rise more steeply with ability than others'. In an able circuit they seem lenient.
    """
    posts, ability = model.posts, model.ability_elsewhere(model.posts.rater)
    rows = np.flatnonzero(~np.isnan(ability))
    post, means = posts.rating_post[rows], averaging(posts.rating_post[rows], len(posts))
    x, y = (each[rows] - times(means, each[rows])[post] for each in (ability, posts.rating_score))
    run, rise = (np.bincount(post, x * each, len(posts)) for each in (x, y))
    known = run > 1e-9
    if (freedom := len(rows) - 2 * known.sum()) <= 0 or rise.sum() <= 0 or known.sum() < 2:
        return np.zeros(len(posts))
    usual, by_own_slopes = rise.sum() / run.sum(), (rise[known] ** 2 / run[known]).sum()
    # By the method of moments (DerSimonian and Laird 1986).
    beyond_chance = by_own_slopes - usual * rise.sum() - (known.sum() - 1) * (y @ y - by_own_slopes) / freedom
    spread = np.sqrt(max(beyond_chance, 0) / (run.sum() - run @ run / run.sum())) / usual
    abilities = model.abilities[posts.rating_candidate[rows]]
    return np.asarray(min(spread, _MOST_SPREAD) * np.abs(times(means, abilities - abilities.mean())))
