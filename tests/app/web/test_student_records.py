"""The export for student records."""

import csv
import io
import json
import tomllib
from decimal import ROUND_HALF_UP, Decimal

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

from app.cli import cli
from osce.exam.choices.export import Export
from osce.exam.choices.settings import Settings
from tests.app.web.forms import forms_of, send
from tests.app.web.test_class_list_pages import EXAM, create
from tests.osce.sheets.test_class_list import MARKS, NO_SHOW, NUMBERS, PEOPLE
from tests.test_docs import examples

PAGE, FILE = "/exams/1/export", f"{EXAM}/export/student-records.csv"
RULINGS = dict(zip(["077001", *NUMBERS[-3:]], ["absent", "deferred", "void", "withheld"], strict=True))
SETTINGS = {
    "model": {"name": "none"},
    "sheets": {"domains": {"S1": "Talking"}},
    "reporting": {"pass_mark_as": 50, "bands": {"Merit": 65}},
    "changes": [{"action": o, "candidate": c, "reason": "Ruled"} for c, o in RULINGS.items()],
}
PLAIN = ["candidate", "name", "email", "attempt", "score", "pass_mark", "reported", "band", "result", "stations_passed"]
LAYOUT = {
    "columns": [
        *({"heading": holds, "holds": holds} for holds in PLAIN),
        {"heading": "station", "holds": "station", "of": "s2"},
        {"heading": "domain", "holds": "domain", "of": "Talking"},
        {"heading": "=origin", "holds": "class_list", "of": "ethnicity"},
        {"heading": "module", "holds": "text", "text": "=MED5"},
    ],
    "codes": {"pass": "P", "fail": "F", "absent": "AB", "deferred": "DF", "void": "V", "withheld": "W"},
    "band_codes": {"Merit": "M"},
    "decimal_places": 1,
}


@pytest.fixture
def exam(client, work):
    create(client, pd.concat([PEOPLE, NO_SHOW]), settings=json.dumps(SETTINGS)).raise_for_status()
    work("standard")


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.raise_for_status().content.decode("utf-8-sig"))))


def tenth(value):
    return str(Decimal(f"{value:.9f}").quantize(Decimal("0.1"), ROUND_HALF_UP))


def test_every_kind_of_column_holds_what_the_files_and_the_result_say(client, exam):
    client.put(f"{EXAM}/export", json=LAYOUT).raise_for_status()
    rows, result = rows_of(client.get(FILE)), client.get(f"{EXAM}/result").json()["candidates"]
    percent = (100 * MARKS["score"] / MARKS["max"]).to_numpy().reshape(3, 40)
    for n, (row, judged) in enumerate(zip(rows[:37], result, strict=False)):
        person = PEOPLE.iloc[n]
        assert [row["candidate"], row["email"], row["'=origin"]] == person[
            ["Student number", "Email", "Ethnicity"]
        ].tolist()
        assert [row["station"], row["domain"], row["module"]] == [tenth(percent[1, n]), tenth(percent[0, n]), "'=MED5"]
        assert float(row["score"]) == pytest.approx(percent[:, n].mean(), abs=0.1)
        assert row["result"] == ("F" if judged["decision"] == "fail" else "M" if judged["reported"] >= 65 else "P")
    assert {row["result"] for row in rows[:37]} == {"F", "P", "M"}
    assert [row["result"] for row in rows[37:]] == ["DF", "V", "W", "AB"]
    marks = ["score", "pass_mark", "reported", "band", "stations_passed", "station", "domain"]
    assert {row[name] for row in rows[37:] for name in marks} == {""}
    assert (rows[-1]["name"], rows[-1]["attempt"], rows[2]["attempt"]) == ("Ida Away", "2", "")
    assert "Ruritanian" not in client.get(f"{EXAM}/reading").text + client.get(f"{EXAM}/history").text


