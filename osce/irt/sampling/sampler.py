"""Run Stan in a tethered process, and follow its progress from its console lines."""

import json
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from stanio import write_stan_json

from osce.runtime.scratch import scratch
from osce.runtime.tether import Tethered

# The files and the console prefix by which this module and `runner` talk.
JOB, DATA, METRIC, OUTCOME, FAILURE = "job.json", "data.json", "metric.json", "outcome.json", "failure.txt"
STAGE = "Stage: "
SCRATCH = "osce-fit-"
DISK_FULL = "Stan's draws could not all be written. Make room for scratch files, or set TMPDIR to a larger disk."
PROGRAMS = ("pooled", "paper")
# Stan frees its long vectors at every step. Left to itself, glibc gives the memory back and has to fault it in again.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "MALLOC_TRIM_THRESHOLD_": str(2**28), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
_ITERATION = re.compile(r"Chain \[(\d+)\] Iteration:\s*(\d+) / (\d+)")


class StanError(Exception):
    """Says, to a user, why there is no fit."""


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float | None = None


Report = Callable[[Progress], None]


@dataclass(frozen=True)
class Effort:
    warmup: int
    draws: int
    accept: float
    chains: int = 4


@dataclass(frozen=True)
class Run:
    draws: dict[str, NDArray[np.float64]]
    divergences: int
    software: dict[str, str]


def prepare(cache: Path, report: Report) -> None:
    """Install and compile ahead of the first fit."""
    with scratch(SCRATCH) as folder:
        _run({"programs": PROGRAMS, "cache": str(cache)}, folder, report, _Console("", 1))


def sample(
    program: str,
    data: dict[str, Any],
    variances: NDArray[np.float64],
    effort: Effort,
    seed: int,
    cache: Path,
    report: Report,
    label: str = "Sampling",
) -> Run:
    options = {
        "chains": effort.chains,
        "iter_warmup": effort.warmup,
        "iter_sampling": effort.draws,
        "adapt_delta": effort.accept,
        "seed": seed,
        # Stan's default of ±2 starts slopes up to 400 times too steep, and warm-up is spent coming back.
        "inits": 0.3,
        # From there, and with a guess at the variances, chains settle in a few steps, and one long window is best.
        "adapt_init_phase": effort.warmup // 5,
        "adapt_metric_window": effort.warmup - effort.warmup // 5 - effort.warmup // 4,
        "adapt_step_size": effort.warmup // 4,
        "metric": "diag_e",
        "sig_figs": 6,
        "refresh": max(5, effort.draws // 50),
    }
    with scratch(SCRATCH) as folder:
        write_stan_json(str(folder / DATA), data)
        write_stan_json(str(folder / METRIC), {"inv_metric": variances})
        job = {"programs": [program], "cache": str(cache), "options": options}
        _run(job, folder, report, _Console(label, effort.chains))
        outcome = json.loads((folder / OUTCOME).read_text())
        draws = _read(list(map(Path, outcome["files"])), effort.draws)
    return Run(draws, int(draws["divergent__"].sum()), outcome["software"])


def _read(files: list[Path], draws: int) -> dict[str, NDArray[np.float64]]:
    """Chains one after another, with a row for each value. CmdStanPy's reader takes four times the memory."""
    for chain, path in enumerate(files):
        with path.open() as file:
            lines = (line for line in file if not line.startswith("#"))
            names = [column.partition(".")[0] for column in next(lines, "").strip().split(",")]
            if chain == 0:
                values: Any = np.empty((len(files), draws, len(names)), np.float32)
            rows = np.loadtxt((line for line in lines if line.endswith("\n")), np.float32, delimiter=",", ndmin=2)
        # Stan does not notice that it cannot write.
        if len(rows) != draws:
            raise StanError(DISK_FULL)
        values[chain] = rows
    counts = Counter(names)
    return dict(zip(counts, np.split(values.reshape(-1, len(names)).T, np.cumsum(list(counts.values()))), strict=False))


class _Console:
    def __init__(self, label: str, chains: int) -> None:
        self._label, self._chains = label, chains
        self._done: dict[str, float] = {}
        self.progress = Progress("Starting Stan")

    def read(self, line: str) -> None:
        if line.startswith(STAGE):
            self.progress = Progress(line.removeprefix(STAGE).strip())
        for chain, iteration, total in _ITERATION.findall(line):
            self._done[chain] = int(iteration) / int(total)
            self.progress = Progress(self._label, sum(self._done.values()) / self._chains)


def _run(job: dict[str, Any], folder: Path, report: Report, console: _Console) -> None:
    (folder / JOB).write_text(json.dumps(job))
    command = [sys.executable, "-P", "-u", "-m", "osce.irt.sampling.runner", str(folder)]
    log = folder / "console.txt"
    with log.open("wb") as output, log.open(errors="replace") as lines:
        runner = Tethered(command, os.environ | _ENVIRONMENT | {"TMPDIR": str(folder)}, output, scratch=folder)
        try:
            while (code := runner.wait(0.2)) is None:
                for line in lines.readlines():
                    console.read(line)
                report(console.progress)
        finally:
            runner.stop()
    if shutil.disk_usage(folder).free == 0:
        raise StanError(DISK_FULL)
    if (folder / FAILURE).exists():
        # An empty file means that there was no room even to say what went wrong.
        raise StanError((folder / FAILURE).read_text() or DISK_FULL)
    if code != 0:
        raise StanError("Stan was ended before it had finished. The machine may have run out of memory.")
