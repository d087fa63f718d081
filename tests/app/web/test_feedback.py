"""The office prepares the sheets and letters. All data are simulated."""

import io
import json
import re
import zipfile

import pypdfium2
import pytest
from PIL import Image
from pydantic import ValidationError
from sqlalchemy import func, select

from app.exams.feedback import logos
from app.store.tables import FeedbackChoices, ReadComment
from osce.exam.choices.feedback import OwnWords
from osce.exam.problems import Refusal
from tests.app.web.finals import EXAM, words
from tests.app.web.forms import fields_of, forms_of, send
from tests.finals import change
from tests.support import pdf_text, totals

FEEDBACK, COMMENTS = f"{EXAM}/feedback", "/exams/1/feedback/comments"
KIND, RUDE, NAMING = "Clear <b>plan</b>", "Hopeless", "Slower than candidate 0005"


def marks(rude=RUDE):
    """Candidate 0000 has two comments, and 0001 has one."""
    table = totals(candidates=8, stations=2, raters=2)
    written = {("0000", "S1"): KIND, ("0000", "S2"): rude, ("0001", "S1"): NAMING}
    return table.assign(Comments=[written.get(each) for each in zip(table["candidate"], table["station"], strict=True)])


@pytest.fixture
def exam(post, work):
    settings = {"model": {"name": "none"}, "changes": [change("withheld", candidate="0002")]}
    post(marks(), settings=json.dumps(settings)).raise_for_status()
    work("standard")


def preview(client, number=1):
    return words(client.get(f"/exams/1/feedback/preview?number={number}"))


def listed(client, field):
    return {each["text"]: each[field] for each in client.get(f"{FEEDBACK}/comments").json()}


def picture(kind="PNG", size=(60, 20), mode="RGB", colour="red"):
    Image.new(mode, size, colour).save(file := io.BytesIO(), kind)
    return file.getvalue()


@pytest.mark.slow
def test_a_comment_is_on_no_sheet_until_it_is_approved_and_the_office_is_told(client, exam):
    def zipped():
        answer = client.get(f"{EXAM}/feedback.zip")
        archive = zipfile.ZipFile(io.BytesIO(answer.content))
        texts = [pdf_text(archive.read(name)) for name in archive.namelist()]
        found = [(n, said) for n, text in enumerate(texts) for said in (KIND, RUDE, NAMING) if said in text]
        return found, answer.headers["Unread-Comments"]

    assert zipped() == ([], "3")
    for page in ("documents", "feedback"):
        assert "3 comments from raters have not been approved" in words(client.get(f"/exams/1/{page}"))
    assert ("2 comments from raters have not" in preview(client), KIND in preview(client)) == (True, False)

    page = client.get(COMMENTS)
    assert "May name someone: 0005" in page.text
    send(client, page, "/exams/1/feedback-comments", **{f"hold-{listed(client, 'key')[RUDE]}": "True"})
    assert zipped() == ([(0, KIND), (1, NAMING)], "0")
    assert (KIND in preview(client), RUDE in preview(client)) == (True, False)
    assert "not been approved" not in client.get("/exams/1/documents").text
    client.put(FEEDBACK, json={"sheets": {"comments": False}})
    assert KIND not in preview(client)


@pytest.mark.slow
def test_a_hold_outlasts_an_old_tab_approving_all_and_new_revisions(client, exam, post, work):
    old_tab, keys = client.get(COMMENTS), listed(client, "key")
    client.post(f"{FEEDBACK}/comments", json={"revision": 1, "hold": [keys[RUDE]]}).raise_for_status()
    send(client, old_tab, "/exams/1/feedback-comments", rest="True").raise_for_status()
    assert listed(client, "state") == {KIND: "approved", RUDE: "held", NAMING: "approved"}

    for table, expected in (
        (marks()[::-1].replace({"R00": "Dr New"}), {KIND: "approved", RUDE: "held", NAMING: "approved"}),
        (marks().replace({"0000": "0099"}), {KIND: "unread", RUDE: "held", NAMING: "approved"}),
        (marks("Useless").replace({NAMING: "Slow"}), {KIND: "approved", "Useless": "held", "Slow": "unread"}),
    ):
        post(table, f"{EXAM}/revisions").raise_for_status()
        work("standard")
        assert listed(client, "state") == expected
    all_of = {"revision": 3, "approve_unread": True}
    assert client.post(f"{FEEDBACK}/comments", json=all_of).status_code == 409
    assert client.post(f"{FEEDBACK}/comments", json={"revision": 4, "approve": [keys[RUDE]]}).status_code == 404
    counts = client.post(f"{FEEDBACK}/comments", json=all_of | {"revision": 4}).json()
    assert counts == {"unread": 1, "approved": 1, "held": 1}, "Slow was reworded too, and could be the held one"
    page, box = client.get(f"{COMMENTS}?which=held"), f"hold-{listed(client, 'key')['Useless']}"
    send(client, page, "/exams/1/feedback-comments", **{box: ""})
    assert "Useless" in preview(client)


