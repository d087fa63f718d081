"""How much of a gap between levels is due to which raters marked them, where the links can show it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from osce.effects.fairness.observed import Estimates, Margins
from osce.effects.mixed import Posterior, Term
from osce.effects.model import MARKS, RatingsModel
from osce.exam.choices.settings import Settings
from osce.exam.facets import FACETS
from osce.exam.grouping import Floats, Indices, Truths, components, group_sums, membership
from osce.standard.scoring.allowances import place_among

_MOST_UNLINKED = 0.05
"""The share of a comparison that may lie between clusters, as when a few more of one group were in one circuit."""
_MOST_IN_OWN_VARIANTS = 0.5
_ENDLESS = 1e6


class RatersPart:
    """The raters are not pooled here, since that would hide among them a leniency that a whole site shares."""

    def __init__(self, model: RatingsModel, margins: Margins, settings: Settings) -> None:
        posts, rated = model.posts, margins.scores.ratings
        self._model, self._margins, self._at_random = model, margins, settings.linking.allocated_at_random
        names = [(posts.station_of(p), posts.raters[rater]) for p, rater in enumerate(posts.rater)]
        self._post = place_among(rated, names)

    @cached_property
    def _people(self) -> dict[str, tuple[Indices, Truths]]:
        """By personal facet: each rating's level, and for each panel whether those people changed raters enough."""
        posts, found = self._model.posts, {}
        for name in (facet.name for facet in FACETS if facet.personal and facet.name in posts.facets):
            level, panel = posts.facets[name].codes.astype(np.intp), posts.panel[posts.rating_post]
            rows, is_crossed = np.flatnonzero(level >= 0), np.zeros(posts.panel.max() + 1, dtype=bool)
            if len(rows):
                level[rows] = np.unique(level[rows] * len(is_crossed) + panel[rows], return_inverse=True)[1]
                joined = components(posts.rating_post[rows], level[rows])[1][level[rows]]
                is_crossed = (
                    np.bincount(panel[rows][np.unique(joined, return_index=True)[1]], None, len(is_crossed)) == 1
                )
            found[name] = level, is_crossed
        return found

    @cached_property
    def _posterior(self) -> Posterior:
        """A simulated patient is allowed for at a station where they can be told from the raters."""
        model, terms = self._model, []
        for name, (level, is_crossed) in self._people.items():
            kept = np.where(is_crossed[model.posts.panel[model.posts.rating_post]], level, -1)
            if (kept >= 0).any():
                terms.append(Term.of(name, np.unique(np.append(kept, -1), return_inverse=True)[1][:-1] - 1, "fixed"))
        return replace(model.unpooled(), outcomes=model.outcomes[:, [MARKS]]).with_terms(*terms).posterior

    def of(self, level: Indices, weights: Floats, facet: str = "") -> Estimates:
        """Each of the scores' ratings has a level, or -1, and a weight in that level's mean."""
        rated, posts = self._margins.scores.ratings, self._model.posts
        weights = np.where(level >= 0, weights, 0)
        level, totals = np.maximum(level, 0), np.bincount(np.maximum(level, 0), weights)
        shares = weights / np.maximum(totals, 1e-12)[level]
        seen = self._post >= 0
        on_posts = csr_array(
            ((shares * rated["share"].to_numpy())[seen], (self._post[seen], level[seen])), (len(posts), len(totals))
        ).toarray()
        everyone = on_posts @ totals / totals.sum()
        # A station's raters are known only against each other, and each variant's are apart from the others'.
        in_panel = everyone / np.maximum(np.bincount(posts.panel, everyone), 1e-12)[posts.panel]
        contrasts = on_posts - in_panel[:, None] * group_sums(on_posts, posts.panel)[posts.panel]
        is_known = self._is_linked(contrasts) & self._has_company(on_posts, facet)
        value, error = np.full((2, len(totals)), np.nan)
        if is_known.any():
            value[is_known], error[is_known] = self._estimated(contrasts[:, is_known])
        # What the board has taken off is no longer in the scores.
        allowed = np.nan_to_num((rated["percent"] - self._margins.scores.as_marked.ratings["percent"]).to_numpy())
        value += np.bincount(level, shares * allowed) - weights @ allowed / totals.sum()
        return Estimates(value, error, np.full(len(totals), _ENDLESS))

    def _estimated(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """The little that lies between clusters is left out of the value, so all that it could be is in the error."""
        effects, knowable = self._posterior.draws("post")[:, MARKS], self._knowable(contrasts)
        draws, left_out = knowable.T @ effects, (contrasts - knowable).T @ effects
        return draws.mean(axis=1), np.sqrt(draws.var(axis=1) + (left_out**2).mean(axis=1))

    def _is_linked(self, contrasts: Floats) -> Truths:
        between = np.abs(group_sums(contrasts, self._model.links.cluster)).sum(axis=0) / 2
        return np.asarray(self._at_random | (between <= _MOST_UNLINKED))

    def _knowable(self, contrasts: Floats) -> Floats:
        return contrasts if self._at_random else self._model.links.knowable @ contrasts

    def _has_company(self, on_posts: Floats, facet: str) -> Truths:
        """Whether most of a level's marks come from stations whose raters can be set against another level's."""
        in_panels = np.asarray(membership(self._model.posts.panel).T @ on_posts)
        is_shared = (in_panels > 0).sum(axis=1) > 1
        if facet in self._people:
            is_shared &= self._people[facet][1]
        return np.asarray(is_shared @ in_panels > _MOST_IN_OWN_VARIANTS * in_panels.sum(axis=0))
