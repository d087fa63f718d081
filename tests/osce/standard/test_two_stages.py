"""Sequential exams: the recall list, the combined decision, and cuts that do not depend on who was recalled."""

import math

import numpy as np
import pytest
from pytest import approx

from tests.finals import Spreadsheet, alpha_and_sem, change, finals
from tests.support import analyse, codes

RULE = {"recall_sems": 2, "sem_added": 1, "minimum_stations": 3}
WHOLE = finals(candidates=120, stations=8).assign(stage=lambda marks: 1 + (marks["station"] > "S5"))
FIRST = WHOLE[WHOLE["stage"] == 1]


def recalled_in(result):
    return [row.candidate for row in result.candidates if row.outcome == "recall"]


def with_second_stage(marks, candidates):
    return marks[(marks["stage"] == 1) | marks["candidate"].isin(candidates)]


@pytest.fixture(scope="module")
def first():
    return analyse(FIRST, rule=RULE)


@pytest.fixture(scope="module")
def both(first):
    return analyse(with_second_stage(WHOLE, recalled_in(first)), rule=RULE)


def test_whoever_does_not_clear_the_first_stage_is_recalled_and_nobody_fails(first):
    sheet = Spreadsheet(FIRST)
    sem = alpha_and_sem(sheet.parts)[1]
    cleared = (sheet.score >= sheet.standard + 2 * sem) & (sheet.stations_passed >= 3)
    assert [(row.decision, row.outcome) for row in first.candidates] == [
        ("pass", None) if is_clear else ("none", "recall") for is_clear in cleared
    ]
    assert [row.recall_below for row in first.candidates] == approx((sheet.standard + 2 * sem).tolist())
    assert 20 < first.standard.first_stage.awaiting == (~cleared).sum()


def test_the_recalled_are_judged_on_both_stages_and_the_rest_stay_as_they_were(first, both):
    recalled, raised = recalled_in(first), both.standard.stations[-1].raised_by
    sheet = Spreadsheet(with_second_stage(WHOLE, recalled))
    sem = first.standard.sem * math.sqrt(5 / 8)
    alpha = 1.6 * first.standard.alpha / (1 + 0.6 * first.standard.alpha)
    assert (both.standard.sem, both.standard.alpha) == approx((sem, alpha))
    passed = (
        (sheet.rows["percent"] >= sheet.rows["cut"] + raised * (sheet.rows["station"] > "S5"))
        .groupby(sheet.rows["candidate"])
        .sum()
    )
    for was, now in zip(first.candidates, both.candidates, strict=True):
        name = now.candidate
        if name in recalled:
            pass_mark = sheet.standard[name] + raised * 3 / 8 + sem
            assert (now.score, now.pass_mark, now.outcome) == (approx(sheet.score[name]), approx(pass_mark), None)
            assert (now.decision == "pass") == (now.score >= pass_mark and passed[name] >= 5)
        else:
            assert (now.decision, now.score, now.pass_mark) == ("pass", approx(was.score), approx(was.pass_mark))
    assert {row.decision for row in both.candidates if row.candidate in recalled} == {"pass", "fail"}
    assert "missing_stations" not in codes(both)


def test_where_everyone_took_the_second_stage_it_counts_only_for_the_recalled(first):
    result = analyse(WHOLE, rule=RULE)
    assert [row.candidate for row in result.candidates if row.on_both_stages] == recalled_in(first)
    assert [s.cut for s in result.standard.stations] == approx(Spreadsheet(WHOLE).cuts.tolist())


def test_missing_the_second_stage_is_no_pass_even_if_absences_are_prorated(first):
    absentee, *rest = recalled_in(first)
    result = analyse(with_second_stage(WHOLE, rest), rule=RULE, changes=[change("prorate")])
    assert recalled_in(result) == [absentee]
    assert "missed_second_stage" in codes(result)


def test_a_second_stage_with_no_rule_for_it_cannot_be_signed(first):
    result = analyse(with_second_stage(WHOLE, recalled_in(first)))
    assert [finding.code for finding in result.findings if finding.level == "blocker"] == ["stages_without_recall"]


def test_the_second_stages_cuts_are_those_of_a_whole_cohort():
    """The cohort is large, so that what is left is bias. The benchmarks have cohorts of the usual size."""
    marks = finals(seed=1, candidates=2500, stations=9).assign(stage=lambda marks: 1 + (marks["station"] > "S5"))
    marks = marks.groupby(["candidate", "station", "variant", "stage"], as_index=False).agg(
        {"score": "sum", "max": "sum", "global": "first"}
    )
    rule = {"recall_sems": 1}
    whole = analyse(marks, rule=rule)
    recalled = [row.candidate for row in whole.candidates if row.on_both_stages]
    second = analyse(with_second_stage(marks, recalled), rule=rule).standard.stations[-4:]
    wanted = np.mean([station.cut for station in whole.standard.stations[-4:]])
    assert np.mean([station.cut for station in second]) == approx(wanted, abs=0.5)
    assert np.mean([station.cut - station.raised_by for station in second]) < wanted - 1.5


def test_second_stage_marks_of_someone_who_was_not_recalled_must_be_confirmed(first):
    passed = next(row.candidate for row in first.candidates if row.decision == "pass")
    result = analyse(with_second_stage(WHOLE, [passed, *recalled_in(first)]), rule=RULE)
    (finding,) = [finding for finding in result.findings if finding.code == "not_recalled"]
    assert (finding.topic, finding.fields) == ("assumption", {"candidates": [passed]})


def test_a_second_stage_that_is_not_marked_as_one_is_noticed(first):
    unmarked = with_second_stage(WHOLE, recalled_in(first)).drop(columns="stage")
    assert "stage_not_marked" in codes(analyse(unmarked, rule=RULE)) - codes(first)
