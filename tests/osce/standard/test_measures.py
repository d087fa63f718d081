"""Errors, reliability and cross-checks, against statsmodels, SciPy and hand calculations."""

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from pytest import approx
from scipy import stats
from statsmodels.stats.anova import anova_lm

from tests.support import analyse, codes, item_marks, totals

MARKS = totals(stations=4).assign(percent=lambda marks: 100 * marks["score"] / marks["max"])


def exam(marks=MARKS, **settings):
    return analyse(marks.drop(columns="percent"), **settings)


def mean_squares(marks):
    return anova_lm(smf.ols("percent ~ candidate + station", marks).fit())["mean_sq"]


def test_alpha_without_each_station_is_hoyts():
    for station in exam().quality.stations:
        squares = mean_squares(MARKS[MARKS["station"] != station.station])
        assert station.alpha_without == approx(1 - squares["Residual"] / squares["candidate"])


def test_variance_components_agree_with_a_mixed_model():
    marks = MARKS.assign(score=(MARKS["score"] * MARKS["station"].map({"S1": 0.6, "S2": 0.8}).fillna(1)).round())
    marks["percent"] = 100 * marks["score"] / marks["max"]
    crossed = {name: f"0 + C({name})" for name in ("candidate", "station")}
    theirs = smf.mixedlm("percent ~ 1", marks, groups=np.ones(len(marks)), re_formula="0", vc_formula=crossed).fit(
        method="powell", ftol=1e-12
    )
    result = exam(marks)
    study = result.quality.generalisability
    assert (study.candidate_variance, study.station_variance, study.residual_variance) == approx(
        (*theirs.vcomp, theirs.scale), rel=0.01
    )
    assert study.relative[3] == approx(result.standard.alpha)
    assert study.absolute[0] == approx(theirs.vcomp[0] / (theirs.vcomp.sum() + theirs.scale), rel=0.01)
    assert study.relative[study.stations_needed - 1] >= 0.8 > [0, *study.relative][study.stations_needed - 1]


def test_variance_between_circuits_is_by_rater_unless_the_files_have_circuits():
    first = MARKS[MARKS["station"] == "S1"]
    assert exam().quality.stations[0].between_circuits == approx(smf.ols("percent ~ rater", first).fit().rsquared)
    halves = MARKS.assign(circuit=np.where(MARKS["candidate"] < "0020", "am", "pm"))
    result = exam(halves)
    assert result.quality.stations[0].between_circuits == approx(
        smf.ols("percent ~ circuit", halves.head(40)).fit().rsquared
    )
    assert (
        exam(halves.assign(circuit=halves["circuit"].mask(halves.index == 0))).quality.stations[0].between_circuits
        > 0.6
    )
    assert "station_circuits_differ" in codes(result) - codes(exam())


def test_facility_and_item_rest_correlation():
    wide = item_marks().pivot_table("score", ["candidate", "rater"], "item")
    first = analyse(item_marks()).quality.items[0]
    rest = wide.drop(columns="Q1").sum(axis=1)
    assert (first.facility, first.item_rest) == approx(
        (wide["Q1"].mean() / 2, stats.pearsonr(wide["Q1"], rest).statistic)
    )


def test_the_interval_has_satterthwaites_degrees_of_freedom():
    standard = exam().standard
    variances = np.array([station.se_with_raters / 4 for station in standard.stations]) ** 2
    freedom = variances.sum() ** 2 / (variances**2 / 2).sum()
    assert standard.interval == approx(stats.t.interval(0.95, freedom, standard.cut, standard.se_with_raters))


def test_who_lies_within_each_error():
    result = analyse(totals(candidates=200))
    (low, high), sem = result.standard.interval, result.standard.sem
    for row in result.candidates:
        assert ("standard" in row.doubts, "own_score" in row.doubts) == (
            low <= row.score < high,
            -sem <= row.margin < sem,
        )
    assert {"standard", "own_score"} == {doubt for row in result.candidates for doubt in row.doubts}


def test_a_critical_station_missed_by_less_than_its_error_is_in_doubt():
    result = analyse(totals(candidates=200), rule={"critical_stations": ["S3"]})
    station = result.standard.stations[2]
    near = [
        row
        for row in result.candidates
        if row.margin >= 0 and abs(row.stations[2] - station.cut) <= 1.96 * station.se_with_raters
    ]
    assert [row for row in result.candidates if "station_cut" in row.doubts] == near != []


def test_cross_checks_by_hand():
    scores = {1: [10, 30], 2: [42, 48], 3: [60, 80]}
    rows = [(f"{grade}-{score}", score, 100, grade) for grade, own in scores.items() for score in own]
    marks = pd.DataFrame(rows, columns=["candidate", "score", "max", "global"])
    found = analyse(marks, standard={"grades": [1, 2, 3], "borderline_grade": 2, "angoff": 61}).standard.cross_checks
    # The two groups have one SD, so their curves cross midway. The 95th percentile is three quarters from 60 to 80.
    assert {check.method: (check.cut, check.outcomes.passed) for check in found} == {
        "borderline_group": (45, 3),
        "contrasting_groups": (approx(45), 3),
        "cohen": (approx(0.6 * 75), 3),
        "angoff": (61, 1),
    }


def test_contrasting_groups_with_unequal_spreads_cross_where_the_densities_do():
    first = MARKS[MARKS["station"] == "S1"]
    cut = exam(first).standard.cross_checks[1].cut
    below, above = first.loc[first["global"] < 2, "percent"], first.loc[first["global"] > 2, "percent"]
    assert stats.norm.pdf(cut, below.mean(), below.std()) == approx(stats.norm.pdf(cut, above.mean(), above.std()))


def test_more_raters_than_a_byte_can_number():
    result = analyse(totals(candidates=300, stations=2, raters=150))
    assert [(rater.candidates, rater.videos) for rater in result.raters] == [(2, 0)] * 300
