"""The model of station totals: what stan/totals.stan samples, and its estimates in percentage points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from osce.effects.direct import Direct
from osce.exam.grouping import Floats, averaging, contrasts, for_stan, membership, times
from osce.findings.about_sampling import Parameter
from osce.irt.parameters import of_totals
from osce.irt.programs.pooling import Pool, Pools, centred, levels, spreads, unseen_severity


@dataclass(frozen=True)
class TotalsDraws:
    ability: Floats
    severity: Floats
    """Of each post: only what can be known of it."""
    spreads: Floats
    """Of ability and severity, then each station's noise."""


class Totals:
    program = "totals"

    def __init__(self, direct: Direct) -> None:
        self.direct, posts = direct, direct.posts
        self._unit = max(float(posts.rating_score.std()), 1)
        self._cluster, self._post = direct.candidate_cluster, membership(posts.rating_post)
        self._cluster_posts = csr_array(averaging(self._cluster[posts.rating_candidate]) @ self._post)
        # As if noise were half of the variance.
        error = 0.5 / len(posts.rating_post)
        ability = Pool(levels(self._cluster), error * len(posts.candidates), self._cluster)
        severity = Pool(unseen_severity(posts.station, self._cluster_posts), error * len(posts))
        self.pools = Pools({"ability": ability, "severity": severity})

    def stan_data(self) -> dict[str, Any]:
        posts = self.direct.posts
        means, within = averaging(posts.rating_performance), csr_array(contrasts(posts.rating_performance).T)
        raters, scores = np.bincount(posts.rating_performance), posts.rating_score / self._unit
        matrices = {
            "cluster_posts": self._cluster_posts,
            "station_posts": averaging(posts.station),
            "performance_posts": csr_array(means @ self._post),
            "contrast_posts": csr_array(within @ self._post),
        }
        data = {
            "J": len(posts.candidates),
            "G": self._cluster.max() + 1,
            "S": len(posts.stations),
            "Q": len(posts),
            "P": len(raters),
            "W": within.shape[0],
            "candidate_cluster": self._cluster + 1,
            "candidate": posts.performance_candidate + 1,
            "station": posts.performance_station + 1,
            "contrast_station": np.repeat(posts.performance_station, raters - 1) + 1,
            "mean_score": means @ scores,
            "raters": raters,
            "contrast": within @ scores,
        }
        return data | self.pools.stan_data() | for_stan(matrices)

    def variances(self) -> Floats:
        posts = self.direct.posts
        sizes, clusters = self.pools.sizes, self._cluster.max() + 1
        stations, cluster = 0.5 / np.bincount(posts.performance_station), 0.5 * clusters / len(posts.rating_post)
        return np.concatenate([1 / sizes, stations, [0.3], np.ones(sizes.sum()), [cluster] * (clusters - 1), stations])

    def draws(self, sampled: dict[str, Floats]) -> TotalsDraws:
        spread = spreads(sampled["spread_raw"], 1)
        within, severity = self.pools.by_name(self.pools.effects(sampled["raw"], spread)).values()
        cluster_mean = sampled["cluster_level"] + centred(times(self._cluster_posts, severity))
        ability = centred(within + cluster_mean[self._cluster])
        found = (ability, self.direct.knowable @ severity, np.vstack([spread, sampled["noise"]]))
        return TotalsDraws(*(self._unit * values for values in found))

    def parameter(self, name: str, row: int) -> Parameter:
        return of_totals(self.direct.posts, name, row)
