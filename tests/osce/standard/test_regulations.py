"""Variants, weights, domains and the derived minimum, against a spreadsheet that shares no code with the product."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from osce import analysis
from osce.exam.choices.proposal import Proposal
from osce.exam.choices.settings import Settings, parse_settings
from osce.exam.problems import Refusal
from osce.sheets import acceptance
from osce.standard.appeals import with_signed_standard
from osce.standard.cuts.reliability import predicted_by_total
from osce.standard.deciding import decide, try_out
from tests.finals import Spreadsheet, alpha_and_sem, change, class_list, finals, line_at
from tests.support import analyse, codes, read, upload

MARKS = finals()


@pytest.fixture(scope="module")
def ratings():
    return read(MARKS)


def judged(ratings, **given):
    return analysis.analyse(ratings, Settings(**given))


def column(result, field):
    return [getattr(row, field) for row in result.candidates]


@pytest.mark.parametrize(
    "standard",
    [
        {},
        {"station_weights": {"S2": 2, "S1": 0.5}, "domain_weights": {"Communication": 3}},
        {"weighting": "sum_of_marks", "domain_weights": {"Management": 2}},
    ],
)
def test_every_figure_of_a_whole_rule_is_the_spreadsheets(ratings, standard):
    rule = {"sem_added": 1, "minimum_stations": "derived", "critical_domains": ["communication"]}
    result = judged(ratings, standard=standard, rule=rule)
    sheet = Spreadsheet(MARKS, standard.get("station_weights"), standard.get("domain_weights"), "weighting" in standard)
    assert {(s.station, s.variant): s.cut for s in result.standard.stations} == approx(sheet.cuts.to_dict())
    assert result.stations == ["S1", "S2", "S3", "S4", "S5"]
    assert column(result, "score") == approx(sheet.score.tolist())
    assert result.standard.cut == approx(sheet.standard.mean())

    assert (result.standard.alpha, result.standard.sem) == approx(alpha_and_sem(sheet.parts))
    assert result.quality.alpha == approx(result.standard.alpha)
    pass_marks = sheet.standard + result.standard.sem
    assert column(result, "pass_mark") == approx(pass_marks.tolist())
    assert sorted(form.pass_mark for form in result.standard.forms) == approx(sorted(set(pass_marks.round(9))))

    expected = line_at(sheet.score - sheet.standard, sheet.stations_passed, result.standard.sem)
    assert (result.standard.minimum.expected, result.standard.minimum.stations) == (approx(expected), round(expected))
    assert pd.DataFrame(column(result, "domains"))[sheet.domains.columns].to_numpy() == approx(sheet.domains.to_numpy())
    cuts = pd.DataFrame(column(result, "domain_cuts"))[sheet.domains.columns]
    assert cuts.to_numpy() == approx(sheet.domain_cuts.to_numpy())

    clauses = [
        sheet.score >= pass_marks,
        sheet.stations_passed >= round(expected),
        (sheet.domains >= sheet.domain_cuts)["Communication"],
    ]
    assert column(result, "decision") == np.where(np.all(clauses, axis=0), "pass", "fail").tolist()
    assert standard or (clauses[0] & clauses[1] & ~clauses[2]).any()


def test_a_domains_reliability_is_over_the_stations_that_have_it(ratings):
    rows = Spreadsheet(MARKS).by_domain
    for domain in judged(ratings).standard.domains:
        own = rows[rows["domain"] == domain.domain]
        parts = own.assign(part=own["percent"] - own["cut"]).pivot(index="candidate", columns="station", values="part")
        assert (domain.alpha, domain.sem) == approx(alpha_and_sem(parts / parts.shape[1]))
        assert domain.cut == approx(own.groupby("candidate")["cut"].mean().mean())
    assert parts.shape[1] == 3


@pytest.mark.parametrize("own_share", [0, 0.5])
def test_habermans_test_recovers_how_well_the_total_tells_a_domain(own_share):
    """A rater's mood touches the domain and the rest of a station alike, and must not pass for ability."""
    rng = np.random.default_rng(0)
    general, special = rng.normal(size=(2, 20_000, 1))
    mood, noise, other_noise = rng.normal(size=(3, 20_000, 6))
    true = math.sqrt(1 - own_share) * general + math.sqrt(own_share) * special
    domain = true + mood + noise
    exam = (domain + 3 * (general + mood + other_noise)) / 4
    wanted = np.corrcoef(true[:, 0], exam.sum(axis=1))[0, 1] ** 2
    assert predicted_by_total([(domain / 6, exam / 6)]) == approx(wanted, abs=0.02)


