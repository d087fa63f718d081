"""A series through the API, the pages and the documents: who may learn what, and what stays as it was signed."""

import io
import json
import math
import zipfile

import pytest
from sqlalchemy import select

from app.store.tables import Job, StoredDigest, StoredSeries
from tests.app.web.forms import fields_of, send
from tests.support import on_both_databases, pdf_text
from tests.years import simulate_years

API, FINALS = "/api/v1", "/api/v1/series/Year 5/6 finals"
YEARS, _ = simulate_years(sittings=3, candidates=24, stations=3, circuits=2, bank=3, pool=6, seed=2)
NAMES = dict(
    zip(
        (f"Rater {n}" for n in range(1, 7)),
        ("Helen Reid", "Omar Aziz", "Li Wen", "Tom Okafor", "Ana Silva", "Raj Mehta"),
        strict=True,
    )
)


@pytest.fixture
def settle(work):
    def settle():
        work("standard")
        while work("series"):
            pass

    return settle


@pytest.fixture
def sit(post):
    def sit(table, year, **settings):
        settings |= {"exam": {"series": "year 5/6 FINALS", "date": f"{year}-06-03"}, "model": {"name": "none"}}
        table = table.replace(
            NAMES | {"Station 3": "Reid's station"} | ({"Rater 1": "Dr H Reid"} if year == 2024 else {})
        )
        return post(table, name=f"June {year}", settings=json.dumps(settings)).raise_for_status().json()["id"]

    return sit


@pytest.fixture
def three_years(sit, settle):
    for table, year in zip(YEARS, (2026, 2024, 2025), strict=True):
        sit(table, year)
    settle()


def sittings(client):
    return [(s["exam"], s["revision"], s["provisional"]) for s in client.get(FINALS).json()["sittings"]]


@on_both_databases
def test_a_series_follows_its_exams_as_they_are_signed_revised_moved_and_deleted(
    client, three_years, sign, settle, sessions
):
    assert client.get(f"{API}/series").json() == [{"name": "year 5/6 FINALS", "exams": [2, 3, 1]}]
    assert sittings(client) == [(2, 1, True), (3, 1, True), (1, 1, True)]
    sign().raise_for_status()
    for exam in (1, 3):
        drop = {
            "add": [{"action": "drop_station", "station": "Station 1", "reason": "Fire"}],
            "reason": "Fire",
            "revision": 1,
        }
        client.post(f"{API}/exams/{exam}/changes", json=drop).raise_for_status()
    client.post(f"{API}/exams/1/revisions", data={"settings": '{"exam": {"date": "2023-01-01"}}'}).raise_for_status()
    assert client.get(FINALS).status_code == 409
    settle()
    assert sittings(client) == [(1, 1, False), (2, 1, True), (3, 2, True)]
    assert client.get(f"{API}/exams/1").json()["revision"] == 2

    client.delete(f"{API}/exams/2").raise_for_status()
    with sessions() as db:
        assert not any(
            "Dr H Reid" in text
            for text in db.scalars(select(StoredSeries.result).union_all(select(StoredDigest.digest)))
        )
    client.put(f"{API}/exams/3/series", json={"series": None}).raise_for_status()
    settle()
    assert sittings(client) == [(1, 1, False)]
    with sessions() as db:
        assert (
            len(db.scalars(select(Job).filter_by(kind="series")).all())
            == len(db.scalars(select(StoredSeries)).all())
            == 1
        )


