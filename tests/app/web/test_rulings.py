"""What-ifs about one candidate, one variant or one domain, as the page offers them."""

import csv
import json

import pytest

from tests.app.web.finals import EXAM, create, settings_of, words
from tests.app.web.forms import fields_of, forms_of, send

WHAT_IF, ADOPT = "/exams/1/what-if", "/exams/1/changes"
RULE = {"rule": {"minimum_stations": 2, "critical_domains": ["Safety"]}, "reporting": {"bands": {"Merit": 70}}}


@pytest.fixture(autouse=True)
def exam(client, work):
    create(client, **RULE)
    work("standard")


def proposal_of(page):
    return json.loads(next(fields["proposal"] for _, fields in forms_of(page) if fields.get("proposal")))


def moves(difference):
    """Without the scores, whose last digits depend on the order of the candidates."""
    keys = ("candidate", "before", "after", "outcome_after", "band_after", "reasons")
    return sorted([flip[key] for key in keys] for flip in difference["flips"] + difference["rebanded"])


@pytest.mark.parametrize(
    ("typed", "change"),
    [
        ({"action": "ruling", "treatment": "fail", "candidate": "0031"}, {"action": "fail", "candidate": "0031"}),
        ({"action": "discount", "station": "S1", "candidate": "0012"}, {"action": "discount", "station": "S1"}),
        ({"action": "set_cut", "station": "S1 (B)", "cut": "90"}, {"station": "S1 (B)", "cut": 90}),
        ({"action": "share_cut"}, {"action": "share_cut", "station": "S1 (A)", "source": "S1 (B)"}),
        ({"action": "drop_variant"}, {"action": "drop_station", "station": "S1 (A)"}),
        ({"action": "set_domain_cut", "domain": "Safety", "cut": "70"}, {"domain": "Safety", "cut": 70}),
    ],
)
def test_a_what_if_equals_its_adoption_with_names_and_under_pseudonyms(client, person, work, typed, change):
    reader = person("member", pseudonyms=True)
    masked, named = (each.get(f"{EXAM}/result").json()["candidates"] for each in (reader, client))
    alias = {name: alias for alias, _, name in csv.reader(client.get(f"{EXAM}/pseudonyms.csv").text.splitlines())}
    theirs = typed | ({"candidate": alias[typed["candidate"]]} if "candidate" in typed else {})
    seen = send(reader, reader.get(WHAT_IF), WHAT_IF, **theirs).raise_for_status()
    assert not any(row["name"] in seen.text or f">{row['candidate']}" in seen.text for row in named)
    previewed = send(client, client.get(WHAT_IF), WHAT_IF, **typed).raise_for_status()
    pairs = ((client, previewed), (reader, seen))
    expected = [who.post(f"{EXAM}/what-if", json=proposal_of(page)).json() for who, page in pairs]
    send(client, previewed, ADOPT, reason="Agreed").raise_for_status()
    work("standard")
    assert change.items() <= settings_of(client)["changes"][0].items()
    for who, preview in zip((client, reader), expected, strict=True):
        adopted = who.get(f"{EXAM}/difference?before=1&after=2").json()
        assert moves(adopted) == moves(preview)
        assert adopted["after"]["pass_mark"] == pytest.approx(preview["after"]["pass_mark"])
    assert reader.get(f"{EXAM}/result").json()["candidates"] != masked


def test_a_link_chooses_the_candidate_and_each_ruling_keeps_its_own_reason(client, work):
    page = client.get(f"{WHAT_IF}?candidate=4")
    assert fields_of(page, WHAT_IF, action="ruling")["candidate"] == "0003 (Orla Quill)"
    assert "open>\n  <summary>Rule on a candidate" in page.text
    page = send(client, page, WHAT_IF, action="ruling", treatment="deferred", reason="Bereaved")
    page = send(client, page, WHAT_IF, action="ruling", treatment="void", candidate="ysolde VEXAG", reason="Cheated")
    send(client, page, ADOPT).raise_for_status()
    work("standard")
    changes = [(each["action"], each["candidate"], each["reason"]) for each in settings_of(client)["changes"]]
    assert changes == [("deferred", "0003", "Bereaved"), ("void", "0005", "Cheated")]
    assert [client.get(f"{WHAT_IF}?candidate={n}").status_code for n in (0, 32, 33)] == [404, 200, 404]


@pytest.mark.parametrize(
    ("who", "said"),
    [
        ("Orla Quill", "could be 0003 (Orla Quill) or 0004 (Orla Quill)"),
        ("Vexag", "could be 0005 (Ysolde Vexag)"),
        ("Nobody", "has no candidate “Nobody”"),
    ],
)
def test_a_ruling_never_lands_on_a_guess_and_a_name_tells_nothing_under_pseudonyms(client, person, who, said):
    typed = {"action": "ruling", "candidate": who, "treatment": "void", "reason": "Cheated"}
    answer = send(client, client.get(WHAT_IF), WHAT_IF, **typed)
    assert (answer.status_code, said in words(answer)) == (422, True)
    assert typed.items() <= fields_of(answer, WHAT_IF, action="ruling").items()
    assert f"has no candidate “{who}”" in words(person("member", pseudonyms=True).post(WHAT_IF, data=typed))


def test_the_minimum_must_be_chosen_again_only_when_a_stations_last_variant_goes(client):
    drops = [{"action": "drop_station", "station": f"S1 ({variant})"} for variant in "AB"]
    answers = [
        client.post(f"{EXAM}/changes", json={"add": add, "reason": "Leaked", "revision": 1})
        for add in (drops, drops[:1])
    ]
    assert [answer.status_code for answer in answers] == [422, 202]