def test_whole_numbers_never_contradict_the_result(client, post, work):
    close = pd.DataFrame({"candidate": range(101, 141), "station": "S1", "score": range(5210, 5290, 2), "max": 10000})
    cut = {"action": "set_cut", "station": "S1", "cut": 52.3, "reason": "By hand"}
    settings = {"changes": [cut], "reporting": {"pass_mark_as": 50}, "model": {"name": "none"}}
    columns = [{"heading": holds, "holds": holds} for holds in ("score", "pass_mark", "reported", "result")]
    post(
        close, settings=json.dumps(settings | {"export": {"columns": columns, "decimal_places": 0}})
    ).raise_for_status()
    work("standard")
    found = {tuple(row.values()) for row in rows_of(client.get(FILE))}
    assert found == {("52", "53", "49", "Fail"), ("53", "53", "50", "Pass"), ("53", "53", "51", "Pass")}


def test_the_workbook_keeps_zeros_and_runs_no_formula(client, exam):
    client.put(f"{EXAM}/export", json=LAYOUT)
    sheet = openpyxl.load_workbook(io.BytesIO(client.get(FILE.replace("csv", "xlsx")).content)).active
    assert [sheet[cell].value for cell in ("A1", "A2", "M1", "N2")] == ["candidate", "041000", "=origin", "=MED5"]
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert (sheet["G2"].value, sheet["G2"].number_format) == (float(rows_of(client.get(FILE))[0]["reported"]), "0.0")


def test_a_layout_changes_no_signed_result_however_it_is_sent(client, exam, sign):
    assert "-draft-" in client.get(FILE).headers["content-disposition"]
    sign().raise_for_status()
    signed = client.get(EXAM).json()
    client.put(f"{EXAM}/export", json=LAYOUT).raise_for_status()
    for places, rest in enumerate([signed["settings"], {}]):
        settings = json.dumps(rest | {"export": {"decimal_places": places}})
        client.post(f"{EXAM}/revisions", data={"settings": settings}).raise_for_status()
        assert client.get(f"{EXAM}/export").json()["decimal_places"] == places
    assert client.get(EXAM).json() == signed
    assert client.get(f"{EXAM}/verification").json()[0]["agrees"]
    assert "-signed-" in client.get(FILE).headers["content-disposition"]
    actions = [event["action"] for event in client.get(f"{EXAM}/history").json()]
    assert actions[:4] == ["downloaded", *["changed export"] * 3]


@pytest.mark.parametrize(
    ("layout", "named"),
    [
        ({"columns": [{"heading": "A", "holds": "station", "of": "Knee"}]}, "Knee"),
        ({"columns": [{"heading": "A", "holds": "class_list", "of": "Religion"}]}, "Religion"),
        ({"columns": [{"heading": "A", "holds": "domain"}]}, "which domain"),
        ({"band_codes": {"Gold": "G"}}, "Gold"),
        ({"codes": {"pass": "P", "withheld": "p"}}, "withheld"),
    ],
)
def test_a_layout_that_cannot_be_filled_is_refused_by_name(client, exam, layout, named):
    for answer in (
        client.put(f"{EXAM}/export", json=layout),
        client.post(f"{EXAM}/revisions", data={"settings": json.dumps({"export": layout})}),
    ):
        assert (answer.status_code, named in answer.text) == (422, True)
    assert (Export(**client.get(f"{EXAM}/export").json()), client.get(EXAM).json()["revision"]) == (Export(), 1)


def test_it_is_only_for_the_office(exam, person):
    member = person("member")
    assert {member.get(path).status_code for path in (FILE, PAGE, f"{EXAM}/export", f"{PAGE}.toml")} == {403}
    assert "/export" not in member.get("/exams/1/documents").text