def test_days_with_wholly_different_stations_need_no_cuts_typed():
    marks = finals(stations=8, candidates=80).drop(columns="variant")
    marks = marks[(marks["station"] <= "S4") == (marks["day"] == 1)]
    result = analyse(marks, rule={"sem_added": 1, "minimum_stations": 3})
    days = [Spreadsheet(own.assign(variant="A")) for _, own in marks.groupby("day")]
    sem = math.sqrt(np.mean([alpha_and_sem(day.parts)[1] ** 2 for day in days]))
    score, standard, passed = (
        pd.concat([getattr(day, name) for day in days]).sort_index()
        for name in ("score", "standard", "stations_passed")
    )
    assert column(result, "pass_mark") == approx((standard + sem).tolist())
    assert column(result, "decision") == np.where((score >= standard + sem) & (passed >= 3), "pass", "fail").tolist()
    assert "at least 3 stations out of 4" in result.rule
    assert "missing_stations" not in codes(result)


def test_someone_who_never_came_to_either_day_changes_no_figure():
    marks = finals(stations=8, candidates=80).drop(columns="variant")
    marks, rule = marks[(marks["station"] <= "S4") == (marks["day"] == 1)], {"minimum_stations": "derived"}
    listed = acceptance.accept([upload(marks), upload(class_list(81), "class.csv")], Settings())
    found, wanted = judged(listed, rule=rule), analyse(marks, rule=rule)
    assert (found.candidates[-1].outcome, found.rule) == ("absent", wanted.rule)
    assert (found.standard.minimum, found.standard.cut) == (wanted.standard.minimum, approx(wanted.standard.cut))


def test_whoever_missed_a_station_with_variants_is_held_to_their_own_days():
    marks = MARKS[(MARKS["station"] != "S1") | ~MARKS["candidate"].isin(["C000", "C001"])]
    first, second, third, fourth, *_ = analyse(marks, changes=[change("zero")]).candidates
    assert (first.variants, second.variants) == ({"S1": "S1 (A)"}, {"S1": "S1 (B)"})
    assert (first.pass_mark, second.pass_mark) == approx((third.pass_mark, fourth.pass_mark))


def test_a_variant_that_is_too_small_holds_up_only_its_own_candidates_until_it_is_given_a_cut():
    spare = (MARKS["station"] == "S2") & (MARKS["candidate"] < "C004")
    ratings = read(MARKS.assign(variant=MARKS["variant"].mask(spare, "Spare")))
    result = judged(ratings, rule={"sem_added": 1})
    assert [row.candidate for row in result.candidates if row.decision == "none"] == ["C000", "C001", "C002", "C003"]
    assert result.candidates[0].reasons == ["There is no cut yet at S2 (Spare)."]
    assert [(f.code, f.subject) for f in result.findings if f.level == "blocker"] == [
        ("variant_too_small", "S2 (Spare)")
    ]

    main = next(s.cut for s in result.standard.stations if s.label == "S2 (A)")
    for decided, cut, source in (
        (change("share_cut", station="S2 (Spare)", source="S2 (A)"), main, "other_variant"),
        (change("set_cut", station="S2", variant="Spare", cut=41), 41, "hand"),
        (change("borrow_cuts", source="Last year", cuts={"S2 (Spare)": 43, "S1": 10}), 43, "earlier_exam"),
    ):
        mended = judged(ratings, changes=[decided])
        given_cuts = [(s.label, s.cut, s.source) for s in mended.standard.stations if s.source != "regression"]
        assert (given_cuts, mended.standard.undecided) == ([("S2 (Spare)", approx(cut), source)], 0)


def test_those_whose_variant_is_dropped_are_judged_on_the_rest(ratings):
    result = judged(ratings, changes=[change("drop_station", station="S1 (B)")])
    whole, rest = Spreadsheet(MARKS), Spreadsheet(MARKS[MARKS["station"] != "S1"])
    for field, name in (("score", "score"), ("pass_mark", "standard")):
        wanted = np.where(np.arange(60) % 2, getattr(rest, name), getattr(whole, name))
        assert column(result, field) == approx(wanted.tolist())


def test_angoff_cuts_are_called_that_and_mix_with_regressed_ones(ratings):
    result, sheet = judged(ratings, standard={"angoff_cuts": {"S1 (B)": 30, "S3": 55}}), Spreadsheet(MARKS)
    cuts = sheet.cuts.to_dict() | {("S1", "B"): 30, ("S3", "A"): 55}
    assert {(s.station, s.variant): s.cut for s in result.standard.stations} == approx(cuts)
    assert [s.label for s in result.standard.stations if s.source == "angoff"] == ["S1 (B)", "S3"]
    assert result.candidates[1].pass_mark == approx((sum(cuts.values()) - cuts["S1", "A"]) / 5)
    # A station's domains make up its marks, so their cuts make up its cut.
    assert sum(d.shares["S3"] * d.cuts["S3"] for d in result.standard.domains) == approx(55)


