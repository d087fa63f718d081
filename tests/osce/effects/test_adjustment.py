"""The exam without its raters, against marks adjusted by hand and against simulated exams with known truth."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from osce import analysis
from osce.exam.choices.settings import Settings
from osce.exam.problems import Refusal
from tests.finals import Spreadsheet, change, finals, line_at
from tests.support import analyse, codes, modelled, read, totals

SCALE = {"grades": [1, 2, 3, 4, 5], "borderline_grade": 2}


def exam(severity, seed=0, candidates=120, stations=6, luck=7):
    """Three raters a station, who are as lenient in grades as in marks. The same seed gives the same performances."""
    rng = np.random.default_rng(seed)
    shown = rng.normal(rng.normal(57, 8, (candidates, 1)), luck, (candidates, stations))
    place = rng.permuted(np.tile(np.arange(candidates)[:, None] % 3, stations), axis=0)
    seen = shown + np.broadcast_to(severity, (stations, 3))[np.arange(stations), place]
    columns = {
        "candidate": np.repeat([f"C{j:03d}" for j in range(candidates)], stations),
        "station": np.tile([f"S{s}" for s in range(stations)], candidates),
        "rater": [f"R{s}{r}" for (_, s), r in np.ndenumerate(place)],
        "score": rng.normal(seen, 4).round().clip(0, 100).ravel(),
        "global": rng.normal(seen / 10 - 2.7, 0.4).round().clip(1, 5).astype(int).ravel(),
    }
    return pd.DataFrame(columns).assign(max=100)


def decisions(result):
    return {row.candidate: row.decision for row in result.candidates}


def adjusted(result):
    return decisions(result) | {row.candidate: row.adjusted_decision for row in result.rater_effect.candidates}


def adopting(allowances):
    return [change("remove_severity", allowances=[dict(each) for each in allowances])]


RULE = {"rule": {"sem_added": 1}, "standard": SCALE}
UNFAIR = exam([-12, 0, 12])


@pytest.fixture(scope="module")
def unfair():
    return modelled(UNFAIR, **RULE)


def test_it_finds_the_standard_and_the_decisions_of_average_raters(unfair):
    fair, effect = analyse(exam(0), **RULE), unfair.rater_effect
    assert effect.cut == approx(fair.standard.cut, abs=0.5)
    assert effect.interval[0] < fair.standard.cut < effect.interval[1] < effect.interval[0] + 3
    raw, left = (
        sum(each[c] != right for c, right in decisions(fair).items()) for each in (decisions(unfair), adjusted(unfair))
    )
    assert left <= raw / 3
    assert unfair.candidates == analyse(UNFAIR, **RULE).candidates


def test_each_rater_has_a_severity_in_marks_and_in_grades_and_an_idea_of_borderline():
    marks = exam([-10, 0, 0])
    marks.loc[marks["rater"] == "R12", "global"] = (marks["global"] + 1).clip(upper=5)
    raters = {rater.rater: rater for rater in modelled(marks, standard=SCALE).severity.raters}
    severe, kind_grader = raters["R00"], raters["R12"]
    assert (severe.gap.points, severe.grade_gap.points) == (approx(-10, abs=3), approx(-0.9, abs=0.3))
    assert abs(severe.borderline_gap.points) < 4
    # One grade is worth about 9 marks, and half of their colleagues are severe by 10.
    assert (kind_grader.gap.points, kind_grader.grade_gap.points) == (approx(5, abs=3), approx(1.4, abs=0.35))
    assert kind_grader.borderline_gap.interval[0] < -7 < kind_grader.borderline_gap.interval[1] < -3


def test_the_raters_named_are_those_who_held_a_candidate_back_or_helped_them(unfair):
    flipped = [row for row in unfair.rater_effect.candidates if row.decision != row.adjusted_decision]
    ends = {"fail": "0", "pass": "2"}
    assert len(flipped) > 5
    for row in flipped:
        own = set(UNFAIR.loc[UNFAIR["candidate"] == row.candidate, "rater"])
        assert all(cause.rater in own for cause in row.raters)
        assert row.probability > 0.4
    assert np.mean([row.raters[0].rater[-1] == ends[row.decision] for row in flipped if row.raters]) > 0.9
    assert max(abs(cause.points) for row in flipped for cause in row.raters) == approx(12 / 6, abs=0.5)
    assert any(0.05 <= row.probability < 0.5 for row in unfair.rater_effect.candidates)


def test_where_raters_do_not_differ_hardly_anything_moves():
    result = modelled(exam(0), **RULE)
    assert np.mean([abs(each.marks) for each in result.rater_effect.allowances]) < 0.5
    assert sum(adjusted(result)[name] != decision for name, decision in decisions(result).items()) <= 1
    assert not {"rater_severe", "rater_lenient"} & codes(result)


def test_one_severe_rater_among_many_fair_ones_is_not_drawn_towards_them():
    severity = np.zeros((16, 3))
    severity[0, 0] = -15
    result = modelled(exam(severity, candidates=45, stations=16))
    # By least squares on these marks, they are 13.3 points severe.
    assert result.severity.raters[0].gap.points == approx(-13.3, abs=3)
    assert [finding.subject for finding in result.findings if finding.topic == "rater"] == ["R00"]


def test_the_error_with_other_raters_is_how_far_the_standard_moves_with_them():
    def with_own_borderlines(seed):
        marks, rng = exam(0, candidates=60), np.random.default_rng(seed)
        return marks.assign(score=marks["score"] + rng.normal(0, 6, 18).round()[pd.factorize(marks["rater"])[0]]).query(
            "0 <= score <= 100"
        )

    # Each of 18 raters has an eighteenth of the ratings.
    errors = [modelled(with_own_borderlines(n)) for n in (0, 1)]
    assert np.mean([each.rater_effect.se_with_raters for each in errors]) == approx(
        np.hypot(6 / 18**0.5, 0.5), rel=0.25
    )


def test_adopting_it_gives_what_it_foretold_with_no_model(unfair, monkeypatch):
    monkeypatch.setattr("osce.effects.model.fit", None)
    result = analyse(UNFAIR, **RULE, changes=adopting(unfair.rater_effect.allowances))
    assert (result.standard.cut, decisions(result)) == (unfair.rater_effect.cut, adjusted(unfair))
    assert "adjusted for how severe" in result.rule
    assert result.raters == unfair.raters


def test_allowances_go_through_variants_domains_and_the_derived_minimum():
    marks, rule = finals(), {"sem_added": 1, "minimum_stations": "derived", "critical_domains": ["Communication"]}
    # Half marks at most, and never none, so that no allowance meets 0 or 100%.
    marks = marks.assign(score=marks["score"] + marks["max"] / 2, max=2 * marks["max"])
    allowances = [
        {"station": "S1 (B)", "rater": "R11", "marks": 9, "grades": 0.5},
        {"station": "S2", "rater": "r20", "marks": -7.5, "grades": -0.25},
    ]
    result = analyse(marks, rule=rule, changes=adopting(allowances))
    added = {
        field: marks["rater"].map({a["rater"].upper(): a[field] for a in allowances}).fillna(0)
        for field in ("marks", "grades")
    }
    by_hand = marks.assign(
        score=marks["score"] + added["marks"] * marks["max"] / 100, **{"global": marks["global"] + added["grades"]}
    )
    sheet, talk = Spreadsheet(by_hand), Spreadsheet(by_hand[by_hand["domain"] == "Communication"])
    assert [station.cut for station in result.standard.stations] == approx(sheet.cuts.tolist())
    assert [row.score for row in result.candidates] == approx(sheet.score.tolist())
    assert [row.domains["Communication"] for row in result.candidates] == approx(talk.score.tolist())
    assert [row.domain_cuts["Communication"] for row in result.candidates] == approx(talk.standard.tolist())


def test_an_allowance_leaves_a_simulated_patients_marks_alone_and_stops_at_full_marks():
    own = totals(stations=1, raters=1).assign(item="Checklist")
    patient = own.assign(rater="Patient", item="Rapport", score=np.arange(40) % 6, max=5, **{"global": None})
    marks, allowance = pd.concat([own, patient]), {"station": "S1", "rater": "R00", "marks": 20, "grades": 1}
    result = analyse(marks, changes=adopting([allowance]))
    percents = 4 * ((own["score"] + 4).clip(upper=20) + patient["score"])
    assert own["score"].max() > 16
    assert [row.score for row in result.candidates] == approx(percents.tolist())
    assert result.standard.cut == approx(line_at(own["global"] + 1, percents, 2))


def test_allowances_make_no_line_where_everyone_has_one_grade():
    marks = totals().assign(**{"global": lambda marks: marks["global"].where(marks["station"] != "S1", 3)})
    allowances = [{"station": "S1", "rater": "R00", "marks": 20, "grades": 1}]
    assert analyse(marks, changes=adopting(allowances)).regressions.stations[0].cut is None


@pytest.mark.parametrize(
    ("allowances", "words"),
    [
        (None, "needs each rater's allowance"),
        ([{"station": "S1", "rater": "R10", "marks": 1}], "“R10” at S1 is not in the files"),
        ([{"station": "S1", "rater": "R00", "marks": 1}] * 2, "two allowances"),
    ],
)
def test_allowances_that_do_not_fit_the_files_are_refused(allowances, words):
    with pytest.raises(Refusal, match=words):
        analysis.analyse(read(totals()), Settings(changes=[change("remove_severity", allowances=allowances)]))


def test_a_sequential_exam_is_judged_again_through_both_stages():
    rule, marks = {"recall_sems": 2, "sem_added": 1}, UNFAIR.assign(stage=1 + (UNFAIR["station"] > "S3"))
    recalled = [row.candidate for row in analyse(marks.query("stage == 1"), rule=rule).candidates if row.outcome]
    marks = marks[(marks["stage"] == 1) | marks["candidate"].isin(recalled)]
    result = modelled(marks, rule=rule)
    adopted = analyse(marks, rule=rule, changes=adopting(result.rater_effect.allowances))
    assert decisions(adopted) == adjusted(result)
    assert {"recall", None} == {row.outcome for row in adopted.candidates}
    assert 0.7 < result.standard.consistency < result.standard.accuracy < 1


def test_consistency_and_accuracy_are_those_of_the_normal_model():
    marks = exam(0, candidates=600, luck=12).drop(columns="rater")
    standard = analyse(marks).with_fit(analysis.model_ratings(read(marks), Settings())).standard
    true, error, below = 64, (12**2 + 4**2) / 6, standard.cut - marks["score"].mean()

    def agreement(first, second):
        both = stats.multivariate_normal.cdf([below, below], cov=[[first, true], [true, second]])
        return 1 - stats.norm.cdf(below, scale=first**0.5) - stats.norm.cdf(below, scale=second**0.5) + 2 * both

    assert standard.consistency == approx(agreement(true + error, true + error), abs=0.015)
    assert standard.accuracy == approx(agreement(true, true + error), abs=0.015)


def test_more_clauses_and_unfair_raters_each_make_decisions_less_repeatable(unfair):
    fair = modelled(exam(0), **RULE).standard
    strict = modelled(exam(0), rule={"sem_added": 1, "critical_stations": ["S1", "S2"]}, standard=SCALE).standard
    adopted = modelled(UNFAIR, **RULE, changes=adopting(unfair.rater_effect.allowances))
    assert max(strict.consistency, unfair.standard.consistency) < fair.consistency - 0.03
    assert adopted.standard.consistency == approx(fair.consistency, abs=0.02)
    assert adopted.rater_effect.adopted
    marks = finals()
    plain, critical = (modelled(marks, rule={"critical_domains": names}).standard for names in ([], ["Examination"]))
    assert critical.consistency < plain.consistency - 0.01


@pytest.mark.parametrize(
    "marks",
    [
        totals(candidates=3, stations=2, raters=2),
        totals(candidates=5, stations=1, raters=2),
        totals(raters=1),
        totals().drop(columns="global"),
        totals().assign(rater=lambda marks: marks["rater"].where(marks["station"] != "S2", "")),
        totals().assign(score=lambda marks: marks["max"].where(marks["station"] == "S2", marks["score"])),
        totals().assign(rater=lambda marks: "R" + marks.index.astype(str)),
    ],
    ids=["tiny", "one station", "lone raters", "no grades", "some unnamed", "full marks", "a rater a rating"],
)
def test_awkward_exams_accuse_nobody(marks):
    result = modelled(marks, standard=SCALE if "global" in marks else {})
    assert result.severity is not None
    assert not {"rater_severe", "rater_lenient"} & codes(result)


def test_a_raters_marks_for_each_video_stand_beside_colleagues():
    marks = totals()
    videos = marks.query("station == 'S1'").drop_duplicates("rater").sort_values("rater")
    videos = videos.assign(candidate="Video", score=[8, 12, 15], **{"global": [2, 3, 5]})
    (row,) = analyse(pd.concat([marks, videos]), linking={"candidates": ["Video"]}).raters[0].video_marks
    assert (row.percent, row.grade, row.mean, row.lowest, row.highest, row.mean_grade) == (40, 2, 67.5, 60, 75, 4)


def test_days_with_wholly_different_stations_are_each_adjusted_as_if_alone():
    days = [exam([-12, 0, 12], seed, candidates=60, stations=4) for seed in (0, 1)]
    days[1] = days[1].assign(**{column: "T" + days[1][column] for column in ("candidate", "station", "rater")})
    alone = np.mean([modelled(day, **RULE).rater_effect.cut for day in days])
    assert modelled(pd.concat(days), **RULE).rater_effect.cut == approx(alone, abs=0.3)
