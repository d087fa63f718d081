"""One machine's disasters: a power cut, a full disk, and a first start that is cut short."""

import os
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from app.stack.broker import REDIS
from osce.irt.sampling.toolchain import CMDSTAN
from tests.support import NO_MODEL, eventually, is_alive, item_marks, totals, upload
from tests.system.server import OSCE, Server, running


def cut_the_power(parent):
    """All are frozen first, each before its children are listed, so that none can start or tidy up after another."""
    processes = [parent]
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
            eventually(partial(is_still, process), pause=0.005)
            processes += process.children()
    for process in reversed(processes):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not any(map(is_alive, processes)))


def is_still(process):
    """One that waits for a disk, or for a child to start, stops as soon as that wait is over."""
    return process.status() not in (psutil.STATUS_RUNNING, psutil.STATUS_SLEEPING)


def test_after_everything_is_killed_at_once_the_fit_is_done_again_and_its_scratch_is_gone(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = {"TMPDIR": str(scratch), "OSCE_LOST_AFTER_SECONDS": "4"}
    with Server(tmp_path, **env) as server, server.holds.fit(lambda: server.post(item_marks())) as (exam, _):
        cut_the_power(psutil.Process(server.process.pid))
        assert list(scratch.glob("osce-fit-*"))
    with Server(tmp_path, **env) as server:
        assert server.result(exam)["rater_model"]["converged"]
        server.run("backup", "while-running.zip")
    assert list(scratch.glob("osce-*")) == []


def test_a_full_disk_refuses_an_upload_or_fails_a_fit_clearly_and_loses_nothing(tmp_path):
    """The server has two small disks in a mount namespace of its own, which the test reaches through /proc."""
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "small", tmp_path], check=False).returncode:
        pytest.skip("This machine does not let a process mount a disk of its own.")
    (tmp_path / "scratch").mkdir()
    server = Server(tmp_path, TMPDIR=str(tmp_path / "scratch"))
    token = server.run("token", "create", "kept").strip()
    mounts = (
        "cp -r data kept && for disk in data scratch; do mount -t tmpfs -o size=8m small $disk; done && cp kept/* data"
    )
    try:
        server.start(["unshare", "-rm", "sh", "-c", f'{mounts} && exec "$@" serve --port 0', "sh", *OSCE])
        server.api.headers["Authorization"] = f"Bearer {token}"
        first = server.result(server.post(totals(), settings=NO_MODEL))
        # It has a scratch folder of its own, which would free some room when it went.
        eventually(lambda: not running("prepare", server.children()))

        def fill(disk, leaving=0):
            filler = Path(f"/proc/{server.process.pid}/root{tmp_path}", disk, "filler")
            with pytest.raises(OSError, match="No space"):
                filler.write_bytes(bytes(8 * 2**20 + 1))
            os.truncate(filler, filler.stat().st_size - leaving)
            return filler

        filler, big = fill("data"), upload(item_marks(candidates=1500))
        refused = server.api.post("/exams", data={"settings": NO_MODEL}, files={"files": (big.name, big.content)})
        assert (refused.status_code, "disk is full" in refused.text) == (503, True)
        assert ([exam["id"] for exam in server.api.get("/exams").json()], server.result(1)) == ([1], first)
        filler.unlink()

        filler = fill("scratch", leaving=200_000)
        exam = server.post(item_marks(candidates=12))
        assert server.result(exam)["standard"]
        assert "Make room" in server.exam(exam)["progress"]["fit"]["error"]
        filler.unlink()
        server.api.post(f"/exams/{exam}/retry")
        assert server.result(exam)["rater_model"]["converged"]
        assert list(filler.parent.glob("osce-fit-*")) == []
    finally:
        server.__exit__()


def interrupt(code, when):
    process = psutil.Popen([sys.executable, "-c", code])
    eventually(lambda: when(process))
    cut_the_power(process)
    process.wait()


def test_an_install_that_is_cut_short_starts_afresh(tmp_path):
    """It cannot finish before it is cut short, since it would wait for ever to be marked as complete."""
    code = f"""
import signal
from pathlib import Path
from app.stack.broker import REDIS
Path.touch = lambda _: signal.pause()
REDIS.install(Path({str(tmp_path)!r}), print)"""
    interrupt(code, lambda _: list(tmp_path.glob("*.downloads/packages/*")) or REDIS.prefix(tmp_path).exists())
    assert not REDIS.is_installed(tmp_path)
    assert "v=8" in subprocess.check_output(
        [REDIS.install(tmp_path, print) / "bin" / "redis-server", "--version"], text=True
    )


def is_compiling(process):
    """The compiler is first asked for its macros alone, which is no compile."""
    compilers = running("-quiet", process.children(recursive=True))
    return running("-dumpbase", compilers) and not running("-dM", compilers)


def test_a_compile_that_is_cut_short_is_done_again(tmp_path, cache, monkeypatch):
    """The shared toolchain builds a program of one line, since ours take a minute each."""
    # CmdStan's makefile takes its level of optimisation from this.
    monkeypatch.setenv("O", "0")
    (tmp_path / CMDSTAN.folder).symlink_to(CMDSTAN.install(cache, print))
    (tmp_path / "least.stan").write_text("parameters { real x; } model { target += -x * x; }")
    (tmp_path / "functions.hpp").write_text("")
    code = f"""
from pathlib import Path
from osce.irt.sampling import toolchain
folder = Path({str(tmp_path)!r})
toolchain.shipped = lambda _: folder
print(toolchain.compiled("least", folder, print))"""
    interrupt(code, is_compiling)
    *stages, program = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert "Compiling" in stages[0]
    assert "stan_version_major" in subprocess.check_output([program, "info"], text=True)
