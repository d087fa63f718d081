"""An exam written for Facets and for R, and read back."""

import csv
import io
import json
import re

import pandas as pd
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.report.documents.other_programs.linacre import specification
from app.report.documents.other_programs.marks import Marks
from app.report.documents.other_programs.tidy import tidy_csv
from osce import analysis
from osce.exam.choices.settings import Settings
from tests.finals import finals
from tests.support import item_marks, read, totals, upload

EXAM = "/api/v1/exams/1"
AWKWARD = ["=1+1", 'Lee, "Al"; x=@y', "*", "%inc 50%2C & co", "Ōno 大野", "ليلى", "None", "1-5", "Data"]
GRADES = {1: "Poor; unsafe", 2: "Nearly", 3: "Just", 4: "Good", 5: "=Top"}


def whole_exam():
    marks = finals(candidates=20, stations=3)
    marks = marks.assign(
        weight=marks["item"].map({"Q1": 1.1, "Q2": 3}).fillna(1),
        score=(marks["score"] - 0.5 * (marks["item"] == "Q2")).clip(lower=0),
        label="Asks, then; " + marks["item"],
        site=marks["day"].map({1: "North", 2: "South"}),
        linking="no",
    ).drop(index=3)
    first = marks.query("candidate == 'C000' and station == 'S2'")
    videos = [first.assign(candidate="Video", rater=rater, linking="yes", site="") for rater in ("R20", "R21")]
    absent = first.head(1).assign(candidate="C999", score=None, **{"global": None})
    recalled = marks.query("candidate < 'C008' and station == 'S2'").assign(stage=2)
    return pd.concat([pd.concat([marks, *videos, absent]).assign(stage=1), recalled]), {}


