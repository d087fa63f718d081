import re

from app.web.pages import board
from tests.app.web.finals import EXAM, words
from tests.support import NO_MODEL, totals


def test_warnings_of_one_kind_are_put_off_until_asked_for_or_remarked_on(client, post, work, monkeypatch):
    """No station's marks have much to do with its grades, so each has a warning that says so."""
    marks = totals(candidates=60)
    post(marks.assign(score=(marks["score"] // 4 + marks.index * 7 % 13).clip(0, 20)), settings=NO_MODEL)
    work("standard", alone=True)
    monkeypatch.setattr(board, "MOST_OF_A_KIND", 1)
    items = client.get(f"{EXAM}/agenda").json()["items"]
    worst, _, least = (item["key"] for item in items if item["title"].startswith("Checklist and global grade"))

    def shown(query=""):
        return set(re.findall(r'id="item-(\w+)"', client.get(f"/exams/1/agenda{query}").text))

    assert (shown() & {worst, least}, shown("?all=1")) == ({worst}, {item["key"] for item in items})
    assert "Checklist and global grade disagree (2)" in words(client.get("/exams/1/agenda"))
    client.post(f"{EXAM}/comments", json={"key": least, "text": "Seen"}).raise_for_status()
    assert shown() >= {worst, least}
