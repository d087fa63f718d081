"""Rulings on one candidate, and appeals after a sign-off. Neither may move anyone else."""

from dataclasses import replace

import pytest
from pytest import approx

from osce import analysis
from osce.exam.choices.proposal import Proposal
from osce.exam.choices.settings import Settings
from osce.exam.problems import Refusal
from osce.standard.appeals import with_signed_standard
from osce.standard.deciding import decide, try_out
from osce.standard.difference import difference, disagreements, in_words
from tests.finals import Spreadsheet, change, finals
from tests.support import codes, read

MARKS = finals()
RULE = {"sem_added": 1, "minimum_stations": "derived", "critical_domains": ["Communication"]}


@pytest.fixture(scope="module")
def ratings():
    return read(MARKS)


@pytest.fixture(scope="module")
def signed(ratings):
    return decide(ratings, Settings(rule=RULE, reporting={"pass_mark_as": 50, "bands": {"Merit": 60}}))


def others(decided, name):
    return [row.model_dump(exclude={"doubts"}) for row in decided.candidates if row.candidate != name]


def row_of(decided, name):
    return next(row for row in decided.candidates if row.candidate == name)


@pytest.mark.parametrize("action", ["absent", "deferred", "void", "withheld", "fail"])
def test_a_ruling_sets_one_result_and_says_so_without_the_boards_reason(ratings, signed, action):
    best = max(signed.candidates, key=lambda row: row.score).candidate
    ruled = try_out(ratings, signed.settings, Proposal(add=[change(action, candidate=best)]))
    row = row_of(ruled, best)
    assert (row.decision, row.outcome) == (("fail", None) if action == "fail" else ("none", action))
    assert (row.band, row.reported is None) == (None, action != "fail")
    assert row.reasons[0].startswith("The board")
    assert "agreed" not in " ".join(row.reasons)
    assert action == "fail" or len(row.reasons) == 1
    assert others(ruled, best) == others(signed, best)
    assert (ruled.standard.passed, [flip.candidate for flip in difference(signed, ruled).flips]) == (
        signed.standard.passed - 1,
        [best],
    )


def test_a_discounted_station_leaves_the_score_the_pass_mark_and_the_domains(ratings, signed):
    ruled = try_out(ratings, signed.settings, Proposal(add=[change("discount", candidate="C007", station="S1")]))
    row, rest = row_of(ruled, "C007"), Spreadsheet(MARKS[MARKS["station"] != "S1"])
    assert (row.score, row.pass_mark) == approx((rest.score["C007"], rest.standard["C007"] + signed.standard.sem))
    assert (row.domains, row.stations[0]) == (approx(rest.domains.loc["C007"].to_dict()), None)
    assert "The board discounted S1." in row.reasons
    assert others(ruled, "C007") == others(signed, "C007")
    assert ruled.standard.domains == signed.standard.domains


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ([change("void", candidate="C001")] * 2, "already decided"),
        ([change("discount", candidate="C000", station="S1 (B)")], "was not due to take"),
        ([change("derive_again")], "No standard has been signed"),
    ],
)
def test_a_ruling_that_would_do_nothing_is_refused(ratings, changes, words):
    with pytest.raises(Refusal, match=words):
        try_out(ratings, Settings(), Proposal(add=changes))


@pytest.fixture(scope="module")
def appealed(ratings, signed):
    """The nearest miss is given full marks at S2."""
    name = max((row for row in signed.candidates if row.margin < 0), key=lambda row: row.margin).candidate
    scores = ratings.scores
    mended = scores["score"].mask((scores["candidate"] == name) & (scores["station"] == "S2"), scores["max"])
    kept = with_signed_standard(signed.settings, 1, signed.settings, signed.standard)
    return name, replace(ratings, scores=scores.assign(score=mended)), kept


def test_an_appeal_moves_only_its_own_candidate(signed, appealed):
    name, ratings, kept = appealed
    after = decide(ratings, kept)
    assert row_of(after, name).margin > 0
    assert others(after, name) == others(signed, name)
    assert (after.standard.pass_mark, after.standard.minimum) == (signed.standard.pass_mark, signed.standard.minimum)
    assert any(name in line for line in disagreements(signed, after))


def test_deriving_it_again_is_a_choice_that_names_who_flips(signed, appealed):
    _, ratings, kept = appealed
    afresh, result = decide(ratings, signed.settings), analysis.analyse(ratings, kept)
    again = try_out(ratings, kept, Proposal(add=[change("derive_again")]))
    assert (again.standard, again.candidates) == (afresh.standard, afresh.candidates)
    assert again.standard.pass_mark != approx(signed.standard.pass_mark)
    (finding,) = (finding for finding in result.findings if finding.code == "standard_kept")
    assert finding.fields["derived"] == approx(afresh.standard.pass_mark)
    assert finding.fields["flips"] == [flip.candidate for flip in difference(decide(ratings, kept), again).flips]
    assert try_out(ratings, again.settings, Proposal(undo=[0])).standard.pass_mark == signed.standard.pass_mark


def test_a_signed_standard_is_not_kept_for_marks_that_it_was_not_set_on(ratings, signed, appealed):
    """Without one of its items, a station's signed cut would be a cut for another checklist."""
    kept, dropping = appealed[2], Proposal(add=[change("drop_item", station="S2", item="Q3")])
    assert try_out(ratings, kept, dropping).standard == try_out(ratings, signed.settings, dropping).standard
    changes = difference(decide(ratings, kept), try_out(ratings, kept, dropping)).changes
    assert "The standard is derived again, since this changes what the signed one rests on." in changes
    reweighted = kept.model_copy(update={"sheets": kept.sheets.model_copy(update={"weights": {"Q1": 2}})})
    assert with_signed_standard(reweighted, 1, signed.settings, signed.standard).kept_standard is None
    assert "standard_kept" not in codes(analysis.analyse(ratings, kept))


def test_of_two_corrections_to_one_cell_the_first_is_said_to_be_replaced():
    cell = {"file": "marks.csv", "row": 2, "column": "D", "reason": "Appeal"}
    twice = Settings(corrections=[cell | {"value": 5}, cell | {"value": 4}, cell | {"row": 3, "value": 1}])
    assert list(in_words(Settings(), twice)) == [
        "Replaced by a later correction: marks.csv, D2 is corrected to “5”. Reason: Appeal",
        "marks.csv, D2 is corrected to “4”. Reason: Appeal",
        "marks.csv, D3 is corrected to “1”. Reason: Appeal",
    ]
