"""Sign-off, the history, and removing an exam, on both databases."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pytest import approx
from sqlalchemy import delete, func, select, update
from sqlalchemy.exc import IntegrityError

from app.exams import view
from app.store import exams
from app.store.tables import Base, Event, File, Job, Marks, Revision, SignOff, now
from tests.support import on_both_databases, pdf_text, totals

EXAM = "/api/v1/exams/1"
pytestmark = on_both_databases


@pytest.fixture(autouse=True)
def exam(post, work):
    post(totals().replace({"0007": "Zebedee"}), name="Finals")
    work("standard")


def change(client, **fields):
    return client.post(f"{EXAM}/revisions", data={"settings": json.dumps({"rule": {"sem_added": 2}})} | fields)


def test_it_is_refused_until_assumptions_are_confirmed_and_does_not_wait_for_stan(client, person, sign):
    member = person("member")
    refused = member.post(f"{EXAM}/sign-offs", json={"revision": 1})
    assert (refused.status_code, "1 assumption" in refused.text) == (409, True)
    record, exam = sign(member, statement="All present").json(), client.get(EXAM).json()
    assert (exam["signed"], exam["progress"]["fit"]["state"]) == ([1], "queued")
    assert (record["signed_by"], record["files"]) == ("The member", {"marks.csv": exam["files"][0]["sha256"]})
    assert (record["settings"]["model"]["seed"], "numpy" in record["software"]) == (1, True)
    assert sign(member).status_code == member.post(f"{EXAM}/outcomes", json={"text": "All pass"}).status_code == 409


def test_it_is_refused_over_a_blocker_or_a_revision_that_was_not_seen(client, post, work, sign):
    change(client)
    work("standard")
    assert "has changed since" in sign(revision=1).text
    post(totals().assign(**{"global": "Borderline"}), f"{EXAM}/revisions")
    work("standard")
    assert "has no cut" in sign().text
    post(totals(seed=1), f"{EXAM}/revisions")
    work("standard")
    assert "1 assumption" in client.post(f"{EXAM}/sign-offs", json={"revision": 4}).text


def test_a_later_change_needs_a_reason_and_leaves_the_signed_revision_readable(client, work, sign):
    sign()
    signed = client.get(f"{EXAM}/result").json()
    assert (change(client).status_code, change(client, reason="An appeal").status_code) == (422, 202)
    work("standard")
    assert client.get(f"{EXAM}/result?revision=1").json() == signed != client.get(f"{EXAM}/result").json()
    flipped = client.get(f"{EXAM}/difference?before=1&after=2").json()["flips"][0]["candidate"]
    assert flipped in client.get("/exams/1/sign-off").text
    states = [client.get(f"{EXAM}/documents/decisions.csv?revision={n}").text.split()[-1] for n in (1, 2)]
    assert [state.split(",")[-2] for state in states] == ["signed", "draft"]
    sign()
    replaced = client.get(f"{EXAM}/documents/decisions.csv?revision=1")
    assert ",replaced,1" in replaced.text
    assert replaced.headers["content-disposition"].endswith("exam-1-revision-1-replaced-decisions.csv")
    tags = [
        client.get(f"/exams/1{page}").text.count('class="tag pass">Signed') for page in ("?revision=1", "", "/history")
    ]
    assert tags == [0, 1, 2]


def test_of_a_sign_off_and_a_change_at_once_exactly_one_is_taken(client, sign):
    client.post(f"{EXAM}/confirmations", json={"revision": 1})
    with ThreadPoolExecutor() as pool:
        answers = [pool.submit(change, client), pool.submit(client.post, f"{EXAM}/sign-offs", json={"revision": 1})]
    assert [answer.result().status_code for answer in answers] in ([202, 409], [422, 201])


def test_a_signed_revision_is_shown_from_its_record_whatever_becomes_of_its_row(client, person, sessions, sign):
    sign()
    readers = (client, person("examiner", pseudonyms=True))
    paths = (
        f"{EXAM}/result",
        EXAM,
        f"{EXAM}/revisions",
        f"{EXAM}/documents/decisions.csv",
        "/exams/1/standard?csv=stations",
    )
    shown = [reader.get(path).text for reader in readers for path in paths]
    assert client.get(f"{EXAM}/verification").json() == [{"revision": 1, "agrees": True, "differences": []}]
    assert "Verified just now" in client.get("/exams/1/sign-off").text
    with sessions.begin() as db:
        row = db.get_one(Revision, 1)
        row.result = row.result.replace('"decision":"fail"', '"decision":"pass"').replace('"r2":0.', '"r2":0.1')
        row.settings, row.pass_mark = '{"rule": {"sem_added": -3}}', 1
    view.forget()
    assert [reader.get(path).text for reader in readers for path in paths] == shown
    assert client.get(f"{EXAM}/verification").json()[0]["agrees"] is False
    assert all("Verification failed" in reader.get("/exams/1/sign-off").text for reader in readers)


def test_a_signed_move_of_the_pass_mark_keeps_its_size(client, post, work, sign, monkeypatch):
    def moved():
        work("standard")
        standard = client.get(f"{EXAM}/result").json()["standard"]
        return standard["pass_mark"] - standard["cut"], standard["se_with_raters"]

    move = {"action": "move_pass_mark", "errors": -2, "reason": "Benefit of the doubt"}
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr("osce.standard.cuts.stations.jackknife_variance", lambda *_: 100)
        client.post(f"{EXAM}/changes", json={"add": [move], "reason": "Agreed", "revision": 1})
        size, error = moved()
        sign()
    assert (size, client.get(f"{EXAM}/verification").json()[0]["agrees"]) == (approx(-2 * error), True)
    tried = client.post(f"{EXAM}/what-if", json={"rule": {"minimum_stations": 1}}).json()["after"]
    assert tried["pass_mark"] - tried["cut"] == approx(size)
    post(totals(seed=1), f"{EXAM}/revisions", settings=json.dumps({"changes": [move]}), reason="Late marks")
    later_size, later_error = moved()
    assert (later_size, later_error < error / 2) == (approx(size), True)
    assert "Undone" not in client.get(f"{EXAM}/difference?before=2&after=3").text


def test_a_new_move_is_adopted_as_it_was_previewed_and_only_signing_gives_a_move_its_size(client, post, work, sign):
    def adopt(revision, reason="r", **proposal):
        tried = client.post(f"{EXAM}/what-if", json=proposal).json()["after"]["pass_mark"]
        adopted = client.post(f"{EXAM}/changes", json=proposal | {"reason": reason, "revision": revision})
        work("standard")
        return adopted.is_success and client.get(f"{EXAM}/result").json()["standard"]["pass_mark"] == approx(tried)

    move = {"action": "move_pass_mark", "errors": -1}
    assert client.post(f"{EXAM}/what-if", json={"add": [move | {"points": 30}]}).status_code == 422
    sized = json.dumps({"changes": [move | {"points": 30, "reason": "r"}]})
    assert "Only signing fixes" in client.get(f"/api/v1/exams/{post(totals(), settings=sized).json()['id']}").text
    assert adopt(1, add=[move])
    sign()
    assert adopt(2, add=[{"action": "drop_station", "station": "S1"}, move])
    assert (adopt(3, undo=[0, 2], add=[move]), adopt(3, "Afresh", undo=[0, 2], add=[move])) == (False, True)


def test_the_documents_of_a_signed_revision_keep_the_name_that_it_was_signed_under(client, sign):
    signed_as = client.get(EXAM).json()["name"]
    sign()
    client.put(f"{EXAM}/name", json={"name": "Year 3 mock"}).raise_for_status()
    pack = pdf_text(client.get(f"{EXAM}/documents/board-pack.pdf").content)
    assert (signed_as in pack, "Year 3 mock" in pack) == (True, False)


def test_verification_finds_a_program_that_now_decides_otherwise(client, sign, monkeypatch):
    sign()
    monkeypatch.setattr("osce.standard.rule.rounding.TIE", 5)
    assert "was signed as fail, and comes out as pass" in client.get(f"{EXAM}/verification").text


def test_the_history_has_everything_and_cannot_be_altered(client, sessions, sign):
    correction = {"file": "marks.csv", "row": 2, "column": "D", "value": "3", "reason": "Slip"}
    client.post(f"{EXAM}/comments", json={"text": "Looks sound\x00"})
    sign()
    change(client, settings=json.dumps({"corrections": [correction], "rule": {"sem_added": 1}}), reason="Appeal")
    client.get(f"{EXAM}/files/1")
    assert [event["action"] for event in reversed(client.get(f"{EXAM}/history").json())] == [
        *("uploaded", "commented", "confirmed assumptions", "signed", "corrected", "changed settings", "downloaded")
    ]
    for table in (Event, SignOff, File, Marks):
        for statement in (delete(table), update(table).values(created_at=now())):
            with pytest.raises(IntegrityError, match="append-only"), sessions.begin() as db:
                db.execute(statement)
    with pytest.raises(IntegrityError, match="append-only"), sessions.begin() as db:
        db.execute(update(Revision).values(reason="Another"))


def left_over(sessions):
    with sessions() as db:
        return {
            name for name, table in Base.metadata.tables.items() if db.scalar(select(func.count()).select_from(table))
        }


def test_an_unsigned_exam_is_deleted_whole(client, config, sessions, person, post):
    person("member").post(f"{EXAM}/outcomes", json={"text": "Zebedee resits"})
    assert client.delete(EXAM).status_code == 204
    assert left_over(sessions) == {"users", "credentials", "events"}
    assert [event["action"] for event in client.get("/api/v1/history").json()] == ["deleted exam"]
    assert not any(b"Zebedee" in path.read_bytes() for path in config.data_dir.glob("*"))
    assert post(totals()).json()["id"] == 2


def test_a_signed_exam_is_erased_only_once_its_retention_period_ends(client, sessions, sign, monkeypatch):
    assert sign(keep_until=str(now().date())).status_code == 422
    sign()
    erasure = {"reason": "Retention policy"}
    assert (client.delete(EXAM).status_code, client.post(f"{EXAM}/erasure", json=erasure).status_code) == (409, 409)
    monkeypatch.setattr("app.exams.record.removal.now", lambda: now().replace(day=1, year=now().year + 7))
    assert client.post(f"{EXAM}/erasure", json=erasure).status_code == 204
    assert left_over(sessions) == {"credentials", "events"}
    (event,) = client.get("/api/v1/history").json()
    assert (event["action"], "Finals" in event["detail"], "Retention policy" in event["detail"]) == (
        "erased exam",
        True,
        True,
    )


def test_an_exam_that_is_deleted_during_a_request_is_not_found(client, monkeypatch):
    def deleted_first(revision):
        monkeypatch.undo()
        assert client.delete(EXAM).status_code == 204
        return exams.result_of(revision)

    monkeypatch.setattr(exams, "result_of", deleted_first)
    assert client.get("/exams/1/candidates").status_code == 404


def test_a_deleted_exams_messages_reach_no_later_job(client, sessions, post):
    def job_ids():
        with sessions() as db:
            return set(db.scalars(select(Job.id)))

    old = job_ids()
    client.delete(EXAM)
    post(totals())
    assert len(job_ids()) == 3
    assert not old & job_ids()


def test_a_change_of_rule_stores_no_second_copy_of_the_marks(client, sessions, work):
    change(client)
    work("standard")
    with sessions() as db:
        assert [row.marks_id for row in db.scalars(select(Revision))] == [1, 1]


@pytest.mark.parametrize("altered", ["not JSON", "{}", None])
def test_verification_reports_a_working_copy_that_is_no_result_at_all(client, sessions, sign, altered):
    sign()
    with sessions.begin() as db:
        db.execute(update(Revision).values(result=altered))
    assert "working copy of the result was altered" in client.get(f"{EXAM}/verification").text
