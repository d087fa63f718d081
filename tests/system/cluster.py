"""The services of docker-compose.yml as plain processes, each with folders of its own.

Their commands and environment are the file's. Only the addresses differ: Unix sockets, and any free loopback port.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import psutil
import yaml

from app.config import Config
from app.report.documents.printing import BELL, ORDER
from app.stack.broker import REDIS
from app.store import database
from tests.support import ROOT, eventually
from tests.system.server import Holds, Server, environment

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PUBLIC_URL = "https://osce.example.org"


class Cluster:
    def __init__(self, folder, postgres, cache):
        self.folder, self.postgres, self.stack, self.numbers = folder, postgres, ExitStack(), count(1)
        self.holds = Holds(folder)
        self.socket = Path(self.stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")), "redis.sock")
        self.urls = {"OSCE_DATABASE_URL": postgres.new_database(), "OSCE_BROKER_URL": f"redis+socket://{self.socket}"}
        programs = [Path(sys.executable).parent, REDIS.install(cache, print) / "bin", os.environ["PATH"]]
        self.path = os.pathsep.join(map(str, programs))

    def __enter__(self):
        self.start_redis()
        assert self.start("migrate").wait() == 0
        self.sessions = database.sessions(Config(database_url=self.urls["OSCE_DATABASE_URL"]))
        self.workers = {name: self.start(f"{name}-worker") for name in ("standard", "fit")}
        (folder := self.folder / "web").mkdir()
        self.web = Server(folder, **self.environment("web", folder))
        self.web.start([*SERVICES["web"]["command"], "--host", "127.0.0.1", "--port", "0"])
        self.stack.push(self.web)
        return self

    def __exit__(self, *_):
        self.stack.close()

    def environment(self, service, folder):
        given = {"OSCE_DB_PASSWORD": "made up", "OSCE_PUBLIC_URL": PUBLIC_URL}
        listed = SERVICES[service].get("environment", {})
        filled = {
            name: re.sub(r"\${(\w+).*}", lambda found: given.get(found[1], ""), text) for name, text in listed.items()
        }
        own = {"OSCE_DATA_DIR": str(folder / "data"), "TMPDIR": str(folder), "OSCE_LOST_AFTER_SECONDS": "5"}
        return filled | {name: url for name, url in self.urls.items() if name in filled} | own | {"PATH": self.path}

    def start(self, service, *arguments):
        (folder := self.folder / f"{service}-{next(self.numbers)}").mkdir()
        with (folder / "log").open("w") as log:
            env = environment(self.holds, **self.environment(service, folder))
            process = psutil.Popen(
                [*SERVICES[service]["command"], *arguments], env=env, cwd=folder, stdout=log, stderr=log
            )
        self.stack.callback(lambda: process.poll() is None and (process.kill(), process.wait()))
        return process

    def start_redis(self):
        self.socket.unlink(missing_ok=True)
        self.redis = self.start("redis", "--port", "0", "--unixsocket", str(self.socket))
        eventually(self.socket.exists)

    def is_healthy(self, service):
        _, *command = (
            part.replace("http://127.0.0.1:8000", self.web.address) for part in SERVICES[service]["healthcheck"]["test"]
        )
        env = os.environ | self.environment(service, self.folder) | {"no_proxy": "127.0.0.1"}
        return subprocess.run(command, env=env, check=False).returncode == 0

    def logged(self):
        logs = [self.web.log, *self.folder.glob("*-worker-*/log")]
        return [json.loads(line) for log in logs for line in log.read_text().splitlines() if line.startswith("{")]

    def leftovers(self):
        """The process that stands by for the next document has a folder too, which holds no marks until its order."""
        found = [*self.folder.glob("*/osce-*"), *self.folder.glob("*/data")]
        return [path for path in found if (path / ORDER).exists() or not (path / BELL).exists()]
