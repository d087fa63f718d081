"""Candidates' profiles over the domains: the data of stan/profiles.stan, and its working for every draw at once."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from osce.exam.grouping import Floats, Sparse, group_means, group_sums, means_of, membership
from osce.irt.curves import D
from osce.irt.design import Design
from osce.irt.programs.pooling import centred, spreads
from osce.irt.programs.rough import USUAL_LUCK, Rough

_NEGLIGIBLE_LOADING = 0.1


class Profiles:
    """A profile is a candidate's contrasts between the domains. Arrays of them hold one contrast after another."""

    def __init__(self, design: Design, rough: Rough, temperature: float, on_performance: float) -> None:
        """`on_performance` is roughly what the scores say about one performance."""
        self.design, self._candidates, self.contrasts = design, len(design.candidates), design.loadings.shape[1]
        posts, self.pair_loadings = design.posts, design.loadings[design.pair_item]
        self._post_loadings = group_means(self.pair_loadings, design.pair_post)
        # Within a rating, domains are set directly against each other.
        within = self.pair_loadings - self._post_loadings[design.pair_post]
        information = temperature * D**2 * rough.variance * (within.T * design.pair_scores) @ within
        evidence = temperature * D * group_sums(within[design.pair] * rough.residual[:, None], design.candidate)
        # Between performances, luck comes in the way.
        between = group_means(self._post_loadings[posts.rating_post], posts.rating_performance)
        logit = rough.logit - means_of(rough.logit, posts.rating_post)[posts.rating_post]
        logit = means_of(
            logit - means_of(logit, posts.rating_candidate)[posts.rating_candidate], posts.rating_performance
        )
        weighted = between / (USUAL_LUCK**2 + 1 / on_performance)
        self._information = (information + between.T @ weighted) / self._candidates
        self._evidence = centred(evidence + group_sums(weighted * logit[:, None], posts.performance_candidate))

    def on_ratings(self) -> Sparse:
        """Roughly, the matrix from the profiles to what they add to each rating as a whole."""
        posts, columns = self.design.posts, self.contrasts * self._candidates
        loadings = self._post_loadings[posts.rating_post]
        rating, contrast = np.nonzero(abs(loadings) > _NEGLIGIBLE_LOADING)
        places = rating, contrast * self._candidates + posts.rating_candidate[rating]
        return csr_array((loadings[rating, contrast], places), shape=(len(loadings), columns))

    def contrasts_by_rating(self) -> Sparse:
        """The matrix from the profiles to each contrast of each rating's candidate."""
        firsts = self._candidates * np.arange(self.contrasts)[:, None]
        return membership((firsts + self.design.posts.rating_candidate).ravel(), self.contrasts * self._candidates)

    def stan_data(self) -> dict[str, Any]:
        return {"E": self.contrasts, "on_profile": self._information, "evidence": self._evidence}

    def variances(self) -> Floats:
        """Of the spread, the shape's diagonal, the tilt, the rest of the shape, and the profiles."""
        count, candidates = self.contrasts, self._candidates
        # These are on the large side, since where domains do not differ the scores say little of any of them.
        guesses = [8 / (40 + candidates), 30 / (40 + candidates), 20 / (80 + candidates), 60 / (60 + candidates), 1]
        return np.repeat(guesses, [min(count, 1), count, count, count * (count - 1) // 2, count * (candidates - 1)])

    def effects(self, sampled: dict[str, Floats], standing: Floats, scale: float) -> dict[str, Floats]:
        """`standing` is each ability over the spread of abilities. `root` has a matrix for each draw."""
        count, draws = self.contrasts, standing.shape[1]
        if not count:
            return {"profile": standing[:0], "domain_spread": standing[:0]}
        spread = spreads(sampled["domain_spread_raw"], scale)
        root = spread[0, :, None, None] * _shape(sampled["shape_diagonal"], sampled["shape_below"])
        narrow = np.linalg.inv(np.linalg.cholesky(np.eye(count) + root @ self._information @ root.mT))
        suggested = self._evidence @ root.mT + standing.T[:, :, None] * sampled["tilt"].T[:, None, :]
        # Stan writes an array of vectors with the array's index running fastest.
        raw = sampled["profile_raw"].T.reshape(draws, self._candidates, count)
        profile = (raw + suggested @ narrow.mT) @ narrow @ root
        return {"profile": profile.T.reshape(-1, draws), "domain_spread": spread, "root": root, "tilt": sampled["tilt"]}

    def of_domains(self, effects: dict[str, Floats], ability: Floats) -> dict[str, Floats]:
        """The fields of `Draws` that are about domains. A domain's ability is the mean of what its items see."""
        if not self.contrasts:
            return {}
        design, draws = self.design, ability.shape[1]
        tests = design.domains.tests(design.items)[:, : len(design.domains.names)] * design.item_weights[:, None]
        loadings = (tests / tests.sum(axis=0)).T @ design.loadings
        by_domain = ability + np.tensordot(loadings, effects["profile"].reshape(self.contrasts, -1, draws), 1)
        own = effects["root"] @ loadings.T
        shared = effects["spreads"][0, :, None, None] + effects["tilt"].T[:, None, :] @ own
        return {
            "profile": effects["profile"],
            "domain_ability": by_domain.reshape(-1, draws),
            "domain_correlation": _correlations(own.mT @ own + shared.mT @ shared),
        }


def _shape(log_diagonal: Floats, below: Floats) -> Floats:
    count = len(log_diagonal)
    root = np.eye(count) * np.exp(log_diagonal.T)[:, None, :]
    root[(slice(None), *np.tril_indices(count, -1))] = below.T
    return np.asarray(root * np.sqrt(count / (root**2).sum(axis=(1, 2), keepdims=True)))


def _correlations(covariance: Floats) -> Floats:
    """From a matrix for each draw, a row for each pair of domains, in the order of `itertools.combinations`."""
    first, second = np.triu_indices(covariance.shape[1], 1)
    sd = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
    return np.asarray(covariance[:, first, second] / (sd[:, first] * sd[:, second])).T
