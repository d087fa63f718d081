"""Several machines, and what goes wrong between them. Each upload must end with one result."""

import json
import re
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
import redis
from sqlalchemy import select

from app.jobs.queue import celery_app
from app.store.tables import Job, Revision
from tests.support import NO_MODEL, eventually, is_alive, item_marks, totals
from tests.system.cluster import PUBLIC_URL, Cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, cache):
    with Cluster(tmp_path_factory.mktemp("cluster"), postgres, cache) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def nothing_left_behind(cluster):
    yield
    eventually(lambda: not cluster.leftovers())


def jobs(cluster, exam):
    with cluster.sessions() as db:
        return {job.kind: job for job in db.scalars(select(Job).join(Revision).where(Revision.exam_id == exam))}


def test_the_services_are_healthy_and_log_json_that_joins_a_request_to_its_job(cluster):
    answer = cluster.web.api.post(
        "/exams",
        data={"settings": NO_MODEL},
        files={"files": ("marks.csv", totals().replace({"0001": "Zebedee"}).to_csv(index=False))},
    )
    assert cluster.web.result(answer.json()["id"])["standard"]
    assert cluster.is_healthy("web")
    assert eventually(lambda: cluster.is_healthy("standard-worker"))
    # A job's end is logged only once its result can be seen.
    eventually(lambda: "Job done." in [line["message"] for line in cluster.logged()])
    logged = cluster.logged()
    job, _ = [
        line["job_id"]
        for line in logged
        if line.get("request_id") == answer.headers["x-request-id"] and "job_id" in line
    ]
    assert "Job done." in [line["message"] for line in logged if line.get("job_id") == job]
    assert "Zebedee" not in json.dumps(logged)


def test_a_second_worker_takes_a_second_exam_and_then_that_of_a_worker_which_is_killed(cluster):
    killed = cluster.workers["fit"]
    with cluster.holds.fit(lambda: cluster.web.post(item_marks())) as (first, _):
        running = killed.children(recursive=True)
        cluster.workers["fit"] = cluster.start("fit-worker")
        assert cluster.web.result(cluster.web.post(item_marks(candidates=12)))["rater_model"]["converged"]
        assert cluster.web.exam(first)["status"] == "running"
        killed.kill()
        killed.wait()
    assert cluster.web.result(first)["rater_model"]["converged"]
    assert jobs(cluster, first)["fit"].attempts == 2
    eventually(lambda: not any(map(is_alive, running)), 30)


def test_a_message_delivered_twice_is_worked_once(cluster):
    exam = cluster.web.post(totals(), settings=NO_MODEL)
    job = jobs(cluster, exam)["standard"]
    for _ in range(2):
        celery_app(cluster.urls["OSCE_BROKER_URL"]).send_task("standard", args=[job.id], queue="standard")
    cluster.web.result(cluster.web.post(totals(), settings=NO_MODEL))
    assert (cluster.web.exam(exam)["status"], jobs(cluster, exam)["standard"].attempts) == ("done", 1)


def test_an_upload_is_safe_while_redis_is_down(cluster):
    cluster.redis.kill()
    cluster.redis.wait()
    exam = cluster.web.post(totals(), settings=NO_MODEL)
    assert cluster.web.exam(exam)["status"] == "queued"
    cluster.start_redis()
    assert cluster.web.result(exam)["standard"]


def test_with_no_worker_the_pages_say_so_and_an_emptied_redis_loses_nothing(cluster):
    cluster.workers["standard"].kill()
    eventually(lambda: not cluster.web.api.get("/workers").json()["standard"], pause=0.25)
    exam = cluster.web.post(totals(), settings=NO_MODEL)
    assert "No worker is alive for pass marks" in cluster.web.api.get(f"{cluster.web.address}/exams/{exam}").text
    doctor = subprocess.run(
        [*cluster.web.osce, "doctor"], capture_output=True, text=True, check=False, **cluster.web.options
    )
    assert (doctor.returncode, "Start one with `osce worker standard`" in doctor.stdout) == (1, True)
    redis.Redis(unix_socket_path=str(cluster.socket)).flushall()
    cluster.workers["standard"] = cluster.start("standard-worker")
    assert cluster.web.result(exam)["standard"]


def test_a_fit_outlasts_a_crash_of_the_database(cluster):
    with cluster.holds.fit(lambda: cluster.web.post(item_marks(seed=1))) as (exam, _):
        cluster.postgres.stop()
    refused = cluster.web.api.get(f"/exams/{exam}")
    cluster.postgres.start()
    assert (refused.status_code, "cannot be reached" in refused.text) == (503, True)
    assert cluster.web.result(exam)["rater_model"]["converged"]


def test_of_people_editing_at_once_one_is_taken_and_the_rest_are_told(cluster):
    cluster.web.result(exam := cluster.web.post(totals(), settings=NO_MODEL))

    def adopt(cut):
        change = {"add": [{"action": "set_cut", "station": "S1", "cut": cut}], "reason": "Mine", "revision": 1}
        return cluster.web.api.post(f"/exams/{exam}/changes", json=change).status_code

    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(adopt, range(4)))
    assert sorted(statuses) == [202, 409, 409, 409]
    assert cluster.web.result(exam)["standard"]["stations"][0]["cut"] == statuses.index(202)


@pytest.fixture
def through_tls(cluster, tmp_path):
    """A client of a proxy that, as nginx does by default, does not pass the Host header on."""

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            headers = {name: value for name, value in self.headers.items() if name not in ("Host", "Accept-Encoding")}
            headers |= {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7", "Accept-Encoding": "identity"}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = httpx2.request(
                self.command, cluster.web.address + self.path, headers=headers, content=body, trust_env=False
            )
            self.send_response_only(answer.status_code)
            for header in answer.headers.multi_items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.content)

        do_POST = do_GET

    certificate = (
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 "
        "-keyout key -out pem"
    )
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pem", tmp_path / "key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.socket = tls.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever).start()
        trust, address = ssl.create_default_context(cafile=tmp_path / "pem"), f"https://127.0.0.1:{proxy.server_port}"
        yield httpx2.Client(base_url=address, verify=trust, headers={"Origin": PUBLIC_URL}, trust_env=False)
        proxy.shutdown()


def test_it_works_behind_a_tls_proxy(cluster, through_tls):
    administrator = {"name": "Ada", "email": "ada@example.org", "password": "a long enough password"}
    signed_in = through_tls.post(cluster.web.setup_link.removeprefix(PUBLIC_URL), data=administrator)
    assert (signed_in.headers["location"], "Secure" in signed_in.headers["set-cookie"]) == ("/", True)
    assert "max-age" in signed_in.headers["strict-transport-security"]
    token = re.search(r'name="csrf" value="(\w+)"', through_tls.get("/people").text)[1]
    invited = through_tls.post(
        "/people", data={"csrf": token, "name": "Bo", "email": "bo@example.org", "kind": "reviewer"}
    )
    assert f"{PUBLIC_URL}/join/" in invited.text
