import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from tests.support import eventually, upload

OSCE = [sys.executable, "-P", "-m", "app.cli"]


def environment(holds, **env):
    """For a server's processes. See `site/sitecustomize.py`."""
    whole = os.environ | {"HELD_CHAINS": str(holds.folder)} | env
    folders = [*filter(None, [whole.get("PYTHONPATH")]), str(Path(__file__).parent / "site")]
    return whole | {"PYTHONPATH": os.pathsep.join(folders)}


def running(word, processes):
    """Those that have `word` on their command line. Any of them may end while it is being looked at."""
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if word in process.cmdline():
                found.append(process)
    return found


def stan(processes):
    return running("method=sample", processes)


class Holds:
    """Keeps a fit under way for as long as a test needs, however small the fit and however late the test looks."""

    def __init__(self, folder):
        self.folder = folder / "holds"
        self.folder.mkdir(exist_ok=True)

    @contextmanager
    def fit(self, start, chain=1):
        """Gives what `start` returns, and a chain of the fit that it starts. That is suspended until the block ends."""
        (request := self.folder / f"id={chain}").touch()
        try:
            started = start()
            (answer,) = eventually(lambda: list(self.folder.glob("*.pid")))
        finally:
            request.unlink(missing_ok=True)
        answer.unlink()
        held = psutil.Process(int(answer.stem))
        try:
            yield started, held
        finally:
            with suppress(psutil.NoSuchProcess):
                held.resume()


class Server:
    def __init__(self, folder, osce=OSCE, **env):
        self.osce, self.log, self.holds = osce, folder / "server.log", Holds(folder)
        self.options = {"env": environment(self.holds, **{"OSCE_DATA_DIR": str(folder / "data")} | env), "cwd": folder}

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
        self.api = self.client(token, "/api/v1")
        return self

    def client(self, token, path=""):
        # An idle connection is dropped well before the server would drop it, perhaps under a request.
        options = {"timeout": 60, "trust_env": False, "limits": httpx2.Limits(keepalive_expiry=1)}
        return httpx2.Client(base_url=self.address + path, headers={"Authorization": f"Bearer {token}"}, **options)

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
        return self.client(self.run("token", "create", "reader", "--user", email).strip())

    def sampling(self, number):
        """The processes that are there once the fit is under way. A small fit may be over by then: use `holds`."""
        eventually(lambda: self.exam(number)["progress"]["fit"]["state"] == "running", pause=0.25)
        return eventually(lambda: stan(children := self.children()) and children)
