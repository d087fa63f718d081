"""Several stations, with real Stan, against known truth. All data here are simulated."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from osce.planning.simulate import Plan, simulate_exam
from tests.support import analyse, codes, on_disk, problems, totals

EXAM = simulate_exam(Plan(candidates=60, stations=5, items=6, raters=3, categories=3, luck=0.7, seed=3))


@pytest.fixture(scope="module")
def result(fitted):
    return fitted(EXAM.scores)


def test_pooled_is_the_default_and_its_intervals_hold_the_truth(result):
    model = result.rater_model
    assert (model.model, model.converged, model.design_effect) == ("pooled", True, None)
    unit = np.exp(np.mean(np.log([item["discrimination"] for item in EXAM.truth["items"]])))
    truth = unit * pd.DataFrame(EXAM.truth["candidates"])["ability"].pipe(lambda ability: ability - ability.mean())
    assert np.mean([row.low < true < row.high for row, true in zip(model.candidates, truth, strict=True)]) >= 0.87
    assert model.spreads["performance"] == approx(0.7 * unit, rel=0.25)
    errors = np.interp([row.ability for row in model.candidates], model.test_error.ability, model.test_error.value)
    # The prior takes something off an ability's SD.
    assert np.mean(errors**-2) + model.spreads["ability"] ** -2 == approx(
        np.mean([row.sd**-2 for row in model.candidates]), rel=0.2
    )


def test_severity_is_a_contrast_within_the_station(result):
    severity = np.reshape([rater.severity for rater in result.rater_model.raters], (5, 3))
    assert severity.sum(axis=1) == approx([0] * 5, abs=1e-5)
    assert np.corrcoef(severity.ravel(), [rater.gap.points for rater in result.rater_model.raters])[0, 1] < -0.9


def test_pooled_beats_the_papers_best_waic_on_its_data(shared, fitted):
    assert fitted(*on_disk(shared / "uto2024" / "scores.csv"), name="pooled").rater_model.waic < 3346


def with_a_severe_rater():
    marks = totals(candidates=90, stations=4)
    return marks.assign(score=(marks["score"] - 5 * (marks["rater"] == "R00")).clip(0))


def test_totals_give_what_least_squares_does_where_the_marks_are_plentiful(fitted):
    marks = with_a_severe_rater()
    result = fitted(marks)
    theirs = smf.ols("I(100 * score / max) ~ 0 + rater + candidate", marks).fit().params
    (severe,) = [finding for finding in result.findings if finding.topic == "rater"]
    assert (result.rater_model.model, severe.code, severe.subject) == ("totals", "rater_severe", "R00")
    assert -severe.size == approx(theirs["rater[R00]"] - theirs[["rater[R01]", "rater[R02]"]].mean(), abs=1.5)
    assert result.rater_model.raters[0].own_share > 0.9
    assert np.corrcoef([row.ability for row in result.rater_model.candidates], range(90))[0, 1] > 0.95

    victims = set(marks.loc[marks["rater"] == "R00", "candidate"])
    rescued = [
        row for row in result.rater_effect.candidates if (row.decision, row.adjusted_decision) == ("fail", "pass")
    ]
    assert rescued
    assert {row.candidate for row in rescued} <= victims
    assert result.candidates == analyse(marks).candidates


def circuits():
    marks = totals(candidates=90, stations=4).sample(frac=1, random_state=0)
    return marks.assign(rater=marks["station"] + "-" + (marks["candidate"].astype(int) % 3).astype(str))


def test_the_double_markings_proposed_join_the_groups_and_count_for_no_one():
    marks = circuits()
    before = analyse(marks, model={"name": "none"})
    assert (before.linking.linked, before.linking.groups, len(before.linking.double_markings)) == (False, 3, 2)
    more = pd.DataFrame([dict(m) for m in before.linking.double_markings]).rename(columns={"second_rater": "rater"})
    more = more.merge(marks.drop(columns="rater")).drop(columns="marked_by").assign(score=0, linking="yes")
    after = analyse(pd.concat([marks, more]), model={"name": "none"})
    assert (after.linking.linked, after.linking.clusters) == (True, 3)
    assert "raters_weakly_linked" in codes(after)
    assert (after.candidates, after.standard) == (before.candidates, before.standard)


def test_videos_link_firmly_and_are_no_candidates(fitted):
    marks = circuits()
    posts, rng = marks.drop_duplicates("rater"), np.random.default_rng(0)
    videos = pd.concat(posts.assign(candidate=f"Video {n}", score=5 * n + rng.integers(-2, 3, 12)) for n in (1, 2, 3))
    linking = {"linking": {"candidates": ["video 1", "Video 2", "Video 3"]}}
    result = fitted(pd.concat([marks, videos]), settings=linking)
    assert (result.linking.clusters, result.counts.candidates, len(result.rater_model.candidates)) == (1, 90, 90)
    assert result.candidates == analyse(marks).candidates
    assert result.rater_effect is not None


def test_unlinked_circuits_are_adjusted_only_if_drawn_by_lot(fitted):
    marks = circuits()
    marks["score"] = (marks["score"] - 0.15 * marks["max"] * marks["rater"].str.endswith("0")).round().clip(0)
    assert "no_rater_effect" in codes(fitted(marks))
    effect = fitted(marks, settings={"linking": {"allocated_at_random": True}}).rater_effect
    rescued = [
        int(row.candidate) for row in effect.candidates if (row.decision, row.adjusted_decision) == ("fail", "pass")
    ]
    assert rescued
    assert {number % 3 for number in rescued} == {0}


def test_a_linking_column_says_yes_or_no():
    (problem,) = problems(totals().assign(linking=["perhaps"] + [""] * 119))
    assert (problem.code, problem.row, problem.column) == ("not_yes_or_no", 2, "linking")


def test_marks_for_each_grade_are_set_against_colleagues():
    marks = with_a_severe_rater()
    first, here = analyse(marks).raters[0], marks.query("station == 'S1' and `global` == 3")
    (row,) = [row for row in first.grades if row.grade == 3]
    means = 5 * here.groupby(here["rater"] == "R00")["score"].mean()
    assert (row.mean, row.colleagues) == approx((means[True], means[False]))
    # R00 was made to take 5 marks of 20 from everyone.
    fair = analyse(totals(candidates=90, stations=4)).raters[0]
    assert first.above_colleagues - fair.above_colleagues == approx(-25, abs=2)
    assert first.above_colleagues < -20


def test_the_gap_from_colleagues_compares_like_grades_and_counts_each_rating_once():
    """Three ratings are 10 points under the colleague's for the grade, and one is 30 over: they cancel out."""
    given = {"A": [(2, 30), (2, 30), (2, 30), (4, 90)], "B": [(2, 40), (2, 40), (4, 60), (4, 60), (4, 60), (5, 100)]}
    marks = pd.DataFrame([(r, *each) for r in given for each in given[r]], columns=["rater", "global", "score"])
    marks = marks.assign(candidate=[f"C{n}" for n in range(10)], station="S1", max=100)
    rater = analyse(marks, standard={"grades": [1, 2, 3, 4, 5], "borderline_grade": 2}).raters[0]
    assert (rater.rater, rater.above_colleagues) == ("A", approx(0))
