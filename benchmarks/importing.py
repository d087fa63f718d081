"""Time and memory of reading marks, each in a process capped at 2 GB: `python -m benchmarks.importing`."""

import io
import multiprocessing
import resource
import tempfile
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.study import print_headings, print_row
from osce.exam.choices.settings import Settings
from osce.exam.ratings import RATING, Ratings
from osce.planning.simulate import Plan, simulate_exam
from osce.sheets import acceptance
from tests.support import far_corner, on_disk, workbook

CAP = 2 * 2**30
DIFFERENT = range(0, 14_000_000, 1000)


def measure(path):
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))
    uploads, start = on_disk(path), time.perf_counter()
    _, outcome = acceptance.check(uploads, Settings())
    seconds = time.perf_counter() - start
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10
    return seconds, peak, f"{len(outcome.scores):,} scores" if isinstance(outcome, Ratings) else "refused"


def exams(times):
    scores = simulate_exam(Plan(candidates=300 * times, stations=16, items=20, raters=6 * times, categories=3)).scores
    yield "a row for each mark, CSV", scores.to_csv(index=False).encode()
    wide = scores.pivot(index=[*RATING, "max", "global"], columns="item", values="score").reset_index()
    sheets = {name: [list(rows), *rows.to_numpy().tolist()] for name, rows in wide.groupby("station")}
    yield "a sheet for each station, xlsx", workbook(**sheets).content


def too_large():
    buffer = io.BytesIO(far_corner().content)
    yield "one cell at the far corner", buffer.getvalue()
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/large.xml", bytes(600 * 2**20))
    yield "unpacks to 600 MB", buffer.getvalue()
    yield "2.5 million rows", b"candidate,score,max\n" + b"".join(b"%d,1,2\n" % n for n in range(2_500_000))
    yield "14 million different cells", b"\n".join(b",".join(b"%x" % n for n in range(k, k + 1000)) for k in DIFFERENT)
    header = b"candidate," + b",".join(b"Q%d" % n for n in range(1000))
    for rows in (10_000, 45_000):
        yield f"{rows:,} rows of 1,000 marks", b"\n".join([header, *(b"%d" % n + b",1" * 1000 for n in range(rows))])


def run(what, content):
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        (path := Path(folder) / "marks").write_bytes(content)
        seconds, peak, outcome = pool.submit(measure, path).result()
    print_row(what, outcome, f"{seconds:.1f} s", f"{peak:,.0f} MB")
    return seconds


def main():
    print_headings("file", "outcome", "time", "peak memory")
    usual, national = ([run(*exam) for exam in exams(times)] for times in (1, 10))
    for file in too_large():
        run(*file)
    print(
        "\nTen times the scores took",
        " and ".join(f"{n / u:.1f}" for n, u in zip(national, usual, strict=True)),
        "times as long.",
    )


if __name__ == "__main__":
    main()
