"""An exam office to be timed: simulated exams of three sizes that use every feature, on a real server."""

import json
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.exams import Day, make_exam
from benchmarks.study import print_headings, print_row
from tests.support import eventually
from tests.system.server import Server

SIZES = {
    "resit": {"candidates": 12, "stations": 8, "circuits": 1},
    "usual": {"candidates": 300, "stations": 16, "circuits": 6},
    "national": {"candidates": 3000, "stations": 16, "circuits": 60},
}
YEARS = (2025, 2026, 2027)
REGULATIONS = {
    "model": {"name": "none"},
    "standard": {"station_weights": {"S01": 2}, "domain_weights": {"D1": 2}},
    "rule": {"sem_added": 1, "minimum_stations": "derived", "critical_domains": ["D1"]},
    "reporting": {"pass_mark_as": 50, "bands": {"Merit": 65}, "cap_resits": True},
    "fairness": {"groups": ["Entry route"]},
}


@cache
def files_of(size, year=YEARS[-1]):
    """By name, the text of the marks and of a class list.

    The marks have five domains, two sites, each rater's order and a comment on every rating. Where there are several
    circuits, four stations have two variants.
    """
    marks, truth = make_exam(**SIZES[size], seed=year, day=Day(domains=5))
    is_second = (marks["circuit"] % 2 == 0) & (marks["station"] <= "S04")
    comment = pd.Series("A simulated comment of the usual length, on what went well.", marks.index)
    marks = marks.assign(
        variant=np.where(is_second, "B", "A"),
        site=np.where(2 * marks["circuit"] <= SIZES[size]["circuits"], "North", "South"),
        comment=comment.where(marks["item"] == "Q1"),
    )
    people = truth["in_group"].map({True: "Graduate", False: "School"}).rename_axis("candidate")
    people = people.reset_index(name="Entry route").assign(name="Simulated " + people.index, attempt=1)
    return {"marks.csv": marks.to_csv(index=False), "class.csv": people.to_csv(index=False)}


@dataclass
class Cost:
    seconds: float = 0
    cpu: float = 0

    def __str__(self):
        return f"{self.seconds:.2f} ({self.cpu:.2f})"


def cpu_seconds(pid):
    """Of a process and all its children so far, with those that have ended."""
    parent, total = psutil.Process(pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


class Office(Server):
    def upload(self, size, year=YEARS[-1], **settings):
        """As that year's sitting of the series that is named after its size."""
        chosen = REGULATIONS | {"exam": {"series": size, "date": f"{year}-06-01"}} | settings
        files = [("files", each) for each in files_of(size, year).items()]
        answer = self.api.post("/exams", files=files, data={"name": f"{size} {year}", "settings": json.dumps(chosen)})
        assert answer.is_success, answer.text[:2000]
        return answer.json()["id"]

    def wait_for(self, exam, job):
        state = eventually(
            lambda: {self.exam(exam)["progress"][job]["state"]} - {"queued", "running"}, seconds=3600, pause=0.1
        )
        assert state == {"done"}

    def wait_for_series(self, size):
        eventually(lambda: self.api.get(f"/series/{size}").is_success)

    def series(self, size, **settings):
        """The last exam of a series of three years, which alone has the `settings`. A kept folder has it already."""
        for exam in self.api.get("/exams").json():
            if exam["name"] == f"{size} {YEARS[-1]}":
                return exam["id"]
        for year in YEARS:
            exam = self.upload(size, year, **(settings if year == YEARS[-1] else {}))
        self.wait_for(exam, "ratings")
        self.wait_for_series(size)
        return exam

    def fetch(self, path, body=None):
        """A page, or with `/api/v1` a call."""
        method = "GET" if body is None else "POST"
        return self.api.request(method, self.address + path.rstrip("/"), json=body, timeout=900).raise_for_status()

    def wait_until_idle(self):
        quiet = 0
        while quiet < 5:
            time.sleep(0.02)
            with suppress(psutil.Error):
                quiet = 0 if any(each.status() == psutil.STATUS_RUNNING for each in self.children()) else quiet + 1

    @contextmanager
    def timing(self):
        cost, before, start = Cost(), cpu_seconds(self.process.pid), time.perf_counter()
        yield cost
        cost.seconds, cost.cpu = time.perf_counter() - start, cpu_seconds(self.process.pid) - before

    def cost(self, path, body=None):
        with self.timing() as cost:
            self.fetch(path, body)
        return cost


@contextmanager
def office(folder=None, **options):
    """A running server with Stan compiled. Its data stay only if a `folder` is given."""
    with TemporaryDirectory() as scratch:
        (home := Path(folder or scratch).resolve()).mkdir(parents=True, exist_ok=True)
        with Office(home, **options) as server:
            server.run("prepare")
            yield server


def print_columns(corner, columns):
    """`columns` has each heading's figures, by the names of their rows."""
    print_headings(corner, *columns)
    for name in dict.fromkeys(name for column in columns.values() for name in column):
        print_row(name, *(column.get(name, "") for column in columns.values()))
