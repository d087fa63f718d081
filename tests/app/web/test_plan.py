import csv
import html
import io
import re

import pytest

from tests.support import NO_MODEL, totals

API = "/api/v1/exams/1/plan"


@pytest.fixture
def exam(post, work):
    table = totals(stations=4, raters=2)
    names = {"S1": "Dr Quillfeather's station", "S2": "<b>=Two</b>"}
    table = table.assign(
        station=table["station"].replace(names), rater=table["rater"].replace("R00", "Dr Quillfeather")
    )
    post(table, settings=NO_MODEL)
    work("standard", alone=True)


def test_a_plan_is_given_before_and_after_the_variances_and_its_address_holds_the_question(client, exam, work):
    assert "mean marks" in client.get(API).json()["cautions"][-1]
    work("ratings")
    own, plan = (
        client.get("/api/v1/exams/1/result").json()["standard"],
        client.get(f"{API}?stations=16&revision=1").json(),
    )
    assert plan["sem"] == pytest.approx(own["sem"] / 2)
    assert plan["as_sat"]["accuracy"] == pytest.approx(own["accuracy"], abs=1e-3)
    page = client.get("/exams/1/plan?stations=16&circuits=").text
    assert f"16 stations in 2 circuits, for 40 candidates, would give an SEM of {plan['sem']:.2f}" in page
    refused = client.get("/exams/1/plan?stations=many")
    assert (refused.status_code, "must be a whole number" in refused.text) == (422, True)
    assert [client.get(f"{API}?{query}").status_code for query in ("circuits=41", "stations=0")] == [422, 422]

    cuts = {row["label"]: row["cut"] for row in own["stations"]}
    chosen = client.post(f"{API}/stations", json={"station": ["S3", "S4"]}).json()
    assert chosen["pass_mark"] == pytest.approx((cuts["S3"] + cuts["S4"]) / 2)
    page = client.get("/exams/1/plan/stations?s3=S3&s4=S4").text
    assert "<b>=Two" not in page
    download = client.get("/exams/1/plan/stations" + html.unescape(re.search(r'href="(\?[^"]*csv=stations)"', page)[1]))
    assert [row[0] for row in csv.reader(io.StringIO(download.text))][1:] == ["S3", "S4"]


def test_the_sheet_is_the_allocation_without_severities_and_pseudonyms_hold(client, person, exam, work):
    work("ratings")
    names = html.unescape(
        re.search(r"<textarea[^>]*>(.*?)</textarea>", client.get("/exams/1/plan/raters").text, re.S)[1]
    )
    plan = client.post(f"{API}/raters", json={"names": names}).json()
    sheet = client.post("/exams/1/plan/raters", data={"names": names, "sheet": "1"}).content.decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(sheet)))[1:]
    assert [row[:3] for row in rows] == [
        [str(each["circuit"]), each["station"], each["rater"]] for each in plan["places"]
    ]
    assert (len(rows), plan["newcomers"], re.search(r"\d\.\d", sheet)) == (8, [], None)

    reader = person("examiner", pseudonyms=True)
    answers = [reader.get(f"/exams/1/plan{page}") for page in ("", "/stations", "/raters")]
    answers += [
        reader.post(f"{API}/{part}", json=body)
        for part, body in (("stations", {}), ("raters", {"names": "Dr Quillfether"}))
    ]
    assert [(each.status_code, "Quillfeather" in each.text) for each in answers] == [(200, False)] * 5
    assert reader.post(f"{API}/raters", json={"names": "Dr Quillfeather"}).json()["newcomers"] == ["Dr Quillfeather"]
