import signal
from contextlib import suppress

import psutil
import pytest

from tests.support import NO_MODEL, analyse, eventually, is_alive, item_marks, totals
from tests.system.server import Server, stan

# Stan must be stopped while it is at work, since the system itself ends a suspended process whose parent has gone.
SLOW = item_marks(candidates=1500, items=10)


def test_it_listens_on_loopback_alone(server):
    sockets = []
    for process in [psutil.Process(server.process.pid), *server.children()]:
        with suppress(psutil.NoSuchProcess):
            sockets += process.net_connections()
    assert [socket.laddr.ip for socket in sockets if socket.status == "LISTEN"] == ["127.0.0.1"]


def test_a_standard_does_not_wait_behind_a_fit_and_cancelling_stops_stan(server):
    slow = server.post(SLOW)
    chains = stan(server.sampling(slow))
    assert server.result(server.post(totals(), settings=NO_MODEL))["standard"]["cut"] == analyse(totals()).standard.cut
    assert server.exam(slow)["progress"]["fit"]["state"] == "running"

    assert server.api.post(f"/exams/{slow}/cancel").json()["status"] == "cancelled"
    assert chains
    eventually(lambda: not stan(server.children()), 30)
    assert server.result(slow)["standard"] is not None


def test_signing_while_stan_runs_freezes_the_decisions_and_the_fit_still_arrives(server):
    with server.holds.fit(lambda: server.post(item_marks(candidates=40, items=5))) as (exam, _):
        eventually(lambda: server.exam(exam)["candidates"])
        for path in ("confirmations", "sign-offs"):
            server.api.post(f"/exams/{exam}/{path}", json={"revision": 1}).raise_for_status()
        signed = server.api.get(f"/exams/{exam}/result").json()
        assert (server.exam(exam)["progress"]["fit"]["state"], signed["rater_model"]) == ("running", None)
    result = server.result(exam)
    assert (result["standard"], result["candidates"]) == (signed["standard"], signed["candidates"])
    assert result["rater_model"]["converged"]
    assert result["rater_effect"] is not None
    assert "agrees exactly" in server.run("verify", str(exam))


def test_a_fit_whose_stan_is_killed_fails_and_can_be_retried(server):
    with server.holds.fit(lambda: server.post(item_marks(seed=2))) as (exam, chain):
        chain.kill()
    assert server.result(exam)["rater_model"] is None
    assert "Stan stopped" in server.exam(exam)["progress"]["fit"]["error"]
    server.api.post(f"/exams/{exam}/retry")
    assert server.result(exam)["rater_model"]["converged"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_mid_fit_leaves_no_process_behind(tmp_path, stop):
    with Server(tmp_path) as server:
        processes = server.sampling(server.post(SLOW))
        assert stan(processes)
        server.process.send_signal(stop)
        server.process.wait()
        eventually(lambda: not any(map(is_alive, processes)), 30)
    assert "Traceback" not in server.log.read_text()
