"""Keep a small database as this version writes it, for later migrations to be tested on.

Run `python -m scripts.store_fixture` once for each release that changes what is stored. Never remake an old one.
"""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support import ROOT, item_marks
from tests.system.server import Server

CORRECTION = {"file": "marks.csv", "row": 2, "column": "E", "value": "1", "reason": "A simulated slip"}

with tempfile.TemporaryDirectory() as folder:
    with Server(Path(folder)) as server:
        api, marks = server.api, item_marks(candidates=10, items=3)
        server.result(server.post(marks, name="Simulated exam", settings=json.dumps({"corrections": [CORRECTION]})))
        user = api.post("/users", json={"name": "Simulated member", "email": "member@example.org"}).json()["user"]
        api.put(f"/exams/1/members/{user['id']}", json={"role": "member", "pseudonyms": True}).raise_for_status()
        change = {"add": [{"action": "borderline", "grade": 2.5}], "reason": "Simulated", "revision": 1}
        api.post("/exams/1/changes", json=change).raise_for_status()
        server.result(1)
        for path, body in (
            ("outcomes", {"text": "Agreed"}),
            ("confirmations", {"revision": 2}),
            ("sign-offs", {"revision": 2}),
        ):
            api.post(f"/exams/1/{path}", json=body).raise_for_status()
    with closing(sqlite3.connect(Path(folder, "data", "osce.sqlite3"))) as connection:
        connection.executescript(f"DELETE FROM workers; VACUUM INTO '{folder}/kept'")
    with (ROOT / "tests/app/store/stored" / f"{version('osce-board')}.sqlite3.gz").open("xb") as stored:
        stored.write(gzip.compress(Path(folder, "kept").read_bytes()))
