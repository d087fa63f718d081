"""What still needs the board, on the Overview and in the pack, and the page of a candidate who needs a ruling."""

import io
import re

import pandas as pd
import pypdfium2
import pytest

from tests.app.web.finals import EXAM, create, marks, words

MARKS = marks()
MARKS.loc[MARKS["candidate"].eq("0005") & MARKS["station"].eq("S2"), "Safety /10"] = None
MARKS.loc[MARKS["candidate"].eq("0005") & MARKS["station"].eq("S3"), "global"] = None


@pytest.fixture
def exam(client, work):
    create(client, MARKS, rule={"sem_added": 1}).raise_for_status()
    work("standard", alone=True)


def needs(reader, query=""):
    page = reader.get(f"/exams/1{query}").text.partition("What still needs the board")[2].partition("</ul>")[0]
    return re.findall(r'>(Must|Should)</b>\s*<span>(\d+ \w+).*?href="/exams/1/([^"]+)', page)


def table(reader, name):
    content = reader.get(f"/exams/1/candidates/6?csv={name}").content
    return pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)


def test_each_open_matter_leads_to_where_it_is_settled_and_goes_once_it_is(client, exam, person, sign, work):
    flags, assumed, ruling, findings = needs(client)
    assert (flags, ruling) == (("Must", "3 flags", "agenda#flags"), ("Should", "1 candidate", "what-if?candidate=6"))
    assert (assumed[::2], findings[::2]) == (("Must", "sign-off"), ("Should", "agenda#findings"))
    assert [each[:2] for each in needs(person("member", pseudonyms=True))] == [each[:2] for each in needs(client)]

    pack = pypdfium2.PdfDocument(client.get("/exams/1/documents/board-pack.pdf").content)
    pages = [" ".join(page.get_textpage().get_text_range().split()) for page in pack]
    assert all(each in pages[0] for each in ("+ ", "1 SEM", "fail with a score below the pass mark", "In brief"))
    assert [re.findall(r"(\d+) of (\d+)$", page)[0] for page in pages] == [
        (str(n), str(len(pages))) for n in range(1, len(pages) + 1)
    ]
    assert ("Pages: Decisions 2 " in pages[0], "The pass rule in full" in pages[1]) == (True, True)
    where = re.search(r"3 flags .*? It is settled on the Agenda page\. See page (\d+)", pages[0])[1]
    assert ("Did not wash hands" in pages[int(where) - 1], "RMSE" in pages[0]) == (True, False)

    void = {"action": "void", "candidate": "0005"}
    client.post(f"{EXAM}/changes", json={"add": [void], "reason": "Agreed", "revision": 1}).raise_for_status()
    work("standard", alone=True)
    for item in client.get(f"{EXAM}/agenda").json()["items"]:
        client.post(f"{EXAM}/outcomes", json={"key": item["key"], "text": "Noted"}).raise_for_status()
    client.post(f"{EXAM}/confirmations", json={"revision": 2})
    assert "Nothing is open, so the results can be signed." in words(client.get("/exams/1"))
    sign().raise_for_status()
    assert not any("still needs the board" in client.get(f"/exams/1?revision={n}").text for n in (1, 2))


def test_an_undecided_candidates_page_has_their_blanks_grades_and_cuts(client, exam, person):
    own = MARKS[MARKS["candidate"] == "0005"]
    assert table(client, "blanks").to_numpy().tolist() == [["S2", own["rater"].iloc[1], "Safety"]]
    given = [("None given", "") if pd.isna(g) else (f"{g:g}", f"marks.csv, D{n + 2}") for n, g in own["global"].items()]
    assert list(table(client, "grades")[["Global grade", "Read from"]].itertuples(index=False, name=None)) == given

    cuts = {row["label"]: row["cut"] for row in client.get(f"{EXAM}/result").json()["standard"]["stations"]}
    scores = table(client, "station-scores")
    assert list(scores["Cut (%)"].astype(float)) == pytest.approx([cuts[s] for s in ("S1 (B)", "S2", "S3", "S4")])
    assert list(scores["Result"]) == [
        "No score" if not score else "Pass" if float(score) >= float(cut) else "Fail"
        for score, cut in zip(scores["Score (%)"], scores["Cut (%)"], strict=True)
    ]
    assert list(scores["Result"]).index("No score") == 1
    masked = words(person("examiner", pseudonyms=True).get("/exams/1/candidates/1"))
    assert ("Each global grade" in masked, "marks.csv" in masked) == (True, False)
