"""The programs for a whole exam, without sampling, against their models written plainly and uncentred."""

import os
from unittest import mock

import cmdstanpy
import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from pytest import approx
from scipy import stats
from scipy.special import logsumexp

from osce.effects.direct import Direct
from osce.effects.posts import Posts
from osce.exam.grouping import group_means, zero_sum_runs
from osce.irt.programs.pooled import Pooled
from osce.irt.programs.pooling import pooled, width
from osce.irt.programs.totals import Totals
from osce.irt.sampling.toolchain import compiled
from tests import support
from tests.support import item_marks, ragged_marks, read, totals

EXAMS = {
    "ragged": ragged_marks(),
    "one station": item_marks(candidates=6, raters=3),
    "one rater, yes or no": item_marks(candidates=6, raters=1).assign(score=lambda marks: marks["score"] // 2, max=1),
}


@pytest.fixture(scope="module")
def stan(cache):
    with mock.patch.dict(os.environ):
        yield {name: cmdstanpy.CmdStanModel(exe_file=compiled(name, cache, print)) for name in ("pooled", "totals")}


def normal(values, sd):
    return stats.norm.logpdf(values, scale=sd).sum()


def half_normal(normal_scores, scale):
    return stats.halfnorm.ppf(stats.norm.cdf(normal_scores), scale=scale)


class Case:
    """A program's parameters as one vector. Those that sum to zero take an orthonormal basis of their own."""

    def __init__(self, sizes, positive, zero_sum):
        self.sizes, self.positive, self.zero_sum = sizes, positive, zero_sum

    def named(self, point):
        named = dict(zip(self.sizes, np.split(point, np.cumsum(list(self.sizes.values()))), strict=False))
        for name in self.zero_sum:
            named[name] = scipy.linalg.helmert(self.sizes[name] + 1).T @ named[name]
        return named | {name: np.exp(named[name]) for name in self.positive}

    def points(self):
        return np.random.default_rng(0).normal(0, 0.5, (3, sum(self.sizes.values())))


def log_volume(function, point, step=1e-5):
    jacobian = np.array([function(point + move) - function(point - move) for move in step * np.eye(len(point))]) / (
        2 * step
    )
    sign, log_determinant = np.linalg.slogdet(jacobian @ jacobian.T)
    assert sign == 1
    return log_determinant / 2


def with_their_mean(values, raw, spread, group):
    """The model centres some effects. The means that it takes off are sampled too, and touch nothing."""
    return values + spread * group_means(raw[:, None], group)[group, 0]


@pytest.mark.parametrize("exam", EXAMS)
def test_centring_leaves_the_pooled_posterior_as_it_is(stan, exam):
    design = support.design(EXAMS[exam])
    coordinates, cluster = Pooled(design), design.direct.candidate_cluster
    data = coordinates.stan_data()
    raw = {
        "ability": "J",
        "performance": "P",
        "severity": "R",
        "consistency": "R",
        "interaction": "C",
        "rater_step": "U",
    }
    sizes = {"spread_raw": 6} | {f"{name}_raw": data[size] for name, size in raw.items()}
    sizes |= {
        "cluster_level": data["G"] - 1,
        "station_mean": data["S"],
        "item_logit": data["I"] + data["V"],
        "log_slope": data["I"] - 1,
    }
    case = Case(sizes, [], ["cluster_level", "log_slope"])
    assert len(coordinates.variances()) == sum(sizes.values())

    def effects(point):
        named = case.named(point)
        spread = half_normal(named["spread_raw"], 0.5)
        found = {name: v[:, 0] for name, v in coordinates.effects({n: v[:, None] for n, v in named.items()}).items()}
        found["cluster_mean"] = group_means(found["ability"][:, None], cluster)[:, 0]
        found["within"] = with_their_mean(
            found["ability"] - found["cluster_mean"][cluster], named["ability_raw"], spread[0], cluster
        )
        everyone = np.zeros(data["R"], int)
        found["uncentred"] = with_their_mean(found["log_consistency"], named["consistency_raw"], spread[4], everyone)
        return pd.Series(found | {"spread": spread, "station_mean": named["station_mean"]})

    def plain(e):
        spreads = zip((e.within, e.form, e.severity, e.interaction, e.uncentred, e.rater_step), e.spread, strict=True)
        total = sum(normal(*pair) for pair in spreads) + normal(e.spread, 0.5) + normal(e.cluster_mean, 0.5)
        total += normal(e.station_mean, 1) + normal(e.difficulty - e.station_mean[design.item_station], 1)
        total += normal(e.log_discrimination, 0.5) + normal(e.item_step, 1)
        item_step, rater_step = (
            zero_sum_runs(design.item_steps) @ e.item_step,
            zero_sum_runs(design.use_steps) @ e.rater_step,
        )
        for c, j, p, category in zip(design.pair, design.candidate, design.performance, design.category, strict=True):
            i, r = design.pair_item[c], design.pair_rater[c]
            steps = item_step[design.item_step_slices[i]] + rater_step[design.use_step_slices[design.pair_use[c]]]
            above = e.ability[j] + (e.form[p] if data["P"] else 0) - e.difficulty[i] - e.severity[r] - e.interaction[c]
            logits = np.cumsum([0, *(1.7 * np.exp(e.log_discrimination[i] + e.log_consistency[r]) * (above - steps))])
            total += logits[category] - logsumexp(logits)
        return total

    def flat(point):
        return np.concatenate(effects(point).drop(["ability", "log_consistency"]).tolist())

    def by_stan(point):
        return stan["pooled"].log_prob(case.named(point), data, sig_figs=18).iloc[0]

    constants = [by_stan(point).iloc[0] - plain(effects(point)) - log_volume(flat, point) for point in case.points()]
    assert constants == approx([constants[0]] * 3, abs=1e-5)
    point, move, _ = case.points()
    assert [effects(point)[name].sum() for name in ("log_discrimination", "log_consistency", "cluster_mean")] == approx(
        [0] * 3
    )

    # Stan has its own basis for what sums to zero, so the gradient is tried along everything else.
    move = move * np.repeat([name not in case.zero_sum for name in sizes], list(sizes.values()))
    slope = (by_stan(point + 1e-6 * move).iloc[0] - by_stan(point - 1e-6 * move).iloc[0]) / 2e-6
    assert by_stan(point).iloc[1:] @ move == approx(slope, rel=1e-5)


@pytest.mark.parametrize("marks", [ragged_marks(), totals(candidates=6)], ids=["ragged", "single marking"])
def test_the_model_of_totals_is_a_plain_multivariate_normal(stan, marks):
    direct = Direct(posts := Posts.of(read(marks).scores))
    coordinates, cluster = Totals(direct), direct.candidate_cluster
    data, station = coordinates.stan_data(), posts.station[posts.rating_post]
    sizes = {
        "spread_raw": 2,
        "noise": data["S"],
        "raters_share": 1,
        "ability_raw": data["J"],
        "severity_raw": data["Q"],
    }
    case = Case(sizes | {"cluster_level": data["G"] - 1, "level": data["S"]}, ["noise"], ["cluster_level"])
    assert len(coordinates.variances()) == sum(case.sizes.values())

    def named(point):
        found = case.named(point)
        return found | {"raters_share": 0.02 + 0.98 / (1 + np.exp(-found["raters_share"][0]))}

    def effects(point):
        p, matrices = named(point), coordinates._matrices
        spread = half_normal(p["spread_raw"], 1)
        severity = pooled(p["severity_raw"], matrices["unseen_severity"], spread[1], data["on_severity"])
        shared = matrices["cluster_posts"] @ severity
        centred = p["ability_raw"] - group_means(p["ability_raw"][:, None], cluster)[cluster, 0]
        within = width(spread[0], data["on_ability"]) * centred
        found = {"severity": severity, "within": with_their_mean(within, p["ability_raw"], spread[0], cluster)}
        found |= {"cluster_mean": p["cluster_level"] + shared - shared.mean(), "share": [p["raters_share"]]}
        found |= {"mean": p["level"] + group_means(severity[:, None], posts.station)[:, 0]}
        return found | {"spread": spread, "noise": p["noise"]}

    def plain(e):
        ability = e["within"] - group_means(e["within"][:, None], cluster)[cluster, 0] + e["cluster_mean"][cluster]
        expected = e["mean"][station] + ability[posts.rating_candidate] - e["severity"][posts.rating_post]
        (share,), together = e["share"], np.equal.outer(posts.rating_performance, posts.rating_performance)
        covariance = e["noise"][station] ** 2 * ((1 - share) * together + share * np.eye(len(station)))
        total = stats.multivariate_normal.logpdf(posts.rating_score / posts.rating_score.std(), expected, covariance)
        total += normal(e["within"], e["spread"][0]) + normal(e["severity"], e["spread"][1])
        total += normal(e["spread"], 1) + normal(e["cluster_mean"], 1) + stats.beta.logpdf(share, 2, 2)
        return total + stats.lognorm.logpdf(e["noise"], 0.75, scale=np.exp(-0.5)).sum()

    constants = [
        stan["totals"].log_prob(named(point), data, sig_figs=18).iloc[0, 0]
        - plain(effects(point))
        - log_volume(lambda at: np.concatenate(list(effects(at).values())), point)
        for point in case.points()
    ]
    assert constants == approx([constants[0]] * 3, abs=1e-5)


def test_circuits_of_unequal_size_hide_only_what_their_raters_share():
    """Any other direction is one that the scores do see, and scaling it by the spread makes Stan diverge."""
    marks = pd.concat([totals(raters=1, candidates=n).assign(circuit=n) for n in (8, 10)]).iloc[1:]
    marks[["candidate", "rater"]] = marks[["candidate", "rater"]].add(marks["circuit"].astype(str), axis=0)
    unseen = Totals(Direct(Posts.of(read(marks).scores)))._matrices["unseen_severity"]
    stations, circuits = 3, 2
    assert (unseen @ unseen.T).toarray() == approx(np.eye(stations + circuits - 1))