def test_a_column_of_the_list_follows_renames_and_refuses_a_disagreement(client, work):
    people = pd.concat([PEOPLE.replace("041000", "41000"), PEOPLE[1:2].assign(Age=99)])
    renames = [{"of": "candidate", "name": "41000", "to": "041000"}]
    layout = {"columns": [{"heading": "A", "holds": "class_list", "of": "Ethnicity"}]}
    create(client, people, settings=json.dumps({"renames": renames, "export": layout}))
    work("standard")
    assert [row["A"] for row in rows_of(client.get(FILE))] == PEOPLE["Ethnicity"].tolist()
    client.put(f"{EXAM}/export", json={"columns": [{"heading": "A", "holds": "class_list", "of": "Age"}]})
    assert f"candidate {NUMBERS[1]} twice" in client.get(FILE).text


def test_the_form_adds_moves_and_removes_columns_and_the_next_exam_offers_them(client, exam, work):
    typed = {"holds-3": "text", "heading-3": "MOD", "text-3": "MED5", "place-3": "1", "holds-1": "", "code-fail": "F"}
    send(client, client.get(PAGE), PAGE, **typed, **{"holds-4": "class_list:Tutor", "band-Merit": "M"})
    assert rows_of(client.get(FILE))[0] == {"MOD": "MED5", "Candidate": "041000", "Result": "F", "Tutor": "Dr Tutor"}
    assert "<td>MED5</td><td>041000</td>" in client.get(PAGE).text
    saved = Export(**client.get(f"{EXAM}/export").json())
    assert Settings(**tomllib.loads(client.get(f"{PAGE}.toml").text)).export == saved

    create(client, PEOPLE.drop(columns="Tutor"))
    work("standard")
    assert '<option value="1">marks</option>' in client.get("/exams/2/export").text
    offered = client.get("/exams/2/export?like=1")
    refused = client.post("/exams/2/export", data=forms_of(offered)[-1][1])
    assert (refused.status_code, "“Tutor”" in refused.text, "“Merit”" in refused.text) == (422, True, True)
    client.post("/exams/2/export", data=forms_of(refused)[-1][1] | {"holds-3": "", "band-Merit": ""})
    assert client.get("/api/v1/exams/2/export").json()["columns"] == saved.model_dump()["columns"][:3]


def test_the_command_writes_the_manuals_layout(tmp_path, monkeypatch):
    monkeypatch.setattr("app.report.documents.DOCUMENTS", ())
    monkeypatch.chdir(tmp_path)
    MARKS.to_csv("marks.csv", index=False)
    PEOPLE.assign(**{"Entry route": "Graduate"}).to_csv("people.csv", index=False)
    bands = "[reporting]\nbands = { Merit = 65, Distinction = 75 }\n"
    (tmp_path / "exam.toml").write_text(bands + examples("reference/settings.md", "toml")[1])
    arguments = "analyse marks.csv people.csv --settings exam.toml --model none --out out"
    assert CliRunner().invoke(cli, arguments).exit_code == 0
    lines = (tmp_path / "out" / "draft-student-records.csv").read_text("utf-8-sig").splitlines()
    assert (lines[0], lines[1][:24], lines[-1][-2:]) == (
        "SPR_CODE,MOD_CODE,ROUTE,MARK,GRADE",
        "041000,MED5001,Graduate,",
        ",D",
    )


def test_the_command_names_an_exam_after_its_marks_though_the_class_list_comes_first(tmp_path, monkeypatch):
    names = []
    monkeypatch.setattr("app.cli.analysing._write_documents", lambda _, name, *__: names.append(name))
    monkeypatch.chdir(tmp_path)
    MARKS.to_csv("marks.csv", index=False)
    PEOPLE.to_csv("class.csv", index=False)
    assert CliRunner().invoke(cli, "analyse class.csv marks.csv --model none --out out").exit_code == 0
    assert names == ["marks"]


def test_the_form_refuses_in_its_own_words(client, exam):
    for typed, said in (
        ({"code-fail": "Pass"}, "The layout has the same code for a pass as for fail."),
        ({"decimal_places": "9"}, "The number of decimal places must"),
    ):
        assert said in send(client, client.get(PAGE), PAGE, **typed).text
