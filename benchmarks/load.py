"""What revisions and documents cost the server: `python -m benchmarks.load`. All the exams are simulated."""

import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.exams import make_exam
from benchmarks.study import print_headings, print_row
from tests.support import NO_MODEL
from tests.system.server import Server

SIZES, CHANGES, PACKS = (300, 2000), 11, 12
ALONE = {
    "The Sign-off page, which verifies": "sign-off",
    "One board pack": "documents/board-pack.pdf",
    "Workbook": "documents/workbook.xlsx",
    "Every feedback sheet and letter": "feedback.zip",
}


def stored_bytes(folder):
    with closing(sqlite3.connect(folder / "data" / "osce.sqlite3")) as db:
        pages, free, size = (
            db.execute(f"PRAGMA {n}").fetchone()[0] for n in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def cost_of_a_change(server, folder, exam):
    before = stored_bytes(folder)
    for revision in range(1, CHANGES + 1):
        change = {"rule": {"sem_added": revision / 10}, "reason": "Simulated", "revision": revision}
        server.api.post(f"/exams/{exam}/changes", json=change).raise_for_status()
        server.result(exam)
    return (stored_bytes(folder) - before) / CHANGES


def memory(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def under_load(server, exam):
    """Each pack is of another revision, so that no two requests share one."""
    web, start = psutil.Process(server.process.pid), time.perf_counter()
    before, peaks, slowest = (memory([web]), memory([web, *server.children()])), (0, 0), 0
    paths = [f"/exams/{exam}/documents/board-pack.pdf?revision={n + 1}" for n in range(PACKS)]
    with ThreadPoolExecutor(PACKS) as pool:
        asked = [pool.submit(server.api.get, path, timeout=600) for path in paths]
        while not all(each.done() for each in asked):
            sent = time.perf_counter()
            server.api.get(f"{server.address}/healthz").raise_for_status()
            slowest = max(slowest, time.perf_counter() - sent)
            peaks = max(peaks[0], memory([web])), max(peaks[1], memory([web, *server.children()]))
            time.sleep(0.05)
    assert all(each.result().content.startswith(b"%PDF") for each in asked)
    grown = (f"{low / 1e9:.2f} to {high / 1e9:.2f} GB" for low, high in zip(before, peaks, strict=True))
    return f"{time.perf_counter() - start:.0f} s", *grown, f"{slowest:.2f} s"


def seconds(server, path):
    start = time.perf_counter()
    server.api.get(server.address + path, timeout=600).raise_for_status()
    return f"{time.perf_counter() - start:.1f} s"


def measure(server, folder, candidates):
    scores, _ = make_exam(candidates=candidates, stations=16, circuits=candidates // 50)
    server.result(exam := server.post(scores, settings=NO_MODEL))
    found = {"Stored for each change of rule": f"{cost_of_a_change(server, folder, exam) / 1e6:.2f} MB"}
    loads = (f"{PACKS} board packs at once", "The web process meanwhile", "All processes", "The slowest `/healthz`")
    found |= zip(loads, under_load(server, exam), strict=True)
    for path in ("confirmations", "sign-offs"):
        server.api.post(f"/exams/{exam}/{path}", json={"revision": CHANGES + 1}).raise_for_status()
    return found | {name: seconds(server, f"/exams/{exam}/{path}") for name, path in ALONE.items()}


def main():
    columns = []
    for candidates in SIZES:
        with tempfile.TemporaryDirectory() as name, Server(Path(name)) as server:
            server.run("prepare")
            columns.append(measure(server, Path(name), candidates))
    print_headings("", *(f"{candidates:,} candidates" for candidates in SIZES))
    for name in columns[0]:
        print_row(name, *(column[name] for column in columns))


if __name__ == "__main__":
    main()
