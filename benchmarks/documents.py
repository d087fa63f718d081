"""What documents cost a real server: `python -m benchmarks.documents [SIZE...|beside|load]`.

`beside` makes every sheet and letter with today's code and with the first release's. `load` asks for many board packs
at once. Times are seconds on the clock, and then CPU seconds. No rater model is fitted.
"""

import io
import sqlite3
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.earlier import FIRST_RELEASE, checkout
from benchmarks.exams import make_exam
from benchmarks.office import SIZES, Cost, office, print_columns
from tests.support import NO_MODEL, pdf_text

REPEATS, PACKS = 3, 12
DOCUMENTS = {
    "Board pack": "documents/board-pack.pdf",
    "Workbook": "documents/workbook.xlsx",
    "Decisions": "documents/decisions.csv",
    "Export for student records": "export/student-records.xlsx",
    "Facets specification": "documents/facets.txt",
    "Tidy marks": "documents/tidy.csv",
    "One candidate's sheet": "feedback/candidates/1.pdf",
    "Every sheet and letter": "feedback.zip",
}


def each_document(server, size):
    exam = server.series(size)
    return {name: made(server, exam, path)[0] for name, path in DOCUMENTS.items()}


def made(server, exam, path):
    """Its cost and its bytes. The CPU time includes starting the process that will make the next document."""
    server.wait_until_idle()
    with server.timing() as whole:
        with server.timing() as waited:
            content = server.fetch(f"/api/v1/exams/{exam}/{path}").content
        server.wait_until_idle()
    return Cost(waited.seconds, whole.cpu), content


def beside_the_first_release():
    """On the usual exam without the features that the first release lacks. They take turns, and the best run counts."""
    marks, _ = make_exam()
    with office(PYTHONPATH=str(checkout())) as first, office() as today:
        servers, columns = {FIRST_RELEASE: first, "today": today}, {}
        for server in servers.values():
            server.result(server.post(marks, settings=NO_MODEL))
        runs = [[feedback(server) for server in servers.values()] for _ in range(REPEATS)]
    for name, own in zip(servers, zip(*runs, strict=True), strict=True):
        columns[name] = min(own, key=lambda run: run["Every sheet and letter"].seconds)
    print_columns("seconds (CPU seconds)", columns)
    old, new = (column["Every sheet and letter"] for column in columns.values())
    print(f"\nTimes as fast: {old.seconds / new.seconds:.2f} on the clock, and {old.cpu / new.cpu:.2f} in CPU time.")


def feedback(server):
    cost, content = made(server, 1, "feedback.zip")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = sorted(archive.namelist())
        words = len(pdf_text(archive.read(names[0])).split())
    return {"Every sheet and letter": cost, "PDFs": len(names), "Words on the first sheet": words}


def stored_bytes(server):
    with closing(sqlite3.connect(Path(server.options["cwd"], "data", "osce.sqlite3"))) as db:
        pages, free, size = (
            db.execute(f"PRAGMA {n}").fetchone()[0] for n in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


def cost_of_a_change(server, exam):
    before = stored_bytes(server)
    for revision in range(1, PACKS):
        change = {"rule": {"sem_added": revision / 10}, "reason": "Simulated", "revision": revision}
        server.fetch(f"/api/v1/exams/{exam}/changes", change)
        server.result(exam)
    return (stored_bytes(server) - before) / (PACKS - 1)


def memory(processes):
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total


def under_load(server):
    """Each pack is of another revision, so that no two requests share one."""
    server.result(exam := server.upload("usual", exam={}))
    stored, web = cost_of_a_change(server, exam), psutil.Process(server.process.pid)
    before, peaks, slowest = (memory([web]), memory([web, *server.children()])), (0, 0), 0
    paths = [f"/api/v1/exams/{exam}/documents/board-pack.pdf?revision={n + 1}" for n in range(PACKS)]
    with server.timing() as cost, ThreadPoolExecutor(PACKS) as pool:
        asked = [pool.submit(server.fetch, path) for path in paths]
        while not all(each.done() for each in asked):
            sent = time.perf_counter()
            server.fetch("/healthz")
            slowest = max(slowest, time.perf_counter() - sent)
            peaks = max(peaks[0], memory([web])), max(peaks[1], memory([web, *server.children()]))
            time.sleep(0.05)
    assert all(each.result().content.startswith(b"%PDF") for each in asked)
    of_the_web, of_all = (f"{low / 1e9:.2f} to {high / 1e9:.2f} GB" for low, high in zip(before, peaks, strict=True))
    return {
        "Stored for each change of rule": f"{stored / 1e6:.2f} MB",
        f"{PACKS} board packs at once, seconds (CPU seconds)": cost,
        "The web process meanwhile": of_the_web,
        "All processes": of_all,
        "The slowest `/healthz`": f"{slowest:.2f} s",
    }


def main(*parts):
    parts = parts or (*SIZES, "beside", "load")
    if "beside" in parts:
        beside_the_first_release()
    if sizes := [part for part in parts if part not in ("beside", "load")]:
        with office() as server:
            print_columns("seconds (CPU seconds)", {size: each_document(server, size) for size in sizes})
    if "load" in parts:
        with office() as server:
            print_columns("", {"usual": under_load(server)})


if __name__ == "__main__":
    main(*sys.argv[1:])
