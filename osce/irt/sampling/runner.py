"""The process in which CmdStanPy runs, so that a fit can be stopped at any point. See `sampler`."""

import json
import logging
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cmdstanpy

from osce.irt.sampling.sampler import DATA, FAILURE, JOB, METRIC, OUTCOME, STAGE
from osce.irt.sampling.toolchain import compiled
from osce.runtime.conda import InstallError
from osce.runtime.cores import cores
from osce.runtime.exiting import exit_quickly


def _announce(stage: str) -> None:
    print(f"{STAGE}{stage}", flush=True)


def _sample(executable: Path, job: dict[str, Any], folder: Path) -> None:
    model, chains = cmdstanpy.CmdStanModel(exe_file=executable), job["options"]["chains"]
    fit = model.sample(
        data=folder / DATA,
        inv_metric=str(folder / METRIC),
        output_dir=folder,
        # On three cores, four chains at once end sooner than three and then one.
        parallel_chains=chains if chains % cores() else cores(),
        show_console=True,
        **job["options"],
    )
    info = model.exe_info()
    software = {
        "cmdstan": ".".join(info[f"stan_version_{part}"] for part in ("major", "minor", "patch")),
        "cmdstanpy": version("cmdstanpy"),
    }
    (folder / OUTCOME).write_text(json.dumps({"files": fit.csv_files, "software": software}))


def main(folder: Path) -> None:
    logging.getLogger("cmdstanpy").disabled = True
    job = json.loads((folder / JOB).read_text())
    doing = "The Stan model could not be compiled."
    try:
        executables = [compiled(program, Path(job["cache"]), _announce) for program in job["programs"]]
        doing = "Stan stopped before it had finished."
        if "options" in job:
            _sample(executables[0], job, folder)
    except InstallError as error:
        (folder / FAILURE).write_text(str(error))
    except Exception as error:
        (folder / FAILURE).write_text(f"{doing} {_gist(error)}")


def _gist(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    telling = [line for line in lines if "error" in line.lower() and not line.endswith(":")]
    if isinstance(error, RuntimeError) and "error during sampling" in lines[0].lower() and not telling:
        return "It may have run out of memory or disk space, or been ended from outside."
    return (telling or lines)[0][:300]


if __name__ == "__main__":
    exit_quickly()
    main(Path(sys.argv[1]))
