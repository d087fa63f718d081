"""What plain means say of the scores. It guides how `pooled` is sampled, and has no effect on the posterior."""

from dataclasses import dataclass

from osce.exam.grouping import Floats, means_of
from osce.irt.curves import D
from osce.irt.design import Design

USUAL_LUCK = 0.4
"""The SD of a candidate's performances, in logits, in published OSCEs."""


@dataclass(frozen=True)
class Rough:
    logit: Floats
    """Of each rating, above its station's mean."""
    residual: Floats
    """Each score's category, less what its pair and its rating lead one to expect."""
    variance: float
    """Of a mark, given the performance."""

    @classmethod
    def of(cls, design: Design) -> "Rough":
        rating, item = design.posts.score_rating, design.pair_item[design.pair]
        above, within = (design.category - means_of(design.category, group)[group] for group in (item, design.pair))
        within -= means_of(within, rating)[rating]
        freedom = len(rating) - len(design.posts.rating_post) - len(design.pair_item) + len(design.posts)
        variance = max(float(within @ within) / freedom if freedom > 0 else 0.7 * above.var(), 0.02)
        return cls(means_of(above, rating) / (D * variance), within, variance)
