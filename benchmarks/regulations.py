"""Time a school's whole regulations beside a plain rule, through a real server: `python -m benchmarks.regulations`."""

import json
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from tests.support import eventually
from tests.system.server import Server

REPEATS = 5
PLAIN = {"model": {"name": "none"}}
WHOLE = PLAIN | {
    "standard": {"station_weights": {"S01": 2}, "domain_weights": {"Domain 1": 2}},
    "rule": {"sem_added": 1, "minimum_stations": "derived", "critical_domains": ["Domain 1"]},
    "reporting": {"pass_mark_as": 50, "bands": {"Merit": 65}, "cap_resits": True},
}


def with_everything(marks):
    """Four stations have two variants, the items are in five domains, and every rating has a comment."""
    number, item = (marks[column].str[1:].astype(int) for column in ("candidate", "item"))
    marks = marks.assign(
        variant=np.where((number % 2 == 0) & (marks["station"] <= "S04"), "B", "A"),
        domain="Domain " + (1 + item % 5).astype(str),
        comment=pd.Series("A simulated comment of the usual length, on what went well.", marks.index).where(item == 1),
    )
    people = marks[["candidate"]].drop_duplicates()
    return {"marks.csv": marks, "class.csv": people.assign(name="Simulated " + people["candidate"], attempt=1)}


def times(server, tables, settings):
    """Seconds from an upload to its pass mark, and for a what-if."""
    files = [("files", (name, table.to_csv(index=False))) for name, table in tables.items()]
    start = time.perf_counter()
    exam = (
        server.api.post("/exams", files=files, data={"settings": json.dumps(settings)}).raise_for_status().json()["id"]
    )
    eventually(lambda: server.exam(exam)["progress"]["standard"]["state"] == "done")
    to_pass_mark = time.perf_counter() - start
    server.result(exam)
    start, change = time.perf_counter(), {"action": "drop_item", "station": "S05", "item": "Q2"}
    server.api.post(f"/exams/{exam}/what-if", json={"add": [change]}).raise_for_status()
    return to_pass_mark, time.perf_counter() - start


def main():
    print_headings("candidates", "rule", "upload to pass mark", "what-if")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        for candidates in (300, 3000):
            marks, _ = make_exam(candidates=candidates, circuits=candidates // 50)
            for name, tables, settings in (
                ("plain", {"marks.csv": marks}, PLAIN),
                ("whole", with_everything(marks), WHOLE),
            ):
                runs = zip(*(times(server, tables, settings) for _ in range(REPEATS)), strict=True)
                print_row(f"{candidates:,}", name, *(f"{statistics.median(each):.2f} s" for each in runs))


if __name__ == "__main__":
    main()
