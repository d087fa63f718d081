"""Pages and what-ifs at full size: `python -m benchmarks.pages FOLDER [TIMES...]`.

FOLDER is that of `benchmarks.scale`, whose fits are put in place so that they need not be made again.
"""

import json
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from app.config import Config
from app.store import database, jobs
from app.store.tables import Job
from app.web.pages.menu import TABS
from benchmarks.study import print_headings, print_row
from osce.results import Fit
from tests.support import on_disk
from tests.system.server import Server
from worker.tasks import save_fit

PAGES = [*TABS, "candidates/1", "raters/1"]
READERS, PAUSE = 30, 2


def with_its_fit(server, folder, data):
    exam = server.post(*on_disk(folder / "scores.csv"))
    server.api.post(f"/exams/{exam}/cancel")
    server.result(exam)
    result = json.loads((folder / "result.json").read_text())
    of_items = [f for f in result["findings"] if f["topic"] in ("rater", "item") and "gap" not in f.get("fields", {})]
    fit = Fit(rater_model=result["rater_model"], findings=of_items)
    with database.sessions(Config(data_dir=data)).begin() as db:
        job = db.query(Job).filter_by(kind="fit").order_by(Job.id.desc()).first()
        jobs.retry(db, job.id)
        jobs.claim(db, job.id, "fit").finish(db)
        save_fit(fit, db, job)
    return exam


def timed(server, path, body=None):
    start = time.perf_counter()
    server.api.request(
        "POST" if body else "GET", server.address + path.rstrip("/"), json=body, timeout=600
    ).raise_for_status()
    return time.perf_counter() - start


def readers(server, exam, scores):
    """Each opens a page at random, and reads it for a random while, for as long as another exam is being fitted."""
    fitted = threading.Event()

    def read(seed):
        rng, times = random.Random(seed), []
        while not fitted.wait(rng.expovariate(1 / PAUSE)):
            times.append(timed(server, f"/exams/{exam}/{rng.choice(PAGES)}"))
        return times

    server.sampling(busy := server.post(*on_disk(scores)))
    with ThreadPoolExecutor(READERS) as pool:
        reading = pool.map(read, range(READERS))
        try:
            server.result(busy)
        finally:
            fitted.set()
        times = np.concatenate(list(reading))
    median, high = np.percentile(times, [50, 95])
    print(
        f"\n{READERS} readers during a fit: {len(times)} pages, no error, median {median:.2f} s, "
        f"95th percentile {high:.2f} s."
    )


def main(folder, *times):
    for scale in times or ("1", "10"):
        with tempfile.TemporaryDirectory() as name, Server(Path(name)) as server:
            server.run("prepare")
            exam = with_its_fit(server, Path(folder, scale), Path(name, "data"))
            first = {page: timed(server, f"/exams/{exam}/{page}") for page in PAGES}
            again = {page: min(timed(server, f"/exams/{exam}/{page}") for _ in range(2)) for page in PAGES}
            print_headings(f"{scale} times the usual size", "seconds")
            for what, seconds in (("first visit", first), ("later visits", again)):
                slowest = sorted(seconds, key=seconds.get)[:-4:-1]
                print_row(f"pages, {what}: median", f"{np.median(list(seconds.values())):.2f}")
                print_row(
                    f"pages, {what}: slowest",
                    ", ".join(f"{seconds[page]:.2f} ({page or 'overview'})" for page in slowest),
                )
            dropping = {"add": [{"action": "drop_station", "station": "S03"}]}
            print_row("what-if", f"{timed(server, f'/api/v1/exams/{exam}/what-if', dropping):.2f}")
            if scale == "1":
                readers(server, exam, Path(folder, scale, "scores.csv"))


if __name__ == "__main__":
    main(*sys.argv[1:])
