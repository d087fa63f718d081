"""The product against answers that were worked out elsewhere."""

import json
import tomllib

import pandas as pd
import pytest
from pytest import approx

from osce.exam.choices.settings import Settings
from osce.sheets import acceptance
from tests.osce.standard.test_regression import ols
from tests.support import ROOT, analyse, codes, on_disk, problems

READ = [
    "clean",
    "sheet-per-station",
    "file-per-station",
    "semicolons-half-marks",
    "form-export",
    "absences",
    "stations-side-by-side",
]
REFUSED = ["marked-twice", "over-maximum", "wrong-total", "reversed-grades", "grades-from-zero"]


def awkward(shared, folder):
    expected = json.loads((shared / "awkward" / "expected.json").read_text())[folder]
    return on_disk(*sorted((shared / "awkward" / folder).iterdir())), expected


@pytest.mark.parametrize("folder", READ)
def test_mark_sheets_give_the_expected_standard_and_decisions(shared, folder):
    files, expected = awkward(shared, folder)
    result = analyse(*files)
    assert (result.standard.cut, result.standard.rmse) == approx((expected["cut"], expected["rmse"]), abs=1e-5)
    assert result.counts.candidates == expected["candidates"]
    for decision in ("fail", "none"):
        assert [row.candidate for row in result.candidates if row.decision == decision] == expected[decision]


@pytest.mark.parametrize("folder", REFUSED)
def test_faulty_mark_sheets_are_refused_with_the_cause_and_place(shared, folder):
    files, expected = awkward(shared, folder)
    said = "\n".join(map(str, problems(*files)))
    assert [words for words in expected["refusal_mentions"] if words not in said] == []


def field_cases():
    index = ROOT.parent / "shared" / "data" / "field" / "expected.json"
    return list(json.loads(index.read_text())) if index.exists() else ["none found"]


@pytest.mark.parametrize("name", field_cases())
def test_other_systems_files_are_read_rightly_or_asked_about_with_the_right_answer_first(shared, name):
    folder = shared / "field"
    expected = json.loads((folder / "expected.json").read_text())[name]
    settings = tomllib.loads((folder / expected["settings"]).read_text()) if "settings" in expected else {}
    files = on_disk(folder / expected["file"])
    if isinstance(asked := acceptance.check(files, Settings(**settings))[1], list):
        (problem,) = asked
        assert any(words in str(problem) for words in expected["ask_about"])
        if problem.question is None:
            return
        settings = problem.question.answers[0].merged_into(settings)
    else:
        assert "cut" in expected
    twin = analyse(*on_disk(folder / "form-response-id.clean.csv")).standard if "cut" not in expected else None
    standard = analyse(*files, **settings).standard
    right = (twin.cut, twin.passed, twin.failed) if twin else (expected["cut"], expected["pass"], expected["fail"])
    assert (standard.cut, standard.passed, standard.failed) == approx(right, abs=1e-5)


def test_the_clean_exam_agrees_with_statsmodels_and_is_not_linked(shared):
    path = shared / "awkward" / "clean" / "scores.csv"
    result = analyse(*on_disk(path))
    ratings = pd.read_csv(path).groupby(["station", "candidate"]).agg({"score": "sum", "max": "sum", "global": "first"})
    assert len(result.standard.stations) == 4
    for station in result.standard.stations:
        line = ols(ratings.loc[station.station])
        assert station.model_dump(include=set(line)) == approx(line, abs=1e-9)
    assert (result.linking.linked, result.linking.groups) == (False, 2)
    assert "raters_not_linked" in codes(result)


def test_table_4_of_uto_et_al(shared, paper):
    table = pd.read_csv(shared / "uto2024" / "table4-raters.csv")
    raters = paper.rater_model.raters
    assert [rater.severity for rater in raters] == approx(list(table["severity"]), abs=0.06)
    assert [rater.consistency for rater in raters] == approx(list(table["consistency"]), abs=0.06)
    assert table.filter(like="step").to_numpy() - [rater.steps for rater in raters] == approx(0, abs=0.12)


def test_table_5_of_uto_et_al(shared, paper):
    table = pd.read_csv(shared / "uto2024" / "table5-items.csv")
    items, pairs = paper.rater_model.items, paper.rater_model.pairs
    assert [item.difficulty for item in items] == approx(list(table["difficulty"]), abs=0.06)
    assert [item.discrimination for item in items] == approx(list(table["discrimination"]), abs=0.06)
    assert table.filter(like="step").to_numpy() - [item.steps for item in items] == approx(0, abs=0.12)
    assert [pair.severity for pair in pairs] == approx(table.filter(like="beta").to_numpy().ravel(), abs=0.12)


def test_abilities_and_fit_of_uto_et_al(paper):
    model = paper.rater_model
    assert paper.counts.model_dump() == {"candidates": 30, "stations": 1, "raters": 5, "items": 30, "scores": 2698}
    assert paper.linking.linked
    assert model.ability_range == approx((-0.91, 0.70), abs=0.04)
    assert model.waic == approx(3346.0, abs=12)
    assert model.ppp == approx(0.55, abs=0.1)
