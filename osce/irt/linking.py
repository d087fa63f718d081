"""Whether raters can be compared: they can only through candidates whom they have in common."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from osce.findings import Finding
from osce.irt.grouping import Indices
from osce.ratings import Ratings


def components(left: Indices, right: Indices) -> tuple[Indices, Indices]:
    """The connected group of each node of a two-sided graph, given as the two ends of each edge."""
    lefts, nodes = left.max() + 1, left.max() + right.max() + 2
    edges = coo_array((np.ones(len(left)), (left, right + lefts)), shape=(nodes, nodes))
    labels = connected_components(edges, directed=False)[1].astype(np.intp)
    return labels[:lefts], labels[lefts:]


def rater_groups(ratings: Ratings) -> dict[str, int]:
    """Each rater's group, from 1. Where there are items, only they count: the model sees nothing else."""
    scores = ratings.item_scores
    if scores.empty:
        scores = ratings.rated_scores
    if scores.empty:
        return {}
    rater, names = pd.factorize(scores["rater"], sort=True)
    groups, _ = components(rater, pd.factorize(scores["candidate"])[0])
    return {str(name): int(group) + 1 for name, group in zip(names, groups, strict=True)}


def linking_findings(groups: dict[str, int]) -> list[Finding]:
    if (count := len(set(groups.values()))) < 2:
        return []
    message = (
        f"The raters are not linked: they fall into {count} groups with no candidate in common. A strict group of "
        "raters cannot be told from a weak group of candidates, so compare raters, and abilities, only within a group."
    )
    return [Finding(code="raters_not_linked", level="warning", topic="linking", message=message)]
