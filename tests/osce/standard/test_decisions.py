import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.support import analyse, codes, item_marks, problems, totals

SEEDS = st.integers(0, 10_000)


def decisions(result):
    return {row.candidate: row.decision for row in result.candidates}


def exact_exam(*ungraded):
    """Both stations cut at exactly 4 marks of 11, which is no exact percentage. Ungraded marks cannot move that."""
    rows = [(f"g{grade}", station, 2 * grade, 11, grade) for grade in range(1, 6) for station in "AB"]
    rows += [
        (name, station, mark, 11, "") for name, *marks in ungraded for station, mark in zip("AB", marks, strict=True)
    ]
    return pd.DataFrame(rows, columns=["candidate", "station", "score", "max", "global"])


def test_a_score_equal_to_the_pass_mark_passes():
    result = analyse(exact_exam(("tie", 1, 7), ("short", 1, 6.999)))
    by_name = {row.candidate: row for row in result.candidates}
    assert (by_name["tie"].decision, by_name["tie"].margin) == ("pass", 0)
    assert by_name["tie"].reasons == ["Scored 36.36%, exactly the pass mark."]
    assert by_name["short"].reasons == ["Scored 36.359%, below the pass mark of 36.364%."]
    assert by_name["short"].decision == "fail"


def test_a_minimum_of_stations_and_critical_stations():
    marks = exact_exam(("weak at A", 3, 11), ("weak at B", 11, 3))

    def outcome(**rule):
        return [decisions(analyse(marks, rule=rule))[name] for name in ("weak at A", "weak at B", "g2")]

    assert outcome() == ["pass", "pass", "pass"]
    assert outcome(minimum_stations=2) == ["fail", "fail", "pass"]
    assert outcome(critical_stations=["a"]) == ["fail", "pass", "pass"]


def test_a_rule_that_cannot_apply_is_refused():
    found = problems(exact_exam(), rule={"minimum_stations": 3, "critical_stations": ["Resuscitation"]})
    assert [problem.code for problem in found] == ["bad_setting", "bad_setting"]


def test_the_sem_raises_the_pass_mark():
    standard = analyse(totals(), rule={"sem_added": 1.5}).standard
    assert standard.pass_mark == approx(standard.cut + 1.5 * standard.sem)


def test_pass_rates_either_side_of_the_pass_mark():
    marks = totals(candidates=200)
    standard = analyse(marks).standard
    scores = (100 * marks["score"] / marks["max"]).groupby(marks["candidate"]).mean()
    rates = [(scores >= standard.cut + z * standard.rmse).mean() for z in (-1.96, 0, 1.96)]
    assert [standard.lower.pass_rate, standard.pass_rate, standard.upper.pass_rate] == approx(rates)
    assert rates[0] > rates[2]


def test_a_missing_station_means_no_decision_and_moves_no_other_cut():
    marks = totals().astype({"score": object, "global": object})
    marks.loc[39, ["score", "global"]] = "ABS", ""
    result, whole = analyse(marks), analyse(totals())
    absent = result.candidates[39]
    assert (absent.decision, absent.score, absent.reasons) == ("none", None, ["No marks at S1."])
    assert result.standard.stations[0] == analyse(totals().drop(39)).standard.stations[0]
    assert result.standard.stations[1:] == whole.standard.stations[1:]
    assert result.standard.pass_rate == approx(result.standard.passed / 39)


def test_a_blank_item_is_not_a_zero():
    result = analyse(item_marks().iloc[:-1])
    assert (result.candidates[-1].decision, result.candidates[-1].score) == ("none", None)
    assert "blank_items" in codes(result)


def test_a_station_score_is_the_mean_over_its_raters():
    marks = item_marks()
    result = analyse(marks)
    assert [row.score for row in result.candidates] == approx(list(50 * marks.groupby("candidate")["score"].mean()))
    assert result.standard.stations[0].n == 48


@given(SEEDS)
def test_row_order_changes_nothing(seed):
    marks = totals(seed)
    assert analyse(marks.sample(frac=1, random_state=seed)) == analyse(marks)


@given(SEEDS)
def test_doubling_a_stations_marks_and_maximum_changes_nothing(seed):
    doubled = totals(seed)
    doubled.loc[doubled["station"] == "S1", ["score", "max"]] *= 2
    assert analyse(doubled).candidates == analyse(totals(seed)).candidates
