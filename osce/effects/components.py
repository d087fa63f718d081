"""The variances of the model of ratings, as a plan needs them."""

import numpy as np

from osce.effects.mixed import NOISE
from osce.effects.model import MARKS, RatingsModel
from osce.exam.grouping import Floats
from osce.results.variances import Variances

_FEWEST_SECOND_RATINGS = 20
_OWN_HABITS = ("rater", "post", "outlier")


def variances_of(model: RatingsModel) -> Variances:
    covariances, terms = model.posterior.covariances, model.posterior.terms
    noise = covariances[NOISE][MARKS, MARKS]
    luck = covariances["performance"][MARKS, MARKS] if "performance" in covariances else 0
    second_ratings = len(model.live) - terms["performance"].levels if luck else 0
    slopes = model.slopes[model.slopes > 0]
    in_grades = np.array([0, slopes.mean()]) if len(slopes) else None
    return Variances(
        residual=noise + luck,
        rater_noise=noise if second_ratings >= _FEWEST_SECOND_RATINGS else None,
        severity=_between_raters(model, model.in_marks),
        borderline=None if in_grades is None else _between_raters(model, model.in_marks - in_grades),
        grading=None if in_grades is None else _between_raters(model, in_grades),
    )


def _between_raters(model: RatingsModel, direction: Floats) -> float | None:
    """Where a station has several. What a team shares is left out, since it does not average out over stations."""
    covariances, terms = model.posterior.covariances, model.posterior.terms
    if "post" not in terms:
        return None
    own = [name for name in _OWN_HABITS if name in covariances]
    total = sum(direction @ covariances[name] @ direction * terms[name].matrix.nnz for name in own)
    return float(total / terms["post"].matrix.nnz)