@pytest.mark.slow
def test_approving_all_leaves_out_a_held_comment_that_is_reworded_and_moved(client, exam, post, work):
    client.post(f"{FEEDBACK}/comments", json={"revision": 1, "hold": [listed(client, "key")[RUDE]]}).raise_for_status()
    post(marks("Useless").replace({"0000": "0099"}), f"{EXAM}/revisions").raise_for_status()
    work("standard")
    page = client.get(f"{COMMENTS}?station=S1")
    assert "1 unread comment could be its new wording" in words(page)
    client.post(f"{FEEDBACK}/comments", json={"revision": 2, "approve_unread": True}).raise_for_status()
    send(client, page, "/exams/1/feedback-comments", rest="True").raise_for_status()
    assert listed(client, "state") == {KIND: "approved", "Useless": "unread", NAMING: "approved"}
    send(client, client.get(COMMENTS), "/exams/1/feedback-comments").raise_for_status()
    assert listed(client, "state")["Useless"] == "approved"


@pytest.mark.slow
def test_holding_a_reworded_comment_takes_its_old_words_off_the_earlier_revision(client, exam, post, work):
    client.post(f"{FEEDBACK}/comments", json={"revision": 1, "approve_unread": True}).raise_for_status()
    post(marks("Useless"), f"{EXAM}/revisions").raise_for_status()
    work("standard")
    client.post(f"{FEEDBACK}/comments", json={"revision": 2, "hold": [listed(client, "key")["Useless"]]})
    sheet = words(client.get("/exams/1/feedback/preview?number=1&revision=1"))
    assert (RUDE in sheet, "Clear" in sheet) == (False, True)


@pytest.mark.slow
def test_each_sheet_has_the_words_for_its_own_outcome_and_a_signed_exam_stays_signed(client, exam, sign):
    sign().raise_for_status()
    page = client.get("/exams/1/feedback")
    typed = {f"{whom}-text": f"Words-{whom}" for whom in ("pass", "fail", "withheld", "absent", "everyone", "raters")}
    refused = send(client, page, "/exams/1/feedback", **typed | {"fail-text": "Well done: you have passed."})
    assert (refused.status_code, fields_of(refused, "/exams/1/feedback")["pass-text"]) == (422, "Words-pass")
    client.post("/exams/1/feedback", data=fields_of(page, "/exams/1/feedback") | typed, files={"logo": picture("JPEG")})
    assert send(client, page, "/exams/1/feedback", sender="An old tab").status_code == 409

    outcomes = [row["outcome"] or row["decision"] for row in client.get(f"{EXAM}/result").json()["candidates"]]
    assert set(outcomes) == {"pass", "fail", "withheld"}
    for number, outcome in enumerate(outcomes, 1):
        assert re.findall(r"Words-(\w+)", preview(client, number)) == [outcome, "everyone"]
    for path, own in (("candidates/4", {"0003"}), ("raters/1", {"R00"})):
        content = client.get(f"{FEEDBACK}/{path}.pdf").content
        assert set(re.findall(r"(?<![\d.])00\d\d\b|R\d\d", pdf_text(content))) == own
        corner = pypdfium2.PdfDocument(content)[0].render().to_pil().getpixel((60, 65))
        assert corner == pytest.approx((255, 0, 0), abs=3)
    assert client.get(f"{FEEDBACK}/raters/5.pdf").status_code == 404
    now, history = client.get(EXAM).json(), client.get(f"{EXAM}/history").json()
    assert (now["revision"], now["state"]) == (1, "signed")
    assert any("“fail” are now: “Words-fail”" in event["detail"] for event in history)


