"""Rounding, absences and the board's changes, worked by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from osce.exam.choices.proposal import Proposal
from osce.exam.choices.settings import Settings
from osce.exam.problems import Refusal
from osce.standard.deciding import try_out
from tests.support import analyse, codes, item_marks, problems, read, totals

CUTS = {"A": 40, "B": 50, "C": 60}


def change(action, **fields):
    return {"action": action, "reason": "The board agreed"} | fields


def judged(marks, *changes, cuts=CUTS, **rule):
    """Percentages at A, B and C for each candidate, with the cuts given and so a standard of 50."""
    rows = [
        (name, station, score, 100)
        for name, scores in marks.items()
        for station, score in zip("ABC", scores, strict=True)
    ]
    given = [change("set_cut", station=station, cut=cut) for station, cut in cuts.items()]
    result = analyse(
        pd.DataFrame(rows, columns=["candidate", "station", "score", "max"]), changes=[*given, *changes], rule=rule
    )
    return {row.candidate: row for row in result.candidates}


@pytest.mark.parametrize(
    ("score", "cut", "rule", "decision", "margin"),
    [
        (49.5, 50, {}, "fail", -0.5),
        (49.5, 50, {"decimal_places": 0}, "pass", 0),
        (49.49, 50, {"decimal_places": 0}, "fail", -1),
        # Halves do not go to the even number, and 50.05 is a half although a double falls short of it.
        (50.5, 51, {"decimal_places": 0}, "pass", 0),
        (50.05, 50.1, {"decimal_places": 1}, "pass", 0),
        (50.044, 50.045, {"decimal_places": 2}, "fail", -0.01),
        (50.1, 50.4, {"decimal_places": 0, "rounded": "both"}, "pass", 0),
        (50.45, 50.4, {"decimal_places": 0, "rounded": "scores"}, "fail", -0.4),
        (50.1, 50.4, {"decimal_places": 0, "rounded": "pass_mark"}, "pass", 0.1),
        (50.6, 50.5, {"decimal_places": 0, "rounded": "pass_mark"}, "fail", -0.4),
    ],
)
def test_rounding(score, cut, rule, decision, margin):
    row = judged({"x": [score] * 3}, cuts=dict.fromkeys("ABC", cut), **rule)["x"]
    assert (row.decision, row.margin, row.score) == (decision, approx(margin), approx(score))


def test_a_rounded_score_is_never_shown_as_if_it_should_have_gone_up():
    row = judged({"x": [49.4996] * 3}, decimal_places=0)["x"]
    assert row.reasons == ["Scored 49.4996%, rounded to 49%, below the pass mark of 50%."]


def test_stations_are_rounded_only_if_the_rule_says_so():
    marks, rule = {"x": [39.5, 90, 90]}, {"decimal_places": 0, "minimum_stations": 3}
    assert [judged(marks, **rule, round_stations=also)["x"].decision for also in (False, True)] == ["fail", "pass"]


ABSENT = {"at A": ["ABS", 52, 56], "at C": [45, 45, "ABS"], "at all": ["ABS"] * 3, "here": [50, 50, 50]}


def test_absence_gives_no_decision_until_the_board_rules():
    assert [row.decision for row in judged(ABSENT).values()] == ["none", "none", "none", "pass"]


def test_prorating_is_against_the_cuts_of_the_stations_taken():
    rows = judged(ABSENT, change("prorate"))
    assert (rows["at A"].score, rows["at A"].pass_mark, rows["at A"].decision) == (54, 55, "fail")
    assert (rows["at C"].score, rows["at C"].pass_mark, rows["at C"].decision) == (45, 45, "pass")
    assert rows["at C"].reasons == [
        "Scored 45.00%, exactly their pass mark.",
        "Judged without C, against the cuts of the rest.",
    ]
    assert (rows["at all"].decision, rows["at all"].reasons) == ("none", ["No station was taken."])


def test_prorating_scales_the_minimum_and_never_passes_a_critical_station():
    marks = {"both": ["ABS", 90, 90], "one": ["ABS", 100, 59], "weak": ["ABS", 0, 0]}

    def decisions(**rule):
        return [row.decision for row in judged(marks, change("prorate"), **rule).values()]

    assert decisions(minimum_stations=3) == decisions(minimum_stations=2) == ["pass", "fail", "fail"]
    assert decisions(minimum_stations=1) == ["pass", "pass", "fail"]
    assert decisions(critical_stations=["A"]) == ["none", "none", "fail"]


def test_a_zero_counts_for_the_candidate_and_a_ruling_on_one_outranks_that_on_all():
    rows = judged(ABSENT, change("prorate", candidate="AT c"), change("zero"))
    assert (rows["at A"].score, rows["at A"].decision, rows["at A"].stations_failed) == (approx(36), "fail", ["A", "C"])
    assert rows["at C"].decision == "pass"


def test_a_zero_stays_out_of_the_regression_alpha_and_the_sem():
    marks = totals().drop([38, 39])
    before, after = (analyse(marks, changes=changes).standard for changes in ([], [change("zero")]))
    assert (after.stations, after.alpha, after.sem) == (before.stations, before.alpha, before.sem)
    assert (before.undecided, after.undecided) == (2, 0)


def two_stations():
    return pd.concat([item_marks(0), item_marks(1).assign(station="Suturing")], ignore_index=True)


@pytest.mark.parametrize(
    ("dropping", "left"),
    [
        (change("drop_station", station="suturing"), "station != 'Suturing'"),
        (change("drop_item", station="Suturing", item="Q2"), "station != 'Suturing' or item != 'Q2'"),
        (change("drop_rater", rater="Dr A"), "rater != 'Dr A'"),
        (change("drop_rater", rater="Dr A", station="History"), "rater != 'Dr A' or station != 'History'"),
    ],
)
def test_dropping_is_as_if_the_marks_were_never_there(dropping, left):
    standard = {"weighting": "sum_of_marks"}
    dropped, without = (
        analyse(two_stations(), changes=[dropping], standard=standard),
        analyse(two_stations().query(left), standard=standard),
    )
    assert (dropped.standard, dropped.candidates, dropped.quality) == (
        without.standard,
        without.candidates,
        without.quality,
    )
    assert "board_change" in codes(dropped)


def test_whoever_loses_a_station_with_their_rater_is_not_given_zero():
    def decided(**fields):
        result = analyse(totals(), changes=[change("drop_rater", rater="R00", **fields), change("zero")])
        return result.standard.undecided, [row.stations[0] for row in result.candidates].count(None)

    assert (decided(), decided(prorate=True)) == ((14, 14), (0, 14))


def test_dropping_neither_turns_a_candidate_into_a_video_nor_a_video_into_a_candidate():
    marks = item_marks(raters=3).query("(rater == 'Dr C') == (candidate >= '012')")
    seconded = analyse(
        marks, linking={"raters": ["Dr B"]}, changes=[change("drop_rater", rater="Dr A"), change("zero")]
    )
    assert (seconded.counts.candidates, seconded.standard.undecided) == (24, 12)

    video = totals().head(1).assign(candidate="Video", linking="yes")
    with_video = pd.concat([totals(), video, video.assign(station="Calibration")])
    dropping = [change("drop_station", station="S1"), change("zero")]
    result = analyse(with_video, changes=dropping)
    assert result.candidates == analyse(totals(), changes=dropping).candidates
    assert [finding.topic for finding in result.findings if finding.code == "linking_only"] == ["assumption"]


def test_a_cut_by_hand_gives_a_standard_to_a_station_that_had_none():
    marks = totals()
    marks.loc[marks["station"] == "S1", "global"] = 3
    others = analyse(totals()).standard.stations[1:]
    assert analyse(marks).standard is None
    standard = analyse(marks, changes=[change("set_cut", station="S1", cut=45)]).standard
    assert standard.cut == approx((45 + others[0].cut + others[1].cut) / 3)
    assert standard.rmse == approx(np.hypot(others[0].se, others[1].se) / 3)


def test_a_resit_of_twelve_is_judged_at_the_main_sittings_pass_mark():
    rule = {"sem_added": 1}
    main = analyse(totals(), rule=rule).standard
    borrowed = change("borrow_cuts", source="June", cuts={s.station: s.cut for s in main.stations}, sem=main.sem)
    resit = analyse(totals(5, candidates=12).drop(columns="global"), rule=rule, changes=[borrowed]).standard
    assert (resit.pass_mark, resit.passed + resit.failed, resit.rmse) == (approx(main.pass_mark), 12, None)


def test_a_borrowed_sem_grows_as_stations_are_dropped():
    borrowed = change("borrow_cuts", source="June", cuts={"S1": 45, "S2": 44, "S3": 43}, sem=3)
    shorter = analyse(totals(candidates=12), changes=[borrowed, change("drop_station", station="S3")]).standard
    assert shorter.sem == approx(3 * 1.5**0.5)


def test_another_borderline_grade_and_a_pass_mark_moved_by_its_error():
    assert (
        analyse(totals(), changes=[change("borderline", grade=2.5)]).standard
        == analyse(totals(), standard={"borderline_grade": 2.5}).standard
    )
    moved = analyse(totals(), changes=[change("move_pass_mark", errors=-2)]).standard
    assert moved.pass_mark == approx(moved.cut - 2 * moved.se_with_raters)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"changes": [change("drop_station", station="S9")]}, "“S9” is not in the files"),
        ({"changes": [change("zero", candidate="nobody")]}, "“nobody” is not in the files"),
        ({"changes": [change("borderline", grade=7)]}, "not on the scale"),
        ({"changes": [change("borrow_cuts", source="June", cuts={"X": 50})]}, "No station of June"),
        ({"changes": [change("drop_station", station=f"S{n}") for n in (1, 2, 3)]}, "no marks to count"),
        (
            {"changes": [change("drop_station", station="S1")], "rule": {"critical_stations": ["S1"]}},
            "is a critical station",
        ),
        ({"changes": [change("drop_station", station="S1")], "rule": {"minimum_stations": 3}}, "there are 2"),
    ],
)
def test_a_change_that_cannot_apply_is_refused(settings, words):
    (problem,) = problems(totals(), **settings)
    assert words in problem.message


def test_the_rule_is_said_back():
    rule = {"sem_added": 1, "minimum_stations": 2, "critical_stations": ["S1"], "decimal_places": 1}
    assert analyse(totals(), rule=rule).rule == (
        "A candidate passes who scores at least the mean of the station cuts, plus 1 SEM, and passes at least 2 "
        "stations out of 3, including S1. Exam scores and the pass mark are rounded to 1 decimal place before "
        "comparing, with halves going up."
    )


RULES = st.fixed_dictionaries(
    {
        "minimum_stations": st.integers(0, 3),
        "critical_stations": st.lists(st.sampled_from("ABC"), max_size=2),
        "decimal_places": st.sampled_from([None, 0, 1]),
        "rounded": st.sampled_from(["both", "scores", "pass_mark"]),
        "round_stations": st.booleans(),
    }
)


@given(st.integers(0, 10_000), RULES, st.sampled_from(["prorate", "zero"]))
def test_with_the_cuts_fixed_a_higher_mark_never_turns_a_pass_into_a_fail(seed, rule, absence):
    rng = np.random.default_rng(seed)
    marks = (list(CUTS.values()) + rng.normal(2, 3, (40, 3))).round(2)
    marks[rng.random(marks.shape) < 0.1] = np.nan
    higher = (marks + rng.exponential(1, marks.shape) * (rng.random(marks.shape) < 0.5)).round(2)
    before, after = (
        judged({f"c{n}": row for n, row in enumerate(table)}, change(absence), **rule) for table in (marks, higher)
    )
    passes = [name for name, row in before.items() if row.decision == "pass"]
    assert passes
    assert {after[name].decision for name in passes} == {"pass"}


@given(st.integers(0, 1000), RULES)
def test_a_stations_failures_are_the_candidates_who_failed_it(seed, rule):
    result = analyse(totals(seed), rule=rule | {"critical_stations": []})
    failed = [station for row in result.candidates for station in row.stations_failed]
    assert [s.failures for s in result.standard.stations] == [failed.count(name) for name in result.stations]


def test_a_resit_is_not_warned_off_an_sem_that_it_borrowed():
    marks = pd.DataFrame({"candidate": list("abcabc"), "station": list("AAABBB"), "score": [1, 5, 9, 9, 6, 2]})

    def warnings(**sem):
        borrowed = change("borrow_cuts", source="June", cuts={"A": 45, "B": 44}, **sem)
        result = analyse(marks.assign(max=10), changes=[borrowed])
        return [
            finding.message for finding in result.findings if finding.level == "warning" and "SEM" in finding.message
        ]

    assert (len(warnings()), warnings(sem=3)) == (1, [])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([change("drop_station", station="History"), change("drop_station", station="history")], "already dropped"),
        ([change("drop_station", station="History"), change("set_cut", station="History", cut=1)], "already dropped"),
        ([change("drop_item", station="History", item="Q2")] * 2, "already dropped"),
        ([change("drop_rater", rater="Dr A"), change("drop_rater", rater="Dr A", station="History")], "already"),
        ([change("set_cut", station="History", cut=40)] * 2, "already decided"),
        ([change("borderline", grade=2.5)] * 2, "already decided"),
        ([change("move_pass_mark", errors=0)], "would not move"),
        ([change("prorate", candidate="000")], "has a blank item at History"),
        ([change("zero", candidate="001")], "missed no station"),
        ([change("zero")], "A blank item is not an absence"),
    ],
)
def test_a_change_that_does_nothing_is_refused_in_a_what_if_and_owned_up_to_in_a_file(changes, words):
    marks, (*earlier, last) = two_stations().drop(0), changes
    with pytest.raises(Refusal, match=words):
        try_out(read(marks), Settings(changes=earlier), Proposal(add=[last]))
    *effective, idle = (f.message for f in analyse(marks, changes=changes).findings if f.topic == "board")
    assert ("This changes nothing" in idle, "changes nothing" in str(effective)) == (True, False)


def test_a_decision_can_be_taken_again_once_it_has_been_overruled():
    cuts = [change("set_cut", station="S1", cut=cut) for cut in (40, 50)]
    decided = try_out(read(totals()), Settings(changes=cuts), Proposal(add=cuts[:1]))
    assert decided.standard.stations[0].cut == 40
