"""The way through an exam, from its draft to its sent results, as each role sees it."""

import html
import re

from tests.app.mail.office import ADDRESSES, EXAM, MARKS, class_list, with_one_mark_raised


def way(reader, path=""):
    """The steps that are done, and the words and address of the next."""
    strip = re.search(r'<nav class="way".*?</nav>', reader.get(f"/exams/1{path}").text, re.DOTALL)[0]
    after = re.search(r'Next:</b> <a href="/exams/1([^"]*)">([^<]*)', strip)
    return re.findall(r'aria-label="(\w+): done"', strip), after and (after[1], html.unescape(after[2]))


def test_a_draft_waits_for_the_office(client, post, person):
    post("candidate,score,max\na,3,2\n", "/upload")
    assert way(client) == ([], ("/check", "Put right the problems in the marks."))
    assert way(person("member")) == ([], ("/candidates", "The exam office checks the marks."))


def test_nobody_is_told_to_wait_for_an_analysis_that_has_failed(client, post, work):
    post(MARKS)
    assert way(client) == (["Marks"], ("", "Wait for the pass mark."))
    work("standard", lambda *_: 1 / 0)
    assert way(client) == (["Marks"], ("", "See why there is no pass mark."))


def test_while_a_draft_waits_no_step_leads_a_member_to_a_page_of_the_office(client, analysed, person):
    analysed()
    client.post("/exams/1/outcomes", data={"key": "general", "text": "The board met"})
    client.post(f"{EXAM}/confirmations", json={"revision": 1})
    draft = {"files": ("marks.csv", with_one_mark_raised("0003").to_csv(index=False))}
    client.post("/exams/1/check", data={"revision": 1, "reason": "A late mark"}, files=draft).raise_for_status()
    member = person("member")
    assert way(member)[1] == ("/candidates", "The exam office checks the marks.")
    assert 'href=""' not in member.get("/exams/1").text


def test_each_role_is_told_what_is_next_until_everyone_has_their_result(
    client, analysed, person, sign, sign_again, send, deliver
):
    people = class_list(addresses=["", *ADDRESSES[1:]])
    analysed(MARKS.assign(flag=["Rude"] + [""] * (len(MARKS) - 1)), people)
    officer, member, examiner = person("officer"), person("member", pseudonyms=True), person("examiner")
    assert way(member) == (["Marks", "Rule"], ("/agenda", "Go through the agenda with the board."))
    assert "default pass rule" in way(officer)[1][1]

    client.post("/exams/1/outcomes", data={"key": "general", "text": "The board met"})
    assert way(member)[1] == ("/agenda#flags", "1 flag that raters raised about candidates needs an outcome.")
    (flag,) = (item["key"] for item in client.get(f"{EXAM}/agenda").json()["items"] if item["needs_outcome"])
    client.post("/exams/1/outcomes", data={"key": flag, "text": "No action"})
    client.post(f"{EXAM}/confirmations", json={"revision": 1})
    assert way(member) == (["Marks", "Rule", "Review"], ("/sign-off", "Sign the results."))
    assert way(officer)[1] == way(examiner)[1] == ("/sign-off", "A member of the committee signs the results.")

    sign().raise_for_status()
    assert way(officer)[1] == ("/sending", "Send candidates their results and feedback.")
    assert way(examiner)[1] == ("/documents", "The exam office sends candidates their results.")
    send().raise_for_status()
    deliver()
    assert way(officer, "/sending") == way(member) == (["Marks", "Rule", "Review", "Sign", "Send"], None)

    sign_again(marks=with_one_mark_raised("0003"), people=people)
    assert way(officer)[1] == ("/sending", "1 candidate has still to be sent this result.")
    assert 'class="way"' not in officer.get("/exams/1?revision=1").text
