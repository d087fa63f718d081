"""The product's own `paper` program, sampled by nutpie in place of CmdStan."""

import ctypes
import os
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
from stanio import write_stan_json

from tests.support import ROOT

PARAMETERS = {
    "effect_free": "E_free",
    "effect_ridge": "E_ridge",
    "log_alpha_free": "A_free",
    "log_alpha_ridge": "A_ridge",
}


def library(folder):
    """Built with CmdStan's own compiler and options, once `toolchain.activate` has named them."""
    cmdstan, stan = Path(os.environ["CMDSTAN"]), ROOT / "stan"
    translate = ["--allow-undefined", f"--include-paths={stan}", f"--o={folder / 'paper.hpp'}", stan / "paper.stan"]
    subprocess.run([cmdstan / "bin" / "stanc", *translate], check=True)
    usual = shlex.split(subprocess.check_output(["make", "-s", "compile_info"], cwd=cmdstan, text=True))
    flags = [word for word in usual[1:] if not word.endswith((".o", ".a"))]
    # Python has already loaded the system's C++ library, which may be older than this compiler's.
    shared = ["-shared", "-fPIC", "-static-libstdc++", f"-I{stan}", f"-I{folder}", "-o", folder / "paper.so"]
    subprocess.run([usual[0], ROOT / "benchmarks" / "density.cpp", *shared, *flags], cwd=cmdstan, check=True)
    built = ctypes.CDLL(str(folder / "paper.so"))
    built.density.restype, built.density.argtypes = ctypes.c_double, [ctypes.c_void_p] * 2
    return built


def sample(folder, coordinates, draws):
    """What was sampled, by name, with a column for each draw. Then the gradients and the CPU seconds that it took."""
    import nutpie  # noqa: PLC0415
    from nutpie.compiled_pyfunc import from_pyfunc  # noqa: PLC0415

    data, built = coordinates.stan_data(), library(folder)
    write_stan_json(str(folder / "paper.json"), data)
    built.load(bytes(folder / "paper.json"))
    sizes = [data[size] for size in PARAMETERS.values()]
    point, gradient = np.empty((2, sum(sizes)))
    addresses = point.ctypes.data, gradient.ctypes.data

    def density(at):
        point[:] = at
        return built.density(*addresses), gradient

    model = from_pyfunc(
        len(point),
        lambda: density,
        lambda *_: lambda at: {"point": at},
        [np.dtype(float)],
        [point.shape],
        ["point"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-0.3, 0.3, len(point)),
    )
    start = time.process_time()
    trace = nutpie.sample(model, draws=draws, tune=150, chains=4, cores=1, seed=1, progress_bar=False)
    cpu = time.process_time() - start
    sampled = trace.posterior["point"].to_numpy().reshape(-1, len(point)).T
    steps = int(trace.sample_stats["n_steps"].sum())
    return dict(zip(PARAMETERS, np.split(sampled, np.cumsum(sizes)), strict=False)), steps, cpu
