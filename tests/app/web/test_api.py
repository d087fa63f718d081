import json

import pytest

from app.logs import WithoutValues
from osce.irt.sampling.sampler import StanError
from osce.results import Result
from tests.support import NO_MODEL, analyse, item_marks, modelled, totals

EXAM = "/api/v1/exams/1"


def test_an_upload_is_queued_and_then_gives_the_same_result_as_the_library(client, post, work):
    response = post(totals(), name="Finals", settings='{"rule": {"sem_added": 1}, "model": {"name": "none"}}')
    assert (response.status_code, response.json()["id"], response.json()["status"]) == (202, 1, "queued")
    assert client.get(f"{EXAM}/result").status_code == 409
    work("standard")
    assert [(exam["name"], exam["status"]) for exam in client.get("/api/v1/exams").json()] == [("Finals", "done")]
    assert Result(**client.get(f"{EXAM}/result").json()) == modelled(
        totals(), rule={"sem_added": 1}, model={"name": "none"}
    )


def test_bad_input_is_kept_as_a_draft_with_every_problem_and_no_result(client, post, work):
    marks = "candidate,score,max\na,3,2\nb,x,2\n"
    response = post(marks, settings='{"rule": {"sem_aded": 1}}')
    assert (response.status_code, response.json()["id"]) == (422, 1)
    assert [(p["code"], p["row"]) for p in response.json()["problems"]] == [
        ("bad_setting", None),
        ("over_maximum", 2),
        ("not_a_number", 3),
    ]
    assert work("standard") == 0
    assert client.get(EXAM).json()["status"] == "needs_input"
    assert client.get(f"{EXAM}/result").status_code == 409
    assert client.get("/exams/1/files/1").text == marks


def test_a_draft_is_put_right_by_a_revision(client, post, work):
    post(totals().assign(**{"global": totals()["global"] - 1}))
    answer = json.dumps({"standard": {"borderline_grade": 1}})
    assert client.post(f"{EXAM}/revisions", data={"settings": answer}).status_code == 202
    work("standard")
    assert client.get(f"{EXAM}/result").json()["standard"]["passed"] == analyse(totals()).standard.passed


@pytest.mark.slow
def test_the_standard_is_there_before_the_fit_and_a_new_rule_reuses_the_fit(client, post, work):
    post(item_marks(candidates=12))
    work("standard")
    early = client.get(f"{EXAM}/result").json()
    assert (client.get(EXAM).json()["status"], early["rater_model"]) == ("running", None)
    work("fit")
    late = client.get(f"{EXAM}/result").json()
    assert late["rater_model"]["converged"]
    assert late["standard"] == early["standard"]

    client.post(f"{EXAM}/revisions", data={"settings": '{"standard": {"borderline_grade": 3}}'})
    assert (work("standard"), work("fit")) == (1, 0)
    revised = client.get(f"{EXAM}/result").json()
    assert revised["rater_model"] == late["rater_model"]
    assert revised["standard"]["cut"] > late["standard"]["cut"]


def test_a_failed_fit_says_why_and_leaves_the_standard(client, post, work):
    def fail(*_):
        raise StanError("The disk is full.")

    post(item_marks())
    work("standard")
    work("fit", fail)
    exam, result = client.get(EXAM).json(), client.get(f"{EXAM}/result").json()
    assert (exam["status"], exam["progress"]["fit"]["error"]) == ("failed", "The disk is full.")
    assert result["standard"]["cut"] == analyse(item_marks()).standard.cut
    assert "fit_failed" in [finding["code"] for finding in result["findings"]]
    assert "The disk is full." in client.get("/exams/1/raters").text
    assert client.post(f"{EXAM}/retry").json()["progress"]["fit"]["state"] == "queued"


def test_a_fault_puts_no_marks_in_the_log(client, post, work, caplog):
    from_the_data = "004217 scored 3"

    def fail(*_):
        raise ValueError(from_the_data)

    post(totals())
    caplog.handler.setFormatter(WithoutValues())
    work("standard", fail)
    assert "ValueError" in caplog.text
    assert from_the_data not in caplog.text + client.get(EXAM).text


def test_what_cannot_be_done_is_an_error_in_json(client, post):
    post(totals(), settings=NO_MODEL)
    assert client.get("/api/v1/exams/2").status_code == client.get("/api/v1/exams/x").status_code == 404
    assert client.post(f"{EXAM}/cancel").status_code == client.post(f"{EXAM}/retry").status_code == 409
    assert client.post("/api/v1/exams").json()["problems"][0]["message"] == "files: Field required."


def test_an_upload_past_the_limit_is_refused_unread(client):
    response = client.post("/api/v1/exams", headers={"Content-Length": str(2**30)})
    assert (response.status_code, client.get("/api/v1/exams").json()) == (413, [])


def test_every_answer_is_typed(client):
    schema = client.get("/openapi.json").json()
    answers = [a for path in schema["paths"].values() for call in path.values() for a in call["responses"].values()]
    assert all(
        typed["schema"]
        for answer in answers
        if (typed := answer.get("content", {}).get("application/json")) is not None
    )
    assert "rater_model" in schema["components"]["schemas"]["Result"]["properties"]


def test_revisions_leave_a_kept_fit_as_it_is(client, post):
    def revise(**settings):
        client.post(f"{EXAM}/revisions", data={"settings": json.dumps(settings)})
        return (client.get(EXAM).json()["progress"]["fit"] or {}).get("state")

    post(item_marks())
    assert [revise(rule={"critical_stations": ["Typo"]}), revise()] == [None, "queued"]
    client.post(f"{EXAM}/cancel")
    assert revise(rule={"minimum_stations": 1}) == "cancelled"
    assert [revise(model={"seed": 2}), revise()] == ["queued", "queued"]
