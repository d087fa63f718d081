import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from tests.support import eventually, upload

OSCE = [sys.executable, "-P", "-m", "app.cli"]


def environment(**env):
    """For a server's processes. See `site/sitecustomize.py`."""
    whole = os.environ | env
    folders = [*filter(None, [whole.get("PYTHONPATH")]), str(Path(__file__).parent / "site")]
    return whole | {"PYTHONPATH": os.pathsep.join(folders)}


def stan(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += (
                [process]
                if process.name() in ("paper", "pooled", "totals") and "method=sample" in process.cmdline()
                else []
            )
    return found


def held_fit(parent):
    """The process that runs Stan under `parent`, suspended as it starts, so that the fit cannot end until resumed."""

    def runner():
        for process in psutil.Process(parent.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if process.cmdline()[1:5] == ["-P", "-u", "-m", "osce.irt.sampling.runner"]:
                    process.suspend()
                    return process
        return None

    return eventually(runner, pause=0.02)


class Server:
    def __init__(self, folder, osce=OSCE, **env):
        self.osce, self.log = osce, folder / "server.log"
        self.options = {"env": environment(**{"OSCE_DATA_DIR": str(folder / "data")} | env), "cwd": folder}

    def __enter__(self):
        return self.start([*self.osce, "serve", "--port", "0"])

    def start(self, command):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self.options)
        token = self.run("token", "create", "tests").removesuffix("\n")
        eventually(lambda: "is running at" in self.log.read_text() or self.process.poll() is not None)
        links = re.findall(r"https?://\S+", self.log.read_text())
        assert links, self.log.read_text()
        (listening,) = (
            socket for socket in psutil.Process(self.process.pid).net_connections() if socket.status == "LISTEN"
        )
        self.address, self.setup_link = f"http://127.0.0.1:{listening.laddr.port}", links[-1]
        self.api = httpx2.Client(
            base_url=f"{self.address}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False
        )
        return self

    def __exit__(self, *_):
        self.api.close()
        self.process.send_signal(signal.SIGINT)
        self.process.wait()

    def run(self, *arguments):
        return subprocess.check_output([*self.osce, *arguments], text=True, **self.options)

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def post(self, table, **fields):
        file = upload(table)
        return self.api.post("/exams", data=fields, files={"files": (file.name, file.content)}).json()["id"]

    def exam(self, number):
        return self.api.get(f"/exams/{number}").json()

    def result(self, number):
        """Once it is final. Asking more often would take the cores from the work."""
        eventually(lambda: self.exam(number)["status"] not in ("queued", "running"), pause=0.25)
        return self.api.get(f"/exams/{number}/result").json()

    def reader_under_pseudonyms(self, exam):
        """A client for the pages, as a new member of the exam at that path."""
        email = f"reader{len(self.api.get('/users').json())}@example.org"
        user = self.api.post("/users", json={"name": "A reader", "email": email}).json()["user"]
        self.api.put(f"{exam}/members/{user['id']}", json={"role": "member", "pseudonyms": True}).raise_for_status()
        token = self.run("token", "create", "reader", "--user", email).strip()
        return httpx2.Client(base_url=self.address, headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    def sampling(self, number):
        """The processes that are there once the fit is under way."""
        eventually(lambda: self.exam(number)["progress"]["fit"]["state"] == "running")
        # A small fit can be over before its progress is first reported.
        return eventually(lambda: stan(children := self.children()) and children)
