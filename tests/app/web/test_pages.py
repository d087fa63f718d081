import io

import pytest
from python_calamine import CalamineWorkbook

from app.report.documents.template_file import EXAMPLE_ROWS
from tests.support import item_marks, ragged_marks, read, totals

TABS = ["", "/findings", "/standard", "/candidates", "/raters", "/items", "/curves", "/measurement", "/comparison"]
TABS += ["/borderline", "/quality", "/linking", "/what-if", "/agenda", "/sign-off", "/documents", "/check", "/settings"]
OF_ITEMS, OF_RATERS = {"/items", "/curves"}, {"/raters", "/linking"}
OF_THE_MODEL = {*OF_ITEMS, "/measurement"}
# The marks, the overview's answer, and the pages that have no answer once the work is done.
EXAMS = {
    "totals": (totals(), "The pass mark is", OF_ITEMS),
    "no raters": (totals().drop(columns="rater"), "The pass mark is", OF_THE_MODEL | OF_RATERS),
    "no grades": (ragged_marks(), "There is no pass mark.", {"/standard"}),
    "no cut": (totals().assign(**{"global": "Borderline"}), "There is no pass mark yet.", OF_ITEMS),
    "one score": (
        "candidate,score,max\na,1,2\n",
        "There is no pass mark.",
        {*OF_THE_MODEL, *OF_RATERS, "/standard", "/findings"},
    ),
}
# The exams that are fitted, and the pages that wait for that. Only the first has findings before its fit.
FITTED = {"totals": OF_THE_MODEL, "no grades": OF_THE_MODEL, "no cut": OF_THE_MODEL}


@pytest.mark.parametrize("exam", [pytest.param(e, marks=pytest.mark.slow) if e in FITTED else e for e in EXAMS])
def test_every_page_has_an_answer_unless_it_has_a_reason_not_to(client, post, work, exam):
    marks, answer, empty = EXAMS[exam]
    post(marks)
    assert all("Setting the pass mark" in client.get(f"/exams/1{tab}").text for tab in TABS[:-2])
    for kind, waiting in (("standard", FITTED.get(exam, set())), ("fit", set())):
        work(kind)
        pages = {tab: client.get(f"/exams/1{tab}") for tab in TABS}
        assert [page.status_code for page in pages.values()] == [200] * len(TABS)
        unanswered = {tab: page.text for tab, page in pages.items() if 'class="answer"' not in page.text}
        # No comparison has been asked for.
        assert set(unanswered) == empty | waiting | {"/comparison"}
        assert all('class="empty"' in text for text in unanswered.values())
        assert {tab for tab, text in unanswered.items() if "No estimates yet" in text} == waiting
        assert answer in pages[""].text
    for document in ("documents/board-pack.pdf", "documents/workbook.xlsx", "documents/decisions.csv", "feedback.zip"):
        assert client.get(f"/exams/1/{document}").status_code == 200


@pytest.mark.slow
def test_unlinked_raters_are_said_to_be_wherever_raters_are_compared(client, post, work):
    post(ragged_marks())
    work("standard")
    assert "not linked" in client.get("/exams/1/raters").text
    work("fit")
    for page in (
        "",
        "/findings",
        "/candidates",
        "/raters",
        "/raters/1",
        "/raters/6",
        "/items?station=1",
        "/curves",
        "/measurement",
    ):
        assert "not linked" in client.get(f"/exams/1{page}").text, page
    assert client.get("/exams/1/raters/7").status_code == 404


def test_a_drafts_pages_lead_to_its_problems(client, post):
    page = post("candidate,score,max\na,3,2\n", "/upload")
    assert page.url.path == "/exams/1/check"
    assert "The mark 3 is above its maximum of 2." in page.text


def test_a_form_opened_before_someone_elses_change_is_refused(client, post):
    post(totals())
    assert client.post("/exams/1/settings", data={"revision": 1, "sem_added": 1}).status_code == 200
    assert client.post("/exams/1/settings", data={"revision": 1, "sem_added": 2}).status_code == 409
    assert client.get("/api/v1/exams/1").json()["settings"]["rule"]["sem_added"] == 1


def test_the_form_fills_the_same_settings_as_the_api(client, post):
    typed = {"grades": "1; 2; 3; 4; 5", "borderline_grade": "2,5", "critical_stations:History": "True", "model": "none"}
    post(item_marks(), "/upload", **typed)
    settings = client.get("/api/v1/exams/1").json()["settings"]
    assert (settings["standard"]["grades"], settings["standard"]["borderline_grade"]) == ([1, 2, 3, 4, 5], 2.5)
    assert (settings["rule"]["critical_stations"], settings["model"]["name"]) == (["History"], "none")


def test_the_templates_can_be_filled_in_and_read(client):
    header = client.get("/template.csv").text
    book = CalamineWorkbook.from_filelike(io.BytesIO(client.get("/template.xlsx").content))
    assert book.get_sheet_by_index(0, load_merged_cells=False).to_python() == [header.strip().split(",")]
    filled = header + "\n".join(",".join(map(str, row)) for row in EXAMPLE_ROWS)
    assert read(filled, standard={"borderline_grade": 2}).candidates == ["004217", "005530"]
