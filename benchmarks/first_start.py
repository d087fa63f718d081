"""From a fresh clone to the link, beside the first release: `python -m benchmarks.first_start [COMMIT...]`.

Each has a new `.venv`, data folder and cache of packages, so the time includes downloading them. Redis is taken from
the usual cache. Stan is installed only after the link is shown.
"""

import os
import signal
import subprocess
import sys
import time

from benchmarks.earlier import FIRST_RELEASE, checkout
from benchmarks.office import Cost, cpu_seconds
from benchmarks.study import print_headings, print_row


def to_the_link(tree):
    own = {"OSCE_DATA_DIR": str(tree / "data"), "PIP_CACHE_DIR": str(tree / "pip")}
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | own
    command, start = [tree / "scripts" / "start", "--port", "0"], time.perf_counter()
    with subprocess.Popen(command, cwd=tree, env=env, stdout=subprocess.PIPE, text=True) as process:
        assert any("/setup/" in line for line in process.stdout)
        cost = Cost(time.perf_counter() - start, cpu_seconds(process.pid))
        process.send_signal(signal.SIGINT)
    return cost


def main(*commits):
    costs = {commit: to_the_link(checkout(commit)) for commit in commits or (FIRST_RELEASE, "HEAD")}
    first = next(iter(costs.values()))
    print_headings("commit", "seconds (CPU seconds)", "times as fast")
    for commit, cost in costs.items():
        print_row(commit, cost, Cost(first.seconds / cost.seconds, first.cpu / cost.cpu))


if __name__ == "__main__":
    main(*sys.argv[1:])
