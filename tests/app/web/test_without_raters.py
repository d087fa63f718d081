"""The model of ratings in the service: it follows the pass mark, and a board can adopt, sign and verify it."""

import json

import pytest
from typer.testing import CliRunner

from app.cli import cli
from tests.app.web.forms import send
from tests.support import NO_MODEL, analyse, pdf_text, totals

EXAM = "/api/v1/exams/1"
MARKS = totals(candidates=60, stations=4)
MARKS = MARKS.assign(score=(MARKS["score"] - 7 * (MARKS["rater"] == "R00")).clip(0))
REMOVE = {"add": [{"action": "remove_severity"}]}


@pytest.fixture
def effect(client, post, work):
    post(MARKS, settings=NO_MODEL)
    work("standard")
    return client.get(f"{EXAM}/result").json()["rater_effect"]


def flips(effect):
    return {row["candidate"] for row in effect["candidates"] if row["decision"] != row["adjusted_decision"]}


def test_the_pass_mark_does_not_wait_for_it_and_may_be_signed_first(client, post, work, sign):
    post(MARKS, settings=NO_MODEL)
    work("standard", alone=True)
    first = client.get(f"{EXAM}/result").json()
    assert (first["standard"]["pass_mark"] > 0, first["severity"], client.get(EXAM).json()["status"]) == (
        True,
        None,
        "running",
    )
    assert "no estimates of severity" in client.post(f"{EXAM}/what-if", json=REMOVE).text
    sign().raise_for_status()
    assert work("ratings") == 1
    second = client.get(f"{EXAM}/result").json()
    assert (second["candidates"], client.get(EXAM).json()["status"]) == (first["candidates"], "done")
    assert second["rater_effect"] and second["standard"]["consistency"]
    assert client.get(f"{EXAM}/verification").json()[0]["agrees"]


def test_if_it_fails_the_pass_mark_stands_and_it_can_be_tried_again(client, post, work):
    post(MARKS, settings=NO_MODEL)
    work("standard", alone=True)
    work("ratings", lambda *_: 1 / 0)
    page = client.get("/exams/1").text
    assert "The pass mark is" in page and "could not be estimated" in page
    client.post(f"{EXAM}/retry").raise_for_status()
    assert work("ratings") == 1
    assert "could not be estimated" not in client.get("/exams/1").text


def test_a_board_adopts_it_in_the_browser_and_it_verifies_without_the_model(client, work, sign, effect, monkeypatch):
    tried = send(client, client.get("/exams/1/what-if"), "/exams/1/what-if", action="remove_severity")
    assert f"{len(flips(effect))} decisions would change" in tried.text
    assert send(client, tried, "/exams/1/changes", reason="Regulation 9 allows it").url.path == "/exams/1"
    work("standard")
    result = client.get(f"{EXAM}/result").json()
    assert {flip["candidate"] for flip in client.get(f"{EXAM}/difference?before=1&after=2").json()["flips"]} == flips(
        effect
    )
    assert (result["standard"]["cut"], result["settings"]["changes"][0]["allowances"]) == (
        effect["cut"],
        effect["allowances"],
    )
    exact = analyse(MARKS, changes=[result["settings"]["changes"][0] | {"error": 0}]).standard.rmse
    assert result["standard"]["rmse"] ** 2 == pytest.approx(exact**2 + effect["error_of_allowances"] ** 2)
    assert effect["error_of_allowances"] > 0.01
    assert "already decided" in client.post(f"{EXAM}/what-if", json=REMOVE).text
    sign().raise_for_status()
    assert "severity off, so the scores" in pdf_text(client.get(f"{EXAM}/documents/board-pack.pdf").content)
    number = 1 + int(MARKS.loc[MARKS["rater"] == "R00", "candidate"].iloc[0])
    assert "added for raters" in client.get(f"/exams/1/candidates/{number}").text
    monkeypatch.setattr("osce.effects.model.fit", None)
    assert client.get(f"{EXAM}/verification").json() == [{"revision": 2, "agrees": True, "differences": []}]


def test_under_pseudonyms_it_can_be_tried_and_names_nobody(client, person, work, effect):
    reader = person("member", pseudonyms=True)
    tried = reader.post(f"{EXAM}/what-if", json=REMOVE).json()
    assert (len(tried["flips"]), tried["after"]["cut"]) == (len(flips(effect)), pytest.approx(effect["cut"]))
    client.post(f"{EXAM}/changes", json=REMOVE | {"reason": "Agreed", "revision": 1}).raise_for_status()
    work("standard")
    for path in (f"{EXAM}/result", EXAM, "/exams/1/borderline", "/exams/1/raters/1", "/exams/1/candidates/1"):
        assert "R00" not in reader.get(path).raise_for_status().text


def test_a_raters_page_lists_their_candidates_with_the_closest_first(client, effect):
    own = MARKS[MARKS["rater"] == "R00"].set_index("candidate")
    _, *rows = (line.split(",") for line in client.get("/exams/1/raters/1?csv=their-candidates").text.splitlines())
    assert {row[0].strip("=\"'"): float(row[1]) for row in rows} == (5 * own["score"]).to_dict()
    assert rows[0][0].strip("=\"'") in flips(effect)


def test_the_command_fills_in_the_allowances(tmp_path, effect):
    (tmp_path / "marks.csv").write_text(MARKS.to_csv(index=False))
    (tmp_path / "rule.toml").write_text('[[changes]]\naction = "remove_severity"\nreason = "Agreed"')
    arguments = [str(tmp_path / "marks.csv"), "--settings", str(tmp_path / "rule.toml"), "--model", "none", "--json"]
    assert json.loads(CliRunner().invoke(cli, ["analyse", *arguments]).stdout)["standard"]["cut"] == effect["cut"]
