"""The class list on the check page, and who may have its file."""

import pandas as pd

from tests.app.web.forms import fields_of, send
from tests.osce.sheets.test_class_list import EXPORT, MARKS, NO_SHOW, PEOPLE, PRIVATE, listed
from tests.support import NO_MODEL, upload

EXAM, CHECK = "/api/v1/exams/1", "/exams/1/check"


def create(client, people=PEOPLE, marks=MARKS, path="/api/v1/exams", settings=NO_MODEL):
    files = [("files", (file.name, file.content)) for file in (upload(marks), listed(people))]
    return client.post(path, data={"settings": settings}, files=files)


def settings_of(client):
    return client.get(EXAM).json()["settings"]


def test_the_page_names_a_no_show_and_keeps_the_groups_that_are_ticked(client):
    create(client, pd.concat([PEOPLE, NO_SHOW]), path="/upload")
    page = client.get(CHECK)
    assert "<td>Ida Away</td><td>people.csv, A42</td>" in page.text
    send(client, page, CHECK, **{"group-1": "yes"})
    assert settings_of(client)["fairness"]["groups"] == ["Disability"]
    page = client.get(CHECK)
    shown = page.text + client.get(f"{EXAM}/reading").text + client.get(f"{EXAM}/history").text
    assert not [word for word in PRIVATE if word in shown]
    fields = fields_of(page, CHECK)
    del fields["group-1"]
    client.post(CHECK, data=fields)
    assert settings_of(client)["fairness"]["groups"] == []


def test_the_page_says_what_a_sheet_is_and_what_its_columns_hold(client):
    create(client, PEOPLE.assign(Score=3).rename(columns={"Attempt": "Versuch"}), path="/upload")
    send(client, client.get(CHECK), CHECK, **{"use-1": "class_list"})
    send(client, client.get(CHECK), CHECK, **{"listed-1-G": "attempt"})
    assert settings_of(client)["sheets"]["list_columns"] == {"Versuch": "attempt"}
    assert client.get(f"{EXAM}/reading").json()["class_list"]["listed"] == 40


def test_a_no_show_must_be_confirmed_before_sign_off(client, work):
    create(
        client,
        pd.concat([PEOPLE, NO_SHOW]),
        settings='{"model": {"name": "none"}, "standard": {"borderline_grade": 2}}',
    )
    work("standard")
    assert "confirm" in client.post(f"{EXAM}/sign-offs", json={"revision": 1}).text


def test_naming_a_video_sets_the_list_against_the_marks_again(client):
    create(client, PEOPLE[1:])
    assert client.get(f"{EXAM}/reading").json()["class_list"]["unlisted_count"] == 1
    client.post(f"{EXAM}/revisions", data={"settings": '{"linking": {"candidates": ["041000"]}}'})
    assert client.get(f"{EXAM}/reading").json()["class_list"]["unlisted_count"] == 0


def test_only_the_office_has_the_file_even_once_it_is_set_aside_or_removed(client, person, work):
    create(client)
    work("standard")
    member, officer = person("member"), person("officer", kind="office")
    assert 'files/2"' not in member.get("/exams/1/documents").text
    for fields in (
        {"settings": '{"sheets": {"by_sheet": {"people.csv": {"skip": true}}}}'},
        {"remove_files": "people.csv"},
    ):
        client.post(f"{EXAM}/revisions", data=fields).raise_for_status()
        asked = [
            (member, f"{EXAM}/files/1"),
            (member, f"{EXAM}/files/2"),
            (member, "/exams/1/files/2"),
            (officer, f"{EXAM}/files/2"),
        ]
        assert [who.get(path).status_code for who, path in asked] == [200, 403, 403, 200]


def test_marks_with_a_personal_column_are_the_offices_and_name_the_exam(client, work, person):
    files = upload("Student,Name\n041000,Ada Example\n", "list.csv"), upload(EXPORT, "Finals.csv")
    client.post("/api/v1/exams", data={"settings": NO_MODEL}, files=[("files", (f.name, f.content)) for f in files])
    work("standard")
    assert client.get(EXAM).json()["name"] == "Finals"
    assert [who.get(f"{EXAM}/files/2").status_code for who in (person("member"), client)] == [403, 200]
    page = client.get(CHECK).text
    assert ('name="group-0"' in page, "Ruritanian" in page) == (True, False)