def test_a_reader_gets_the_series_of_their_own_exams_under_their_own_pseudonyms(client, three_years, person, settle):
    def give(reader, exam, pseudonyms):
        client.put(
            f"{API}/exams/{exam}/members/{reader}", json={"role": "examiner", "pseudonyms": pseudonyms}
        ).raise_for_status()

    named, masked, mixed, nobody = person("examiner"), person("examiner", True), person("examiner"), person()
    for reader, pseudonyms in ((1, False), (2, True), (3, True)):
        give(reader, 3, pseudonyms)
    assert (nobody.get(FINALS).status_code, nobody.get(f"{API}/series").json()) == (404, [])
    assert named.get(FINALS).status_code == 409
    settle()
    before = named.get(FINALS).json()
    pages = ("", "/years", "/bank", "/bank/1", "/raters-over-time", "/raters-over-time/1", "/raters/1")
    seen = "".join(masked.get(f"/exams/1{page}").raise_for_status().text for page in pages) + masked.get(FINALS).text
    assert not any(word in seen for word in ("June 2024", "Reid", "Aziz", "Okafor"))
    assert {r["rater"] for r in masked.get(FINALS).json()["raters"]} == {
        r["rater"] for r in masked.get(f"{API}/exams/1/result").json()["raters"]
    }
    assert mixed.get(FINALS).json()["raters"] == []
    client.delete(f"{API}/exams/2").raise_for_status()
    settle()
    assert before == named.get(FINALS).json() == client.get(FINALS).json()


def test_an_officer_merges_a_likely_name_and_it_reaches_the_pages_the_pack_and_the_letter(
    client, three_years, person, settle
):
    def visits():
        settle()
        return {rater["rater"]: len(rater["sittings"]) for rater in client.get(FINALS).json()["raters"]}

    merge = {"of": "rater", "action": "merge", "name": "Dr H Reid", "to": "Helen Reid"}
    officer = person("officer")
    officer.get(FINALS)
    settle()
    assert officer.post(f"{API}/exams/1/series/matches", json=merge).status_code == 422
    assert "1 pair of names may be" in client.get("/exams/1/years").text
    suggested = fields_of(client.get("/exams/1/matches"), "/exams/1/matches", name="Dr H Reid", to="Helen Reid")
    client.post("/exams/1/matches", data=suggested | {"action": "merge"}).raise_for_status()
    assert (visits()["Helen Reid"], "Dr H Reid" in visits()) == (3, False)
    assert "“Dr H Reid” is the same as “Helen Reid”" in client.get("/exams/2/matches").text
    assert "“Dr H Reid” is the same as one with another name" in client.get(f"{API}/exams/2/history").text
    assert officer.get(f"{API}/exams/1/series/matches").json() == []

    said = "Beside the 2 other sittings"
    assert said in client.get("/exams/1").text
    assert said in pdf_text(client.get("/exams/1/documents/board-pack.pdf").content)
    assert "Over 3 sittings, they" in client.get("/exams/1/raters/2").text
    letters = zipfile.ZipFile(io.BytesIO(client.get("/exams/3/feedback.zip").content))
    assert "Over 2 sittings, you" in pdf_text(letters.read(next(name for name in letters.namelist() if "Reid" in name)))

    undo = {"of": "rater", "action": "split", "name": "Dr H Reid", "to": "Dr H Reid", "exams": [2]}
    assert [each["undone_by"] for each in client.post(f"{API}/exams/1/series/matches", json=undo).json()] == [
        None,
        None,
    ]
    assert visits()["Dr H Reid"] == 1


def test_what_is_said_of_a_name_gives_away_none_from_an_exam_that_is_closed_or_deleted(
    client, three_years, person, settle
):
    officer, calls = person("officer"), f"{API}/exams/1/series/matches"
    client.post(calls, json={"of": "rater", "action": "merge", "name": "Helen Reid", "to": "Dr H Reid"})
    officer.get(FINALS)
    settle()
    for page in ("/exams/1/matches", "/exams/1/history", calls):
        assert [name in officer.get(page).text for name in ("Helen Reid", "Dr H Reid")] == [True, False]
    assert [each["to"] for each in client.get(calls).json()] == ["Dr H Reid"]
    client.delete(f"{API}/exams/2").raise_for_status()
    settle()
    assert [each["to"] for each in client.get(calls).json()] == [""]


