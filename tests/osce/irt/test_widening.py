"""The paper's models over several stations, against known truth. All data here are simulated."""

import numpy as np
import pytest
from pytest import approx

from osce.findings.finding import Finding
from osce.irt.estimates.widening import widened, with_widened_intervals
from osce.planning.simulate import Plan, simulate_exam
from osce.results import Fit
from tests.support import codes

EXAM = simulate_exam(Plan(candidates=60, stations=3, items=8, raters=2, marked_by=2, luck=0.8))


@pytest.fixture(scope="module")
def stored(fitted):
    """As an earlier version left it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("osce.irt.estimates.widening.widened", lambda model: model)
        result = fitted(EXAM.scores, name="interaction")
    fit = Fit(rater_model=result.rater_model, findings=result.findings)
    return Fit.model_validate_json(fit.model_dump_json(exclude={"rater_model": {"widened_by"}}))


def held(model, exam=EXAM):
    truth, ability = [row["ability"] for row in exam.truth["candidates"]], [row.ability for row in model.candidates]
    scaled = np.polyval(np.polyfit(truth, ability, 1), truth)
    return np.mean([row.low < true < row.high for row, true in zip(model.candidates, scaled, strict=True)])


def test_widened_intervals_hold_the_truth(stored):
    before, after = stored.rater_model, widened(stored.rater_model)
    assert held(before) < 0.75 < 0.9 <= held(after)
    truth, ability = [row["ability"] for row in EXAM.truth["candidates"]], [row.ability for row in after.candidates]
    assert after.separation.candidates < np.corrcoef(truth, ability)[0, 1] ** 2 < before.separation.candidates
    assert ability == [row.ability for row in before.candidates]
    assert np.divide(after.test_error.value, before.test_error.value) == approx(after.widened_by)
    assert after.candidates[0].sd == approx(after.widened_by * before.candidates[0].sd)
    for name in ("severity_interval", "consistency_interval"):
        assert np.ptp(getattr(after.raters[0], name)) > np.ptp(getattr(before.raters[0], name))


def test_a_stored_fit_is_widened_once_and_says_so(stored):
    warning = Finding(code="intervals_too_narrow", level="warning", topic="model", message="They should be wider.")
    stored = stored.model_copy(update={"findings": [warning]})
    once = with_widened_intervals(stored)
    assert (codes(stored) - codes(once), codes(once) - codes(stored)) == (
        {"intervals_too_narrow"},
        {"intervals_widened"},
    )
    assert with_widened_intervals(Fit.model_validate_json(once.model_dump_json())) == once


def test_one_station_is_widened_only_if_each_rater_has_a_clear_view_of_their_own(fitted, paper):
    exam = simulate_exam(Plan(candidates=60, stations=3, items=8, raters=1, luck=0.8))
    model = fitted(exam.scores.assign(station="History").drop(columns="global")).rater_model
    assert (model.model, model.widened_by > 1.2, held(model, exam) >= 0.9) == ("interaction", True, True)
    assert paper.rater_model.widened_by is None
