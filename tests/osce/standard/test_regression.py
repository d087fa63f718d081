import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

from tests.support import analyse, codes, totals

# Percentages 20, 30, 50, 60 and 90 at grades 1 to 5: the line is -1 + 17 G, and its residuals' squares add to 110.
BY_HAND = "candidate,score,max,global\na,2,10,1\nb,3,10,2\nc,5,10,3\nd,6,10,4\ne,9,10,5\n"


def ols(rows, borderline=2):
    fit = sm.OLS(100 * rows["score"] / rows["max"], sm.add_constant(rows["global"])).fit()
    at = fit.get_prediction([1, borderline])
    return {
        "intercept": fit.params["const"],
        "slope": fit.params["global"],
        "r2": fit.rsquared,
        "cut": at.predicted_mean[0],
        "se": at.se_mean[0],
    }


def test_a_station_worked_by_hand():
    (station,) = analyse(BY_HAND).standard.stations
    assert (station.intercept, station.slope, station.cut) == approx((-1, 17, 33))
    assert station.se == approx((110 / 3 * (1 / 5 + 1 / 10)) ** 0.5)
    assert station.r2 == approx(1 - 110 / 3000)
    assert (station.n, station.failures) == (5, 2)


@pytest.mark.parametrize("borderline", [2, 2.5])
def test_stations_and_standard_agree_with_statsmodels(borderline):
    marks = totals()
    standard = analyse(marks, standard={"borderline_grade": borderline}).standard
    lines = [ols(rows, borderline) for _, rows in marks.groupby("station")]
    for station, line in zip(standard.stations, lines, strict=True):
        assert station.model_dump(include=set(line)) == approx(line, abs=1e-9)
    assert standard.cut == approx(np.mean([line["cut"] for line in lines]), abs=1e-9)
    assert standard.rmse == approx(np.linalg.norm([line["se"] for line in lines]) / 3, abs=1e-9)


def test_weighting_by_marks():
    marks, weights = totals(), np.array([20, 30, 40]) / 90
    result = analyse(marks, standard={"weighting": "sum_of_marks"})
    lines = [ols(rows) for _, rows in marks.groupby("station")]
    assert result.standard.cut == approx(weights @ [line["cut"] for line in lines])
    assert result.standard.rmse == approx(np.linalg.norm(weights * [line["se"] for line in lines]))
    assert [row.score for row in result.candidates] == approx(list(marks.groupby("candidate")["score"].sum() / 0.9))


def test_the_error_with_raters_is_a_jackknife_and_never_below_the_plain_error():
    marks, jackknifed, plain = totals(), [], []
    for _, rows in marks.groupby("station"):
        cuts = np.array([ols(rows[rows["rater"] != rater])["cut"] for rater in rows["rater"].unique()])
        jackknifed.append(np.sqrt(2 / 3 * ((cuts - cuts.mean()) ** 2).sum()))
        plain.append(ols(rows)["se"])
    standard, expected = analyse(marks).standard, np.maximum(jackknifed, plain)
    assert set(np.greater(jackknifed, plain)) == {True, False}
    assert [station.se_with_raters for station in standard.stations] == approx(list(expected))
    assert standard.se_with_raters == approx(np.linalg.norm(expected) / 3)


def test_raters_who_agree_by_chance_hide_no_close_decision():
    once = totals(2, stations=1, raters=1)
    result = analyse(pd.concat(once.assign(rater=name, candidate=name + once["candidate"]) for name in "ABC"))
    reach = 1.96 * result.standard.rmse
    close = [row for row in result.candidates if abs(row.margin) < reach]
    assert close
    assert all("standard" in row.doubts for row in close)


def test_one_rater_at_a_station_leaves_no_error_with_raters():
    result = analyse(totals(raters=1))
    assert result.standard.se_with_raters is None
    assert "no_se_with_raters" in codes(result)


def test_alpha_is_hoyts_analysis_of_variance():
    marks = totals().eval("percent = 100 * score / max")
    squares = sm.stats.anova_lm(sm.formula.ols("percent ~ candidate + station", marks).fit())["mean_sq"]
    alpha = 1 - squares["Residual"] / squares["candidate"]
    standard = analyse(totals()).standard
    assert standard.alpha == approx(alpha)
    assert standard.sem == approx(marks.groupby("candidate")["percent"].mean().std() * (1 - alpha) ** 0.5)


@pytest.mark.parametrize(("grades", "why"), [(lambda _: 3, "same global grade"), (lambda g: 6 - g, "do not rise")])
def test_a_station_without_a_line_leaves_no_standard(grades, why):
    marks = totals()
    marks.loc[marks["station"] == "S2", "global"] = marks["global"].map(grades)
    result = analyse(marks)
    assert result.standard is None
    assert {row.decision for row in result.candidates} == {"none"}
    assert (result.findings[0].code, result.findings[0].subject) == ("no_cut", "S2")
    assert why in result.findings[0].message


def test_an_extrapolated_cut_is_pointed_out():
    marks = totals()
    result = analyse(marks[(marks["station"] != "S1") | (marks["global"] > 2)])
    assert [f.subject for f in result.findings if f.code == "borderline_outside_grades"] == ["S1"]


def test_coinciding_points_are_counted():
    (station,) = analyse(BY_HAND + "f,3,10,2\ng,3,10,2\n").regressions.stations
    assert [(point.grade, point.score, point.count) for point in station.points if point.count > 1] == [(2, 30, 3)]
