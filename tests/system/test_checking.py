"""Putting refused mark sheets right, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.support import analyse, item_marks, on_disk, totals, upload
from tests.system.browsing import accept, choose, open_tab, press, send


def result(page, server):
    accept(page)
    expect(page.locator(".answer")).to_contain_text("The pass mark is")
    return server.result(re.search(r"exams/(\d+)", page.url)[1])


def correct(page, action=None, value=None):
    first = page.locator(".question").first
    if action:
        first.get_by_label("What to do").select_option(label=action)
    if value:
        first.get_by_label("Right value").fill(value)
    first.get_by_label("Reason").fill("Checked against the paper sheet")


def true_mark(shared):
    return (shared / "awkward" / "clean" / "scores.csv").read_text().splitlines()[101].split(",")[4]


def answer_grades(page, grades, borderline):
    page.locator("details:not([open]) > summary", has_text="List the grades yourself").evaluate_all(
        "all => all.forEach(summary => summary.click())"
    )
    page.get_by_label("Grades from worst to best").fill(grades)
    page.get_by_label("Borderline grade").fill(borderline)


REMEDIES = {
    "marked-twice": lambda page, _: correct(page, "Keep the other row; leave out this one"),
    "over-maximum": lambda page, shared: correct(page, value=true_mark(shared)),
    "wrong-total": lambda page, _: correct(page, value=re.search(r"add to (\d+)", page.inner_text(".question"))[1]),
    "reversed-grades": lambda page, _: answer_grades(page, "5, 4, 3, 2, 1", "4"),
    "grades-from-zero": lambda page, _: answer_grades(page, "", "1"),
}


@pytest.mark.parametrize("folder", REMEDIES)
def test_each_refused_sample_can_be_put_right(page, server, shared, folder):
    send(page, *on_disk(*(shared / "awkward" / folder).iterdir()), confirm=False)
    REMEDIES[folder](page, shared)
    press(page, "Save and check again")
    clean = json.loads((shared / "awkward" / "expected.json").read_text())["clean"]
    assert result(page, server)["standard"]["cut"] == approx(clean["cut"], abs=1e-5)


def test_headings_in_another_language_are_mapped_once(page, server):
    headings = {"Prüfling": "Candidate", "Fall": "Station", "Prüfer": "Rater", "Punkte": "The score"}
    headings |= {"Höchstwert": "Maximum", "Urteil": "Global grade"}
    send(page, totals().set_axis(list(headings), axis=1), confirm=False)
    for heading, role in headings.items():
        page.get_by_label(f"Role of {heading}").select_option(label=role)
    press(page, "Save and check again")
    assert result(page, server)["standard"]["cut"] == analyse(totals()).standard.cut

    choose(page, upload(totals(seed=1).set_axis(list(headings), axis=1), "next.csv"))
    page.get_by_label("Columns, maxima and grades").select_option(index=1)
    press(page, "Upload and check")
    assert result(page, server)["standard"]["cut"] == analyse(totals(seed=1)).standard.cut


def test_a_mark_is_traced_to_its_cell_and_corrected_there(page, server):
    marks = item_marks(raters=1)
    send(page, marks)
    open_tab(page, "Candidates")
    page.get_by_role("link", name="001").click()
    page.get_by_role("link", name="marks.csv, E7").click()
    page.locator("#corrections").get_by_label("Right value").fill("2")
    press(page, "Save and check again")
    expect(page.get_by_role("alert")).to_contain_text("Give a reason")
    page.locator("#corrections").get_by_label("Reason").fill("Appeal upheld")
    press(page, "Save and check again")
    marks.loc[5, "score"] = 2
    assert result(page, server)["candidates"][1]["score"] == analyse(marks).candidates[1].score
    expect(page.locator("main")).to_contain_text("Reason: Appeal upheld")


def test_a_question_is_answered_beside_it_and_a_wrong_file_is_taken_back(page, server):
    marks = item_marks(raters=1)
    send(page, marks.assign(score=marks["score"].map({0: "Nicht", 1: "Halb", 2: "Ganz"})), confirm=False)
    expect(page.locator(".question")).to_contain_text("What is each worth?")
    page.get_by_label("These are their marks").check()
    press(page, "Save and check again")
    assert result(page, server)["standard"]["cut"] == analyse(marks).standard.cut

    open_tab(page, "Marks")
    wrong = {"name": "rota.csv", "mimeType": "text/csv", "buffer": b"who,when\nAnn,Monday\n"}
    page.get_by_label("Corrected or late files").set_input_files(wrong)
    press(page, "Save and check again")
    expect(page.locator(".question")).to_contain_text("rota.csv")
    press(page, "Discard the draft")
    expect(page.locator(".answer")).to_contain_text("The pass mark is")
