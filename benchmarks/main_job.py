"""From marks to results, through the API and the command line: `python -m benchmarks.main_job [SIZE...]`.

Each figure is seconds on the clock, and then CPU seconds. No rater model is fitted: `benchmarks.scale` times that.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

from benchmarks.office import REGULATIONS, SIZES, YEARS, Cost, files_of, office, print_columns
from benchmarks.study import measured
from tests.system.server import OSCE

DROPPING = {"add": [{"action": "drop_item", "station": "S05", "item": "Q2"}]}
CALLS = {
    "The whole result": ("result", None),
    "One candidate's scores": ("scores?candidate=C00001", None),
    "A what-if": ("what-if", DROPPING),
    "The agenda": ("agenda", None),
    "A plan for 12 stations": ("plan?stations=12", None),
}
COMMANDS = {"`osce analyse`": ["analyse", "--json"], "`osce plan`": ["plan", "--stations", "12"]}


def through_the_api(server, size):
    for year in YEARS[:-1]:
        server.wait_for(server.upload(size, year), "ratings")
    server.wait_for_series(size)
    files_of(size)
    with server.timing() as to_raters:
        with server.timing() as to_pass_mark:
            server.wait_for(exam := server.upload(size), "standard")
        server.wait_for(exam, "ratings")
    with server.timing() as joining:
        server.wait_for_series(size)
    yield from (("Upload to pass mark", to_pass_mark), ("Upload to raters' severity and fairness", to_raters))
    yield "Then its series of three years", joining
    for name, (path, body) in CALLS.items():
        yield name, server.cost(f"/api/v1/exams/{exam}/{path}", body)
    with server.timing() as changing:
        server.fetch(f"/api/v1/exams/{exam}/changes", DROPPING | {"reason": "Simulated", "revision": 1})
        server.wait_for(exam, "standard")
    yield "A change, to its pass mark", changing
    server.wait_for(exam, "ratings")
    server.wait_for_series(size)


def on_the_command_line(size):
    with TemporaryDirectory() as folder:
        for name, text in (files_of(size) | {"settings.toml": tomli_w.dumps(REGULATIONS)}).items():
            Path(folder, name).write_text(text)
        quietly = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for name, arguments in COMMANDS.items():
            command = [*OSCE, *arguments, *files_of(size), "--settings", "settings.toml"]
            yield name, Cost(*measured(command, **quietly)[:2])


def during_a_fit(server):
    server.wait_for(busy := server.upload("usual", model={}, exam={}), "ratings")
    server.sampling(busy)
    with server.timing() as cost:
        server.wait_for(server.upload("usual", exam={}), "standard")
    server.api.post(f"/exams/{busy}/cancel")
    print(f"\nWhile a fit takes every core, the usual exam has its pass mark in {cost.seconds:.2f} s.")


def main(*sizes):
    with office() as server:
        columns = {size: dict((*through_the_api(server, size), *on_the_command_line(size))) for size in sizes or SIZES}
        print_columns("seconds (CPU seconds)", columns)
        if "usual" in columns:
            during_a_fit(server)


if __name__ == "__main__":
    main(*sys.argv[1:])
