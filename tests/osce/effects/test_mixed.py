"""The arithmetic of the mixed model, against dense matrices, quadrature and statsmodels. All data are simulated."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.stats import norm

from osce.effects.mixed import NOISE, Term, fit

KNOWN = {
    NOISE: np.array([[30, 1.5], [1.5, 0.4]]),
    "rater": np.array([[25, 1.1], [1.1, 0.1]]),
    "drift": np.array([[4, -0.1], [-0.1, 0.05]]),
    "performance": np.array([[40, 2], [2, 0.3]]),
    "candidate": np.array([[60, 3], [3, 0.3]]),
}


def awkward(candidates=14):
    """Double marking of some, missing ratings, missing marks and grades, a slope, and stations of unequal noise."""
    rng = np.random.default_rng(1)
    rows = [
        (j, s, 3 * s + r)
        for j in range(candidates)
        for s in rng.permutation(3)[: 2 + j % 2]
        for r in rng.permutation(3)[: rng.integers(1, 4)]
    ]
    candidate, station, rater = np.array(rows).T
    weights = np.array([1, 0.5, 2])[station]
    terms = [
        Term.of("station", station, "fixed"),
        Term.of("rater", rater),
        Term.of("drift", np.where(station > 0, rater - 3, -1), times=rng.normal(size=len(rows))),
        Term.of("performance", pd.factorize(3 * candidate + station)[0], "nested", weights**-0.5),
        Term.of("candidate", candidate, "nested"),
    ]
    outcomes = [60, 3] + rng.multivariate_normal([0, 0], KNOWN[NOISE], len(rows)) / np.sqrt(weights)[:, None]
    for term in terms[1:]:
        outcomes += term.matrix @ rng.multivariate_normal([0, 0], KNOWN[term.name], term.levels)
    outcomes[rng.random(outcomes.shape) < [0.05, 0.25]] = np.nan
    return outcomes, terms, weights


class ByHand:
    """Generalised least squares on the whole covariance matrix. The first term is the fixed one."""

    def __init__(self, outcomes, terms, weights, covariances):
        seen, identity = ~np.isnan(outcomes).ravel(), np.eye(outcomes.shape[1])
        self.y = outcomes.ravel()[seen]
        fixed, *random = (np.kron(term.matrix.toarray(), identity)[seen] for term in terms)
        self.z = np.hstack(random)
        self.g = block_diag(*(np.kron(np.eye(term.levels), covariances[term.name]) for term in terms[1:]))
        v = self.z @ self.g @ self.z.T + np.kron(np.diag(1 / weights), covariances[NOISE])[seen][:, seen]
        w = np.linalg.inv(v)
        self.p = w - w @ fixed @ np.linalg.solve(fixed.T @ w @ fixed, fixed.T @ w)
        self.deviance = np.linalg.slogdet(v)[1] + np.linalg.slogdet(fixed.T @ w @ fixed)[1] + self.y @ self.p @ self.y

    @property
    def means(self):
        return self.g @ self.z.T @ self.p @ self.y

    @property
    def covariance(self):
        return self.g - self.g @ self.z.T @ self.p @ self.z @ self.g


def test_given_the_variances_the_posterior_is_exact():
    outcomes, terms, weights = awkward()
    posterior, by_hand = fit(outcomes, terms, weights, covariances=KNOWN), ByHand(outcomes, terms, weights, KNOWN)
    names = [term.name for term in terms[1:]]
    assert np.concatenate([posterior.means(name) for name in names]).ravel() == approx(by_hand.means, abs=1e-3)
    draws = np.concatenate([posterior.draws(name) for name in names]).reshape(len(by_hand.means), -1)
    assert draws.mean(axis=1) == approx(by_hand.means, abs=1e-3)
    assert draws.std(axis=1) == approx(np.sqrt(np.diag(by_hand.covariance)), rel=0.12)
    total = np.ones(len(draws)) * (np.arange(len(draws)) < 18)
    assert (total @ draws).std() == approx(np.sqrt(total @ by_hand.covariance @ total), rel=0.1)


def test_residuals_are_the_noise_that_is_left():
    outcomes, terms, weights = awkward()
    by_hand, seen = ByHand(outcomes, terms, weights, KNOWN), ~np.isnan(outcomes)
    noise = np.kron(np.diag(1 / weights), KNOWN[NOISE])[seen.ravel()][:, seen.ravel()]
    residuals = fit(outcomes, terms, weights, covariances=KNOWN).residuals
    assert residuals[seen] == approx(noise @ by_hand.p @ by_hand.y, abs=1e-3)
    assert np.isnan(residuals[~seen]).all()


def test_no_other_variances_are_likelier():
    outcomes, terms, weights = awkward()
    found = fit(outcomes, terms, weights, prior=1e-4).likeliest_covariances

    def deviance(roots):
        covariances = {name: root @ root.T for name, root in zip(found, roots.reshape(-1, 2, 2), strict=True)}
        return ByHand(outcomes, terms, weights, covariances).deviance

    start = np.linalg.cholesky(list(found.values())).ravel()
    assert minimize(deviance, start, options={"maxiter": 4}).fun == approx(deviance(start), abs=0.02)
    assert deviance(start) < ByHand(outcomes, terms, weights, KNOWN).deviance - 1


def crossed(candidates, stations, raters, severity, seed=0):
    rng = np.random.default_rng(seed)
    candidate, station = np.divmod(np.arange(candidates * stations), stations)
    rater = station * raters + rng.permuted(np.tile(np.arange(candidates) % raters, (stations, 1)), axis=1).T.ravel()
    marks = 3 * station + rng.normal(0, 8, candidates)[candidate] + rng.normal(0, severity, stations * raters)[rater]
    table = pd.DataFrame({"candidate": candidate, "station": station, "rater": rater})
    terms = [Term.of("station", station, "fixed"), Term.of("rater", rater), Term.of("candidate", candidate, "nested")]
    return table.assign(marks=marks + rng.normal(0, 10, len(marks))), terms


def test_one_outcome_is_what_statsmodels_gives():
    table, terms = crossed(40, 4, 4, 6)
    formulas = {name: f"0 + C({name})" for name in ("candidate", "rater")}
    theirs = smf.mixedlm("marks ~ C(station)", table, groups=np.ones(len(table)), vc_formula=formulas).fit()
    ours = fit(table[["marks"]].to_numpy(), terms, prior=1e-4).likeliest_covariances
    assert [ours[name].item() for name in (*formulas, NOISE)] == approx([*theirs.vcomp, theirs.scale], rel=0.005)
    given = fit(table[["marks"]].to_numpy(), terms, covariances=ours)
    assert np.concatenate([given.means(name) for name in formulas]).ravel() == approx(
        theirs.random_effects[1].to_numpy(), abs=0.02
    )


def test_few_raters_variance_is_integrated_over_though_its_likeliest_value_is_zero():
    table, terms = crossed(40, 3, 2, 0, seed=2)
    outcomes, ones = table[["marks"]].to_numpy(), np.ones(len(table))
    assert fit(outcomes, terms, prior=1e-4).likeliest_covariances["rater"] < 0.01
    posterior, gap = fit(outcomes, terms), np.array([1, -1, 0, 0, 0, 0])
    # The prior of the SD is a half-normal scale, over the root of a chi-square on two degrees of freedom.
    sds, roots = np.linspace(0.02, 30, 150), np.linspace(0.005, 6, 600)
    prior = (norm.pdf(sds[:, None] * roots, scale=0.5 * outcomes.std()) * roots**2 * np.exp(-(roots**2) / 2)).sum(
        axis=1
    )
    fits = [ByHand(outcomes, terms, ones, posterior.likeliest_covariances | {"rater": [[sd**2]]}) for sd in sds]
    chances = prior * np.exp((fits[0].deviance - np.array([each.deviance for each in fits])) / 2)
    means, variances = np.array([(gap @ each.means[:6], gap @ each.covariance[:6, :6] @ gap) for each in fits]).T
    mean = np.average(means, weights=chances)
    draws = gap @ posterior.draws("rater")[:, 0]
    assert draws.std() == approx(np.sqrt(np.average(variances + (means - mean) ** 2, weights=chances)), rel=0.15)
    assert draws.mean() == approx(mean, abs=0.15)
    assert draws.std() > 1


def test_it_is_the_same_every_time_and_in_any_units():
    outcomes, terms, weights = awkward()
    first, again = (fit(outcomes, terms, weights).draws("rater") for _ in range(2))
    assert (first == again).all()
    scaled = fit(outcomes * [0.01, 20] + 7, terms, weights).draws("rater")
    assert scaled / np.array([0.01, 20])[:, None] == approx(first, abs=1e-3)


@pytest.mark.parametrize("outcomes", ["all alike", "fitted exactly", "grade follows marks", "two grades"])
def test_degenerate_outcomes_give_finite_effects(outcomes):
    table, terms = crossed(12, 3, 2, 5)
    marks = table["marks"].to_numpy()
    columns = {
        "all alike": [0 * marks, 0 * marks + 3],
        "fitted exactly": [table["candidate"] + 10.0 * table["rater"], table["candidate"] % 3],
        "grade follows marks": [marks, marks / 20],
        "two grades": [marks, np.where(np.arange(len(marks)) < 2, marks, np.nan)],
    }[outcomes]
    posterior = fit(np.column_stack(columns), terms)
    assert np.isfinite(posterior.draws("rater")).all()
    if outcomes == "fitted exactly":
        assert np.diff(posterior.means("rater")[:, 0])[::2] == approx(9.3, abs=0.7)


def test_terms_that_cannot_be_fitted_are_refused():
    table, terms = crossed(6, 2, 2, 5)
    with pytest.raises(ValueError, match="name of its own"):
        fit(table[["marks"]].to_numpy(), [*terms, terms[1]])
    with pytest.raises(ValueError, match="one level"):
        fit(table[["marks"]].to_numpy(), [terms[0], Term.of("some", np.arange(12) - 1, "nested")])