def test_a_simulated_patients_marks_count_towards_their_domain():
    marks = MARKS[MARKS["station"] != "S1"].drop(columns="variant")
    is_patients = marks["item"] == "Q2"
    parted = marks.assign(
        rater=marks["rater"].mask(is_patients, "Patient"), **{"global": marks["global"].mask(is_patients)}
    )
    assert read(parted).context["part"].any()
    for apart, together in zip(analyse(parted).candidates, analyse(marks).candidates, strict=True):
        assert (apart.domains, apart.domain_cuts) == (approx(together.domains), approx(together.domain_cuts))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"rule": {"critical_domains": ["Empathy"]}}, "The domain “Empathy” is not in the files, which have Commun"),
        ({"standard": {"domain_weights": {"Empathy": 2}}}, "The domain “Empathy” is not in the files"),
        ({"standard": {"station_weights": {"S9": 2}}}, "The station “S9” is not in the files"),
        ({"standard": {"angoff_cuts": {"S2 (B)": 50}}}, "The station “S2 (B)” is not in the files"),
        ({"rule": {"minimum_stations": 6}}, "6 stations passed, but there are 5"),
        ({"reporting": {"cap_resits": True}}, "no class list gives each candidate's attempt"),
        ({"changes": [change("share_cut", station="S1 (B)", source="S2")]}, "are not two variants of one station"),
        ({"changes": [change("void", candidate="C999")]}, "The candidate “C999” is not in the files"),
        (
            {
                "rule": {"critical_domains": ["Examination"]},
                "changes": [change("drop_item", station=s, item="Q4") for s in ("S1", "S3", "S5")],
            },
            "Examination is a critical domain",
        ),
    ],
)
def test_a_rule_that_cannot_be_applied_is_refused_by_name(ratings, given, words):
    with pytest.raises(Refusal) as refusal:
        judged(ratings, **given)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            '{"reporting": {"bands": {"Merit": 75, "Distinction": 65}}}',
            "Distinction starts at 65, which is not above Merit",
        ),
        ('{"reporting": {"bands": {"Gold": 75, "Silver": 65}}}', "from the lowest to the highest"),
        (
            '{"reporting": {"pass_mark_as": 50, "bands": {"Merit": 45}}}',
            "Merit starts at 45, which is below the pass mark",
        ),
        ('{"rule": {"sem_added": 2, "recall_sems": 1}}', "recall_sems below sem_added"),
    ],
)
def test_settings_that_contradict_themselves_are_refused(text, words):
    with pytest.raises(Refusal, match=words):
        parse_settings(text)
    assert parse_settings('{"reporting": {"bands": {"Distinction": 75, "Merit": 65}}}')


WHOLE_RULES = st.fixed_dictionaries(
    {
        "standard": st.sampled_from([{}, {"station_weights": {"S1": 2}, "domain_weights": {"Management": 0.5}}]),
        "rule": st.fixed_dictionaries(
            {
                "sem_added": st.sampled_from([0, 1]),
                "minimum_stations": st.sampled_from([0, 3, "derived"]),
                "critical_stations": st.sampled_from([[], ["S1"]]),
                "critical_domains": st.sampled_from([[], ["Communication"]]),
                "decimal_places": st.sampled_from([None, 0]),
                "recall_sems": st.sampled_from([None, 2]),
            }
        ),
        "reporting": st.fixed_dictionaries(
            {
                "pass_mark_as": st.sampled_from([None, 50]),
                "bands": st.just({"Merit": 65, "Distinction": 75}),
                "hold_fails_below": st.booleans(),
                "decimal_places": st.sampled_from([None, 0]),
            }
        ),
    }
)


@settings(max_examples=12)
@given(WHOLE_RULES, st.integers(0, 1000))
def test_under_one_standard_a_higher_mark_never_gives_a_worse_result(ratings, given, seed):
    before = decide(ratings, Settings(**given))
    kept = with_signed_standard(before.settings, 1, before.settings, before.standard)
    scores = ratings.scores
    raised = np.minimum(scores["max"], scores["score"] + (np.random.default_rng(seed).random(len(scores)) < 0.1))
    after = decide(replace(ratings, scores=scores.assign(score=raised)), kept)

    def rank(row):
        return (
            ["fail", "none", "pass"].index(row.decision),
            row.reported or 0,
            [None, "Merit", "Distinction"].index(row.band),
        )

    assert all(
        np.greater_equal(rank(now), rank(was)).all()
        for was, now in zip(before.candidates, after.candidates, strict=True)
    )
    assert column(after, "pass_mark") == approx(column(before, "pass_mark"))
    assert column(after, "score") != column(before, "score")


@settings(max_examples=12)
@given(
    WHOLE_RULES,
    st.lists(
        st.sampled_from(
            [
                change("void", candidate="C003"),
                change("fail", candidate="C010"),
                change("discount", candidate="C005", station="S1"),
                change("set_domain_cut", domain="Communication", cut=45),
                change("set_cut", station="S1", variant="B", cut=35),
                change("drop_item", station="S1", item="Q1"),
            ]
        ),
        unique_by=lambda each: each["action"],
    ),
)
def test_a_what_if_equals_its_adoption(ratings, given, changes):
    proposal = Proposal(add=changes, rule=given["rule"], reporting=given["reporting"], **given["standard"])
    tried, adopted = try_out(ratings, Settings(), proposal), judged(ratings, **given, changes=changes)
    assert (tried.settings, tried.standard, tried.candidates) == (
        adopted.settings,
        adopted.standard,
        adopted.candidates,
    )
