"""Each candidate's ability in each domain, and how those abilities correlate."""

from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from osce.exam.grouping import membership, times
from osce.irt.design import Design
from osce.irt.estimates import summary
from osce.irt.posterior import Draws
from osce.results.model import Ability, DomainAbility, DomainCorrelation


def abilities(design: Design, draws: Draws) -> list[Ability]:
    """Overall, and in each domain in which the candidate has a mark."""
    rows = summary.abilities(design.links, draws.ability)
    if not len(draws.domain_ability):
        return rows
    scored = membership(design.candidate).T @ membership(design.pair_item[design.pair])
    marks = times(csr_array(scored), design.domains.tests(design.items))
    by_domain = np.split(draws.domain_ability, len(design.domains.names))
    found = {
        name: summary.abilities(design.links, own) for name, own in zip(design.domains.names, by_domain, strict=True)
    }
    return [
        row.model_copy(
            update={"domains": [_in(name, own[j]) for d, (name, own) in enumerate(found.items()) if marks[j, d]]}
        )
        for j, row in enumerate(rows)
    ]


def _in(domain: str, row: Ability) -> DomainAbility:
    return DomainAbility(domain=domain, ability=row.ability, sd=row.sd, low=row.low, high=row.high)


def correlations(design: Design, draws: Draws) -> list[DomainCorrelation]:
    if not len(draws.domain_correlation):
        return []
    found = summary.Summary.of(draws.domain_correlation)
    rows = zip(combinations(design.domains.names, 2), found.means, found.intervals, strict=True)
    return [DomainCorrelation(domains=pair, correlation=mean, interval=interval) for pair, mean, interval in rows]