def test_one_merge_is_undone_at_once_and_takes_no_namesake_along(client, sit, settle):
    def say(action, name, to, *exams):
        settle()
        said = {"of": "rater", "action": action, "name": name, "to": to, "exams": exams}
        return client.post(f"{API}/exams/1/series/matches", json=said).raise_for_status().json()

    def where():
        settle()
        return {r["rater"]: [visit["exam"] for visit in r["sittings"]] for r in client.get(FINALS).json()["raters"]}

    for year, name in enumerate(("J Smith", "J SMITH", "J Smith", "Joanna Smith"), 2020):
        sit(YEARS[0].replace("Rater 2", name), year)
    (said,) = say("merge", "J Smith", "Joanna Smith")
    assert (said["exams"], where()["Joanna Smith"]) == ([1, 2, 3], [1, 2, 3, 4])
    assert say(said["undone_by"], said["name"], said["name"], *said["exams"])[0]["undone_by"] is None
    say("split", "J Smith", "Jo Smith", 1)
    say("merge", "Jo Smith", "Joanna Smith")
    assert (where()["Joanna Smith"], where()["J Smith"]) == ([1, 4], [2, 3])


def test_a_resit_keeps_the_cuts_and_errors_that_it_borrowed_whatever_comes_later(client, sit, settle, sign):
    resit = YEARS[0][YEARS[0]["candidate"] < "0-0006"].drop(columns="global")
    for table, year in ((resit, 2026), (YEARS[1], 2024), (YEARS[2], 2025)):
        sit(table, year, rule={"sem_added": 1})
    settle()
    assert (
        "2 earlier sittings"
        in send(client, client.get("/exams/1/what-if"), "/exams/1/what-if", action="borrow_cuts").text
    )
    change = client.get(f"{API}/exams/1/series/cuts").json()
    fewer = change | {"cuts": {"Station 1": 50, "Reid's station": 50}}
    told = client.post(f"{API}/exams/1/what-if", json={"add": [fewer]}).json()["changes"]
    assert told[1:] == ["There is no earlier cut for Station 2. Give one by hand."]
    client.post(f"{API}/exams/1/changes", json={"add": [change], "reason": "Resit", "revision": 1}).raise_for_status()
    settle()
    sign().raise_for_status()
    signed = client.get(f"{API}/exams/1/result").json()
    standard = signed["standard"]
    assert "Ratings" not in client.get("/exams/1/standard?csv=stations").text
    assert standard["pass_mark"] == pytest.approx(sum(change["cuts"].values()) / 3 + change["sem"])
    assert standard["se_with_raters"] == pytest.approx(math.hypot(*change["errors"].values()) / 3)
    sit(YEARS[0], 2023)
    client.delete(f"{API}/exams/2").raise_for_status()
    settle()
    assert client.get(f"{API}/exams/1/series/cuts").json()["cuts"] != change["cuts"]
    assert client.get(f"{API}/exams/1/result").json() == signed
    assert [each["differences"] for each in client.get(f"{API}/exams/1/verification").json()] == [[]]


def test_a_plan_takes_its_bank_and_raters_from_the_sittings_that_the_reader_may_open(
    client, person, three_years, settle
):
    series, plans = client.get(FINALS).json(), [client.get(f"{API}/exams/{n}/plan").json() for n in (1, 2, 3)]
    longer = client.get(f"{FINALS}/plan?stations=12").json()
    assert longer["sem"] == pytest.approx(sum(each["sem"] for each in plans) / 3 / 2)
    station = series["stations"][1]
    chosen = client.post(f"{FINALS}/plan/stations", json={"station": [station["station"]]}).json()
    assert chosen["pass_mark"] == pytest.approx(station["cut"]["points"])
    gaps = {each["rater"]: each["gap"] and each["gap"]["points"] for each in series["raters"]}
    placed = client.post(f"{FINALS}/plan/raters", json={"names": "\n".join(list(gaps)[:6])}).json()
    assert [each["lenience"] for each in placed["places"]] == [gaps[each["rater"]] for each in placed["places"]]
    assert f"an SEM of {longer['sem']:.2f}" in client.get("/exams/2/series-plan?stations=12").text

    reader = person("examiner", pseudonyms=True)
    reader.get(FINALS)
    settle()
    assert reader.get(f"{FINALS}/plan").json()["sem"] == pytest.approx(plans[0]["sem"])
    pages = [reader.get(f"/exams/1/series-plan{part}") for part in ("", "/stations", "/raters")]
    assert [("Show th" in each.text or "R-" in each.text, "Reid" in each.text) for each in pages] == [(True, False)] * 3
    assert person().get(f"{FINALS}/plan").status_code == 404
