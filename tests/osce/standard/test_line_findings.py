import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from tests.support import analyse, totals


def found(scores, grades):
    marks = pd.DataFrame({"score": np.clip(np.round(scores), 0, 100), "max": 100, "global": grades})
    result = analyse(marks.reset_index(names="candidate"), standard={"grades": [1, 2, 3, 4, 5]})
    return {finding.code: finding for finding in result.findings if finding.topic == "station"}


def station(slope, scatter, seed=0, n=100):
    rng = np.random.default_rng(seed)
    grades = rng.choice([1, 2, 3, 4, 5], n, p=[0.08, 0.17, 0.35, 0.27, 0.13])
    return 50 + slope * (grades - 3) + rng.normal(0, scatter, n), grades


def test_adjusted_quadratic_and_cubic_r2_agree_with_statsmodels():
    marks = totals(stations=1).rename(columns={"global": "grade"})
    (ours,) = analyse(marks).standard.stations
    line, quadratic, cubic = (
        smf.ols(f"score ~ {terms}", marks).fit()
        for terms in ("grade", "grade + I(grade**2)", "grade + I(grade**2) + I(grade**3)")
    )
    theirs = (
        line.rsquared_adj,
        quadratic.rsquared,
        cubic.rsquared,
        5 * marks["score"].mean(),
        5 * marks["score"].std(),
    )
    assert (ours.r2_adjusted, ours.r2_quadratic, ours.r2_cubic, ours.mean, ours.sd) == approx(theirs, abs=1e-9)


def test_three_grades_have_no_cubic():
    (ours,) = analyse(totals(stations=1).replace({"global": {2: 3, 4: 3}})).standard.stations
    assert (ours.r2_quadratic is None, ours.r2_cubic is None) == (False, True)


@pytest.mark.parametrize("seed", range(5))
def test_a_sound_station_has_no_finding(seed):
    assert found(*station(12, 8, seed)) == {}


def test_low_r2_and_a_steep_line():
    assert list(found(*station(5, 10))) == ["station_low_r2"]
    (steep,) = found(*station(23, 8)).values()
    assert (steep.code, steep.size) == ("station_steep", approx(11.5, abs=1))


def test_a_line_like_hejris_splinting_station_rests_on_a_few_points():
    grades = [1] * 65 + [2] * 35 + [3, 4, 4, 5, 5]
    scores = np.concatenate([np.zeros(65), np.linspace(0, 40, 35), [60, 70, 85, 90, 100]])
    assert "5 of 105 ratings" in found(scores, grades)["station_few_points"].message


def test_one_slip_that_moves_the_cut():
    grades = np.repeat([2, 3, 4, 5], 5)
    scores = 20 + 12 * grades + np.tile([-4, -2, 0, 2, 4], 4)
    assert found(scores, grades) == {}
    scores[0] = 0
    without, whole = (np.polyval(np.polyfit(grades[start:], scores[start:], 1), 2) for start in (1, 0))
    assert found(scores, grades)["station_few_points"].size == approx(without - whole)


def test_grades_that_are_bands_of_the_total():
    scores = np.random.default_rng(0).normal(60, 14, 100).round()
    assert list(found(scores, 1 + np.digitize(scores, [40, 50, 65, 80]))) == ["station_too_perfect"]


def test_a_line_through_one_other_grade():
    few = found([*np.linspace(50, 70, 18), 30], [3] * 18 + [2])["station_few_points"]
    assert "give no cut" in few.message
    assert few.size > 25
