import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.report import documents
from osce.results import Fit, Result
from tests.support import analyse, item_marks, modelled, pdf_text, totals


@pytest.fixture
def osce(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    totals().to_csv("totals.csv", index=False)
    return lambda *arguments, **env: CliRunner().invoke(cli, arguments, env={"OSCE_DATA_DIR": "data"} | env)


def test_json_is_the_result_alone_and_settings_come_from_toml(osce, tmp_path):
    (tmp_path / "rule.toml").write_text("[rule]\nsem_added = 1.0\n")
    ran = osce("analyse", "totals.csv", "--settings", "rule.toml", "--json", "--model", "none")
    assert ran.exit_code == 0
    assert Result.model_validate_json(ran.stdout) == modelled(totals(), rule={"sem_added": 1}, model={"name": "none"})


def test_once_a_command_has_ended_the_databases_own_file_holds_everything(tmp_path):
    """Someone may copy that file without the log beside it."""
    command = [sys.executable, "-m", "app.cli", "token", "create", "records"]
    subprocess.run(command, env=os.environ | {"OSCE_DATA_DIR": str(tmp_path)}, check=True, capture_output=True)
    with closing(sqlite3.connect((tmp_path / "osce.sqlite3").rename(tmp_path / "copy"))) as copy:
        assert copy.execute("SELECT name FROM credentials").fetchall() == [("records",)]


def test_the_summary_gives_the_answer_first(osce):
    assert osce("analyse", "totals.csv", "--model", "none").stdout.startswith(
        f"The pass mark is {analyse(totals()).standard.cut:.2f}%."
    )


def test_a_large_exam_says_each_stage_and_how_far_it_has_got(osce, monkeypatch):
    assert osce("analyse", "totals.csv", "--model", "none").stderr == ""
    monkeypatch.setattr("app.cli.analysing._SLOW_BYTES", 0)
    monkeypatch.setattr("app.cli.analysing._SLOW_SCORES", 0)
    monkeypatch.setattr("osce.analysis.model_ratings", lambda *_, report: report(0.5) or Fit())
    said = osce("analyse", "totals.csv", "--model", "none").stderr.splitlines()
    assert said == ["Reading the marks", "Setting the pass mark", "Comparing the raters: 50%"]


@pytest.mark.slow
def test_comments_go_on_the_sheets_only_when_asked_for(osce, cache, monkeypatch):
    monkeypatch.setattr(documents, "DOCUMENTS", ["feedback.zip"])
    totals(candidates=4, stations=2, raters=1).assign(Comments="Too slow").to_csv("noted.csv", index=False)
    for asked in ([], ["--approve-comments"]):
        ran = osce("analyse", "noted.csv", "--model", "none", "--out", "out", *asked, OSCE_CACHE_DIR=str(cache))
        with zipfile.ZipFile("out/feedback.zip") as archive:
            sheet = pdf_text(archive.read(archive.namelist()[0]))
        assert ("Too slow" in sheet, "on no sheet" in ran.stderr) == (bool(asked), not asked)


@pytest.mark.slow
def test_a_fit_reports_progress_on_standard_error_and_can_be_skipped(osce):
    item_marks().to_csv("items.csv", index=False)
    ran = osce("analyse", "items.csv", "--json", "--seed", "7")
    assert json.loads(ran.stdout)["rater_model"]["seed"] == 7
    assert "Sampling" in ran.stderr
    assert json.loads(osce("analyse", "items.csv", "--json", "--model", "none").stdout)["rater_model"] is None


@pytest.mark.slow
def test_without_stan_there_is_still_a_standard(osce):
    item_marks().to_csv("items.csv", index=False)
    ran = osce("analyse", "items.csv", "--json", OSCE_CACHE_DIR="with space")
    assert json.loads(ran.stdout)["standard"]["cut"] == analyse(item_marks()).standard.cut
    assert "could not be fitted" in ran.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.csv"], "No such file"),
        (["bad.csv"], "bad.csv, row 2"),
        (["totals.csv", "--settings", "bad.csv"], "TOML"),
    ],
)
def test_refused_input_exits_2_with_the_reason(osce, tmp_path, arguments, words):
    (tmp_path / "bad.csv").write_text("candidate,score,max\na,3,2\n")
    ran = osce("analyse", *arguments, "--json")
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert words in ran.stderr


def test_a_simulated_exam_can_be_analysed_and_overwrites_nothing(osce, tmp_path):
    assert osce("simulate", "sim", "--candidates", "60", "--stations", "2", "--marked-by", "2").exit_code == 0
    counts = json.loads(osce("analyse", "sim/scores.csv", "--model", "none", "--json").stdout)["counts"]
    assert counts == {"candidates": 60, "stations": 2, "raters": 6, "items": 16, "scores": 1920}
    truth = json.loads((tmp_path / "sim" / "truth.json").read_text())
    assert [len(truth[part]) for part in ("candidates", "raters", "items", "pairs")] == [60, 6, 16, 48]
    assert osce("simulate", "sim").exit_code == osce("simulate", "new", "--marked-by", "9").exit_code == 2


def test_a_plan_follows_the_settings_and_names_a_bad_option(osce, tmp_path):
    (tmp_path / "rule.toml").write_text("[standard]\nstation_weights = { S1 = 3 }\n")
    plan = json.loads(osce("plan", "totals.csv", "--settings", "rule.toml", "--stations", "12", "--json").stdout)
    assert plan["sem"] == pytest.approx(analyse(totals(), standard={"station_weights": {"S1": 3}}).standard.sem / 2)
    assert {"reliability", "se_with_raters", "accuracy"} < set(plan)
    assert osce("plan", "totals.csv", "--raters", "2").stdout.startswith("3 stations in 3 circuits, with 2 raters")
    refused = osce("plan", "totals.csv", "--target-sem", "0")
    assert (refused.exit_code, refused.stderr) == (2, "--target-sem must be above 0, not “0”.\n")


def test_the_version_is_that_of_the_package(osce):
    assert osce("--version").stdout == f"OSCE Board {version('osce-board')}\n"
