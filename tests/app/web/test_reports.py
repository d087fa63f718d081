"""Every page, under every kind of model, with its links and its downloads."""

import io
import json

import pandas as pd
import pytest
from pytest import approx

from osce.irt.sampling.sampler import StanError
from tests.app.web.crawling import crawl
from tests.support import item_marks, totals

EXAM = "/api/v1/exams/1"


def table(client, address):
    return pd.read_csv(io.BytesIO(client.get(address).content), dtype={0: str})


@pytest.mark.parametrize(("model", "fewest"), [("pooled", 40), ("totals", 30), ("mfrm", 40), ("averaging", 30)])
@pytest.mark.slow
def test_every_link_leads_somewhere(client, post, work, model, fewest):
    marks = item_marks(candidates=20, items=3, raters=3)
    marks.loc[marks["item"] == "Q1", "score"] = 2
    marks.loc[marks["rater"] == "Dr A", "score"] //= 2
    no_cut = item_marks(1, candidates=22, items=2).assign(station="Suturing", max=1, **{"global": 3}).iloc[5:]
    no_cut["score"] //= 2
    post(pd.concat([marks, no_cut.replace({"Dr A": "Dr D"})]), settings=json.dumps({"model": {"name": model}}))
    work("standard")
    work("fit")
    assert client.get(f"{EXAM}/result").json()["rater_model"]["converged"]
    assert len(crawl(client)) >= fewest
    if model in ("pooled", "mfrm"):
        assert set(table(client, "/exams/1/items?csv=items")["Station"]) == {"History", "Suturing"}
        assert len(table(client, "/exams/1/items?station=2&csv=items-2")) == 2


@pytest.mark.slow
def test_a_download_has_unrounded_numbers_intervals_and_inert_text(client, post, work):
    post(item_marks(candidates=12).replace({"Dr A": "=1+1", "Dr B": "Ōno 大野"}).assign(label="@SUM(A1)"))
    work("standard")
    work("fit")
    model = client.get(f"{EXAM}/result").json()["rater_model"]
    raters = table(client, "/exams/1/raters?csv=rater-parameters")
    assert list(raters["Rater"]) == ["'=1+1", "Ōno 大野"]
    assert list(raters["Severity β"]) == approx([rater["severity"] for rater in model["raters"]], rel=1e-12)
    assert list(raters["Severity β high"]) == approx([rater["severity_interval"][1] for rater in model["raters"]])
    assert set(table(client, "/exams/1/items?csv=items-1")["Label"]) == {"'@SUM(A1)"}
    assert client.get("/exams/1/raters?csv=other").status_code == 404


def test_a_table_that_is_cut_short_downloads_whole(client, post, work):
    post(totals(candidates=100), settings='{"standard": {"borderline_grade": 4}}')
    work("standard")
    failed = client.get(f"{EXAM}/result").json()["standard"]["failed"]
    assert client.get("/exams/1").text.count('class="tag fail"') == 40 < failed
    assert len(table(client, "/exams/1?csv=not-passed")) == failed


def test_a_comparison_can_fail_be_retried_and_be_cancelled_apart_from_the_fit(client, post, work):
    def fail(*_):
        raise StanError("The disk is full.")

    def states():
        return [job["state"] for job in client.get(EXAM).json()["progress"].values()]

    post(item_marks())
    assert client.post(f"{EXAM}/compare").status_code == 202
    work("standard")
    work("comparison", fail)
    assert states() == ["done", "done", "queued", "failed"]
    assert "The disk is full." in client.get("/exams/1/comparison").text
    assert client.post(f"{EXAM}/compare").json()["revision"] == 2
    client.post(f"{EXAM}/cancel", params={"job": "comparison"})
    assert states() == ["done", "done", "queued", "cancelled"]


def test_totals_have_nothing_to_compare(client, post):
    post(totals())
    assert client.post(f"{EXAM}/compare").status_code == 409
    assert client.get(EXAM).json()["revision"] == 1
