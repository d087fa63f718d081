"""A linear mixed model of correlated outcomes, on arrays. It is a list of terms, so a new effect is data.

    posterior = fit(outcomes, [Term.of("station", station, "fixed"), Term.of("rater", rater)])
    posterior.means("rater"), posterior.draws("rater"), posterior.residuals

docs/methods.md has the arithmetic. `osce.effects.model` lists the terms of an exam.
"""

from osce.effects.mixed.posterior import Posterior, fit
from osce.effects.mixed.terms import NOISE, Term

__all__ = ["NOISE", "Posterior", "Term", "fit"]