def awkward_names():
    marks = item_marks(candidates=12, items=9).assign(station="a=b")
    for column in ("candidate", "rater", "item"):
        marks[column] = marks[column].replace(dict(zip(marks[column].unique(), AWKWARD, strict=False)))
    marks = marks.replace({"item": {"Data": "Global grade"}}).assign(**{"global": marks.index // 9 % 5 + 1})
    marks["global"] = marks.groupby("candidate")["global"].transform("first").map(GRADES)
    standard = {"grades": list(GRADES.values()), "borderline_grade": 2.5}
    return marks, {"standard": standard, "sheets": {"rows": {"Global grade": "item"}}}


def fine_totals():
    marks = totals(candidates=14).drop(columns="rater")
    marks = marks.assign(score=marks["score"] / marks["max"] * 299.37, max=300, **{"global": 6 - marks["global"]})
    return marks, {"standard": {"grades": [5, 4, 3, 2, 1], "borderline_grade": 3.5}}


def plain(table):
    return table.astype(object).fillna("").to_dict("list")


@pytest.mark.slow
@pytest.mark.parametrize("exam", [whole_exam, awkward_names, fine_totals])
def test_a_specification_is_read_back_as_the_same_exam_with_no_settings(exam):
    table, chosen = exam()
    ratings, settings = read(table, **chosen), Settings(**chosen)
    text = specification("Finals; 2026", Marks.of(ratings, settings))
    again = read(upload(text, "facets.txt"))
    for name in ("scores", "grades", "context"):
        assert plain(getattr(again, name)) == plain(getattr(ratings, name))
    for name in ("candidates", "scale", "labels", "blueprint"):
        assert getattr(again, name) == getattr(ratings, name)
    before, after = analysis.analyse(ratings, settings), analysis.analyse(again, Settings())
    assert before.standard is not None
    assert (after.standard, after.candidates) == (before.standard, before.candidates)
    assert not re.search(r'(^|[,;\t])"?[=+@]', text.decode(), re.MULTILINE)

    # As Facets sees it: no comments, and only whole numbers that it allows.
    bare = [line.partition(";")[0].strip() for line in text.decode().split("\r\n")]
    size = int(next(line for line in bare if line.startswith("Facets =")).split("=")[1])
    for line in filter(None, bare[bare.index("Data =") + 1 :]):
        fields = line.split(",")
        first, _, last = fields[size - 1].partition("-")
        assert len(fields) == size + int(last or first) - int(first) + 1
        assert all(field == "." or 0 <= int(field) <= 254 for field in fields[size:])
    assert all(len(re.split("[,=]", line)) <= 3 for line in bare[bare.index("Labels =") : bare.index("Data =")])


def test_an_edit_to_a_written_file_outranks_its_comments():
    marks = pd.DataFrame({"candidate": ["A, B", "C"], "score": [100.123, 200], "max": 300})
    text = specification("", Marks.of(read(marks), Settings())).decode()
    edited = text.replace("1 = A B", "1 = Z").replace("1,1,1,33 ;", "1,1,1,50 ;")
    assert plain(read(upload(edited, "f.txt")).scores[["candidate", "score"]]) == {
        "candidate": ["C", "Z"],
        "score": [200, 150],
    }


def test_a_station_with_no_marks_is_still_a_station():
    marks = pd.DataFrame({"candidate": ["A", "B", "A"], "station": ["X", "X", "Y"], "score": [3, 4, None], "max": 5})
    again = read(upload(specification("", Marks.of(read(marks), Settings())), "f.txt"))
    assert (again.stations, again.scores["score"].tolist()) == (["X", "Y"], [3, 4])


def test_the_command_does_not_write_over_its_input(tmp_path):
    (file := tmp_path / "tidy.csv").write_text(text := "candidate,score,max\nA,3,5\n")
    done = CliRunner().invoke(cli, ["analyse", str(file), "--out", str(tmp_path)])
    assert ("would be replaced" in done.output, file.read_text()) == (True, text)


def test_tidy_csv_has_each_mark_as_it_was_given():
    table = whole_exam()[0].replace({"global": dict(enumerate(["Fail", "Borderline", "Pass", "Good", "Excellent"], 1))})
    ratings = read(table)
    content = tidy_csv(Marks.of(ratings, Settings()))
    columns = ["candidate", "stage", "rater", "item", "variant", "domain", "score", "max", "weight", "global"]
    written, given = (
        plain(each.dropna(subset="score")[columns].sort_values(columns))
        for each in (pd.read_csv(io.BytesIO(content)).fillna({"variant": "A"}), table)
    )
    assert written == given
    assert content.startswith(b"candidate,")
    assert b',Q1,"Asks, then; Q1",' in content
    assert plain(read(upload(content)).scores) == plain(ratings.scores)


def test_tidy_csv_keeps_names_and_runs_no_formula():
    table, chosen = awkward_names()
    rows = list(csv.DictReader(io.StringIO(tidy_csv(Marks.of(read(table, **chosen), Settings())).decode())))
    assert {"'=1+1", *AWKWARD[1:]} <= {row["candidate"] for row in rows}
    assert [text for row in rows for text in row.values() if text.startswith("=")] == []


@pytest.mark.slow
def test_downloads_obey_pseudonyms_are_recorded_and_can_be_uploaded(client, post, person, work):
    marks = finals(candidates=12, stations=2).assign(SP="Okonkwo", time="2026-06-03 09:10")
    marks["weight"] = marks["item"].map({"Q1": 2}).fillna(1)
    settings = json.dumps({"model": {"name": "none"}, "linking": {"candidates": ["C011"]}})
    post(marks, settings=settings)
    work("standard")
    reader = person("examiner", pseudonyms=True)
    assert person().get(f"{EXAM}/documents/facets.txt").status_code == 404
    named = client.get(f"{EXAM}/documents/tidy.csv").raise_for_status().text
    masked = reader.get(f"{EXAM}/documents/facets.txt").raise_for_status().text
    for secret in ("C003", "R11", "Okonkwo", "09:10"):
        assert (secret in named, secret in masked) == (True, False)
    history = client.get("/exams/1/history").text
    assert ("facets.txt" in history, "tidy.csv" in history) == (True, True)

    post(upload(masked, "facets.txt"), settings=json.dumps({"model": {"name": "none"}})).raise_for_status()
    work("standard")
    first, second = (client.get(f"/api/v1/exams/{n}/result").json()["candidates"] for n in (1, 2))
    assert len(first) == 11
    assert sorted(row["margin"] for row in second) == pytest.approx(sorted(row["margin"] for row in first))
