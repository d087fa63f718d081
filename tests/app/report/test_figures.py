"""A figure has one rounding, and that never puts it on the wrong side of what it is judged by."""

import re
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.report.blocks.kinds import Table, flattened
from app.report.pages.borderline import borderline
from app.report.pages.candidates import candidate_table
from app.report.pages.overview import overview
from app.report.pages.plan.designs import MEASURES
from app.report.pages.quality import reliability_answer, station_quality
from app.report.pages.sections.raters.without_raters import raters_part
from app.report.pages.standard import station_table
from osce.exam.figures import beside
from osce.findings import about_fairness, about_series, about_stations
from osce.findings.about_sampling import Convergence
from osce.results.standard import Adjusted
from tests.finals import change
from tests.support import ROOT, analyse, modelled, totals


@pytest.fixture(scope="module")
def result():
    return modelled(totals(candidates=60, stations=4), rule={"sem_added": 1})


def column(table, heading):
    return [row[[each.heading for each in table.columns].index(heading)].text for row in table.rows]


@given(st.sampled_from([0.5, 0.7, 1.02, 400]), st.floats(1e-7, 1), st.sampled_from([-1, 1]), st.integers(0, 3))
def test_a_printed_figure_is_on_its_own_side_of_a_limit(limit, distance, side, least):
    assert side * (float(beside(limit + side * distance, limit, least=least)) - limit) > 0


@pytest.mark.parametrize(
    ("said", "words"),
    [
        (about_stations.station_low_r2("S", 0.4972, 9).message, "R² is 0.497, where 0.5 or more"),
        (about_stations.station_low_r2("S", 0.431, 9).message, "R² is 0.43, where"),
        (about_stations.station_steep("S", 26.668, 80 / 3).message, "26.668 points for each grade, where under 26.667"),
        (about_stations.station_circuits_differ("S", 0.402, 9).message, "40.2% of the variance"),
        (Convergence(rhat_max=1, ess_min=399.6, divergences=0, draws=9).faults[0], "fell to 399.6 (it must be 400)"),
        (about_fairness.exam_drift(-4, (-8.2, -0.3), True).message, "(likely 0.3 to 8)"),
        (MEASURES["reliability"].written(0.7996, 0.8), "0.7996"),
        (MEASURES["accuracy"].written(0.9496, 0.95), "94.96%"),
    ],
)
def test_no_sentence_contradicts_its_threshold(said, words):
    assert words in said


def test_an_alpha_that_is_called_low_does_not_look_acceptable(result):
    low = result.model_copy(update={"quality": result.quality.model_copy(update={"alpha": 0.6981})})
    assert reliability_answer(low).text == "The exam's reliability is low: alpha is 0.698."


def test_a_narrow_miss_is_not_printed_as_the_pass_mark():
    score = analyse(totals(stations=1)).candidates[20].score
    result = analyse(totals(stations=1), changes=[change("set_cut", station="S1", cut=score + 0.003)])
    table = candidate_table(result.candidates[20:21], result)
    assert column(table, "Score (%)") + column(table, "Margin") == [f"{score:.3f}", "−0.003"]
    assert f"Scored {score:.3f}%, below" in column(table, "Why")[0]


def test_a_half_is_rounded_up_as_in_the_export_for_student_records():
    marks = totals(stations=1).assign(max=160)
    marks.loc[20, "score"] = 81
    result = analyse(marks, changes=[change("set_cut", station="S1", cut=40)])
    table = candidate_table(result.candidates[20:21], result)
    assert (result.candidates[20].score, column(table, "Score (%)")) == (50.625, ["50.63"])
    assert "Scored 50.63%" in column(table, "Why")[0]


def test_findings_round_a_half_as_the_tables_do():
    moved = about_series.cut_moved("S", date(2026, 6, 1), 50.625, 40.125, 2).message
    assert "the cut was 50.63% on 1 Jun 2026, against 40.13%" in moved
    sources = (path for folder in ("osce/findings", "app/report/pages") for path in (ROOT / folder).rglob("*.py"))
    assert [path.name for path in sources if re.search(r":\.([1-9]|\{\w+\})f\}", path.read_text())] == []


def test_a_figure_is_rounded_alike_wherever_it_appears(result):
    for heading in ("R²", "Slope"):
        assert column(station_table(result), heading) == column(station_quality(result), heading)
    blocks = list(flattened([*overview(result), *borderline(result)]))
    scores = {row.candidate: f"{row.score + 1e-9:.2f}" for row in result.candidates}
    tables = [each for each in blocks if isinstance(each, Table)]
    assert len(tables) >= 3
    for table in tables:
        assert column(table, "Score (%)") == [scores[name] for name in column(table, "Candidate")]
    words = " ".join(f"{getattr(each, 'text', '')} {getattr(each, 'detail', '')}" for each in blocks)
    assert re.findall(r"\d\.\d%", re.sub(r"The pass rate would .*?%.*?%", "", words)) == []
    assert f"The SEM is {result.standard.sem:.2f} points" in words


def test_what_would_be_never_contradicts_its_chance(result):
    cases = {("fail", 0.57): "Too close to call", ("pass", 0.42): "Too close to call", ("pass", 0.93): "Pass"}
    cases |= {("fail", 0.2): "Probably the same", ("pass", 0.503): "Too close to call"}
    same = {"candidate": "0000", "decision": "fail", "score": 40, "adjusted_score": 41}
    rows = [Adjusted(**same, adjusted_decision=decision, probability=chance) for decision, chance in cases]
    edited = result.model_copy(update={"rater_effect": result.rater_effect.model_copy(update={"candidates": rows})})
    (table,) = (each for each in raters_part(edited) if isinstance(each, Table))
    assert column(table, "Would be") == list(cases.values())