@pytest.mark.slow
def test_choices_are_copied_only_from_an_exam_that_one_can_open_and_go_with_it(client, exam, post, person, sessions):
    post(totals())
    client.put("/api/v1/exams/2/feedback", json={"words": {"fail": "Resit in May"}}).raise_for_status()
    client.put("/api/v1/exams/2/feedback/logo", files={"logo": picture()}).raise_for_status()
    officer = person("officer")
    assert officer.post(f"{FEEDBACK}/copy", json={"exam": 2}).status_code == 404
    assert officer.get("/exams/1/feedback?like=2").status_code == 404
    assert officer.post("/exams/1/feedback", data={"like": "2"}).status_code == 404

    for copy in (
        lambda: client.post(f"{FEEDBACK}/copy", json={"exam": 2}),
        lambda: client.post("/exams/1/feedback", data=forms_of(client.get("/exams/1/feedback?like=2"))[-1][1]),
    ):
        client.put(FEEDBACK, json={}), client.delete(f"{FEEDBACK}/logo")
        assert client.get(f"{FEEDBACK}/logo").status_code == 404
        copy()
        assert client.get(FEEDBACK).json()["words"]["fail"] == "Resit in May"
        assert Image.open(io.BytesIO(client.get(f"{FEEDBACK}/logo").content)).size == (60, 20)
    client.post(f"{FEEDBACK}/comments", json={"revision": 1, "approve_unread": True})
    client.delete(EXAM).raise_for_status()
    with sessions() as db:
        assert [db.scalar(select(func.count()).select_from(t)) for t in (FeedbackChoices, ReadComment)] == [1, 0]


@pytest.mark.parametrize(
    ("whom", "text", "is_refused"),
    [
        ("fail", "We are pleased to say that you have passed.", True),
        ("withheld", "Congratulations!", True),
        ("pass", "Sadly you haven\u2019t passed.", True),
        ("pass", "You failed to reach the standard.", True),
        ("everyone", "You were unsuccessful.", True),
        ("pass", "Congratulations, you have passed. Look at the stations that you failed.", False),
        ("fail", "You have not passed. You passed some stations. Once you have passed the resit, write to us.", False),
        ("absent", "You failed to attend.", False),
        ("everyone", "If you have not passed, you may appeal.", False),
    ],
)
def test_words_that_state_another_result_are_refused(whom, text, is_refused):
    try:
        OwnWords.model_validate({whom: text})
    except ValidationError:
        assert is_refused
    else:
        assert not is_refused


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "cannot be read"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'/>", "cannot be read"),
        (picture("GIF"), "cannot be read"),
        (picture()[:50], "cannot be read"),
        (picture("JPEG", (300, 300))[:-700], "cannot be read"),
        (picture(size=(4001, 1)), "too large"),
        (picture() + bytes(2 * 2**20), "too large"),
    ],
    ids=range(7),
)
def test_a_logo_must_be_a_whole_png_or_jpeg_within_the_limits(content, why):
    with pytest.raises(Refusal, match=f"{why}.*2 MB"):
        logos.prepared(content)


@pytest.mark.parametrize(
    ("kind", "mode", "colour", "seen"),
    [
        ("JPEG", "CMYK", (0, 255, 255, 0), (255, 0, 0)),
        ("PNG", "I;16", 2**15, (127, 127, 127)),
        ("PNG", "LA", (9, 0), (0, 0, 0, 0)),
    ],
)
def test_a_logo_keeps_its_colour_and_nothing_else_of_its_file(kind, mode, colour, seen):
    kept = logos.prepared(picture(kind, (640, 320), mode, colour) + b"A secret")
    image = Image.open(io.BytesIO(kept))
    assert (image.format, image.size, b"secret" in kept) == ("PNG", (320, 160), False)
    assert image.getpixel((5, 5)) == pytest.approx(seen, abs=2)
