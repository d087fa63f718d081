"""Time the main job through the API of a real server: `python -m benchmarks.main_job [PAPER_SCORES.csv]`."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from osce.planning.simulate import Plan, simulate_exam
from tests.support import eventually, on_disk, upload
from tests.system.server import Server

REPEATS = 7
FULL_SIZE = upload(simulate_exam(Plan(candidates=300, stations=16, items=20, raters=6, categories=3)).scores)


def seconds_until(server, job, file):
    """From the first byte of the upload to the end of the job."""
    start = time.perf_counter()
    exam = server.post(file)
    eventually(lambda: server.exam(exam)["progress"][job]["state"] == "done", 3600)
    seconds = time.perf_counter() - start
    server.api.post(f"/exams/{exam}/cancel")
    return seconds


def report(what, times):
    print(f"{what}: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
    return statistics.median(times)


def standards(server):
    return [seconds_until(server, "standard", FULL_SIZE) for _ in range(REPEATS)]


def main(*paper):
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        server.run("prepare")
        for file in on_disk(*map(Path, paper)):
            report("Fit of the paper's data", [seconds_until(server, "fit", file) for _ in range(REPEATS)])
        first = report("Standard for 96,000 scores, as their own fit starts", standards(server))
        server.sampling(server.post(FULL_SIZE))
        busy = report("The same while another fit takes both cores", standards(server))
        print(f"Ratio: {busy / first:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
