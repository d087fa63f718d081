"""The statistics on draws, against hand calculations and cases with exact answers."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from osce.irt.comparison import accuracy
from osce.irt.comparison.criteria import difference_error, pointwise_loo
from osce.irt.comparison.preference import comparison_findings
from osce.irt.curves import ability_density
from osce.irt.estimates.fit_statistics import mean_squares, separation_reliability
from osce.irt.estimates.predictions import Predictions, pointwise_waic
from osce.irt.posterior import Draws
from osce.results.comparison import Compared
from tests import support
from tests.support import item_marks, on_disk, ragged_marks


def test_loo_and_waic_against_exact_leave_one_out_for_a_normal_mean():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 1, 30)
    log_likelihood = stats.norm.logpdf(y[:, None], rng.normal(y.mean(), 30**-0.5, 8000))
    exact = -2 * stats.norm.logpdf(y, (y.sum() - y) / 29, np.sqrt(1 + 1 / 29))
    loo, pareto_k = pointwise_loo(log_likelihood)
    assert loo == approx(exact, abs=0.03)
    assert pointwise_waic(log_likelihood) == approx(exact, abs=0.03)
    assert pareto_k.max() < 0.5


def test_pareto_k_is_high_for_a_score_that_carries_its_own_parameter():
    log_likelihood = stats.norm.logpdf(0, np.random.default_rng(0).normal(0, 1, (1, 4000)))
    assert pointwise_loo(np.vstack([log_likelihood, np.zeros(4000)]))[1] == approx([0.9, 0], abs=0.25)


def test_infit_and_outfit_by_hand():
    """Two yes/no scores of 1, whose chances were 1/2 and 1/5."""
    design = support.design("candidate,rater,item,score,max\na,R,Q,1,1\nb,R,Q,1,1\n")
    zero = np.zeros((1, 2))
    ability = np.array([[0, 0], [np.log(1 / 4) / 1.7] * 2])
    (fit,) = mean_squares(Predictions.of(design, Draws(ability, *[zero] * 7, zero[:0], zero[:0]), 0), np.array([0, 0]))
    assert (fit.infit, fit.outfit) == approx(((0.25 + 0.64) / (0.25 + 0.16), (0.25 / 0.25 + 0.64 / 0.16) / 2))


def test_separation_is_the_share_of_true_variance_whatever_the_origin_and_unit():
    rng = np.random.default_rng(0)
    draws = rng.normal(0, 0.8**0.5, (2000, 1)) + rng.normal(0, 0.2**0.5, (2000, 400))
    moved = rng.lognormal(0, 0.5, 400) * draws + rng.normal(0, 1, 400)
    assert separation_reliability(moved, np.zeros(2000, dtype=int)) == approx(0.8, abs=0.02)
    assert separation_reliability(moved, np.zeros(2000, dtype=int), inflation=2) == approx(0.6, abs=0.04)
    assert separation_reliability(moved[:2], np.array([0, 1])) is None


def test_the_density_is_scipys():
    abilities = np.random.default_rng(0).normal(0, 1, 50)
    density = ability_density(abilities)
    assert density.value == approx(stats.gaussian_kde(abilities)(density.ability))


def test_a_differences_error_allows_for_scores_that_go_together():
    differences = np.array([1.0, 1, -1, -1])
    assert difference_error(differences, np.array([0, 1, 0, 1])) == approx(np.sqrt(4 * 4 / 3))
    assert difference_error(differences, np.array([0, 0, 1, 1])) == approx(np.sqrt(2 * 8))


@pytest.mark.parametrize(("behind", "error", "words"), [(50, 10, "beyond"), (50, 30, "within"), (3, 0.5, "within")])
def test_the_preferred_model_and_whether_its_lead_is_noise(behind, error, words):
    rows = [
        Compared(model="interaction", converged=True, loo=100 + behind, loo_difference=behind, loo_difference_se=error),
        Compared(model="gmfrm", converged=False),
        Compared(model="mfrm", converged=True, loo=100, loo_difference=0, loo_difference_se=0),
    ]
    preferred, not_converged, *_ = comparison_findings(rows, 1000)
    assert preferred.subject == "mfrm"
    assert f"is {words} noise" in preferred.message
    assert "gmfrm" in not_converged.message


def test_the_experiment_is_scaled_down_for_short_exams():
    sizes = [accuracy.sample_sizes(support.design(item_marks(items=items))) for items in (1, 6, 30, 45)]
    assert sizes == [[], [3, 6], [15, 30], [20, 40]]


def test_each_candidate_keeps_so_many_random_scores():
    candidate = support.design(ragged_marks()).candidate
    kept = accuracy.random_scores(candidate, 5, np.random.default_rng(0))
    assert len(set(kept)) == len(kept)
    assert list(np.bincount(candidate[kept])) == list(np.minimum(np.bincount(candidate), 5))


def test_the_accuracy_experiment_of_uto_et_al(shared, paper):
    design, model = support.design(*on_disk(shared / "uto2024" / "scores.csv")), paper.rater_model
    estimates = {
        "ability": [row.ability for row in model.candidates],
        "severity": [row.severity for row in model.raters],
        "difficulty": [row.difficulty for row in model.items],
        "location": [row.severity for row in sorted(model.pairs, key=lambda pair: int(pair.rater))],
        "performance": [],
        "spreads": [],
        "log_discrimination": np.log([row.discrimination for row in model.items]),
        "log_consistency": np.log([row.consistency for row in model.raters]),
        "item_step": [row.steps for row in model.items],
        "rater_step": [row.steps for row in model.raters],
    }
    means = Draws(**{name: np.reshape(values, (-1, 1)) for name, values in estimates.items()})
    estimators = {"interaction": accuracy.by_model(design, means), "averaging": accuracy.by_averaging(design)}
    runs = [accuracy.experiment(design, estimators, seed) for seed in range(4)]
    for name, published in (("interaction", (0.893, 0.956)), ("averaging", (0.809, 0.914))):
        assert np.mean([[row.mean for row in run[name]] for run in runs], axis=0) == approx(published, abs=0.012)
    assert all(row.p_value < 0.01 for row in runs[0]["averaging"])
