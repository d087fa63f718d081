"""Install CmdStan, and compile a Stan program once for this machine.

This changes the process's environment, which is how CmdStanPy is configured: call it in the runner.
"""

import hashlib
import os
import platform
import shlex
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import cmdstanpy
from filelock import FileLock

from osce.runtime.conda import InstallError, Package
from osce.runtime.shipped import shipped

CMDSTAN = Package("CmdStan and its compiler", "cmdstan 2.39.*", "cmdstan-2.39")
_COMPLETE = ".complete"
_HEADER = "functions.hpp"
# CmdStan's main.o comes prebuilt for any x86 CPU, and takes minutes to rebuild. Wider vectors would
# change how Eigen allocates, and the two halves of the program would free each other's memory
# wrongly, so Eigen is held to plain malloc. (Its matrix-matrix products assume more: use none.)
_NATIVE = "-march=native -DEIGEN_MAX_ALIGN_BYTES=16 -DEIGEN_MALLOC_ALREADY_ALIGNED=1"


def _build(program: str, cache: Path, announce: Callable[[str], None]) -> tuple[list[Path], Path]:
    """Its sources, and the folder that it is built in."""
    if " " in str(cache):
        raise InstallError(f"Stan cannot build in “{cache}”. Set OSCE_CACHE_DIR to a path with no spaces.")
    activate(cache, announce)
    sources = sorted(path for path in shipped("stan").iterdir() if path.suffix in (".stan", ".hpp"))
    return sources, cache / "models" / f"{program}-{_build_key(sources)}"


def is_compiled(program: str, cache: Path) -> bool:
    return (_build(program, cache, print)[1] / _COMPLETE).exists()


def compiled(program: str, cache: Path, announce: Callable[[str], None]) -> Path:
    """The program's executable, built under a lock if the cache lacks it."""
    sources, folder = _build(program, cache, announce)
    executable, complete = folder / program, folder / _COMPLETE
    if complete.exists():
        return executable
    announce(f"Compiling the Stan program “{program}” (first use only, about a minute)")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not complete.exists():
            for source in sources:
                shutil.copyfile(source, folder / source.name)
            cmdstanpy.compile_stan_file(folder / f"{program}.stan", force=True, user_header=folder / _HEADER)
            complete.touch()
    return executable


def activate(cache: Path, announce: Callable[[str], None]) -> None:
    """A CmdStan that the user has configured is used as it is, with their compiler."""
    if os.environ.get("CMDSTAN"):
        return
    tools = CMDSTAN.install(cache, announce) / "bin"
    compiler = next(path for pattern in ("*-g++", "*-clang++") for path in sorted(tools.glob(pattern)))
    os.environ.update(
        CMDSTAN=str(tools / "cmdstan"),
        PATH=f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        CXX=str(compiler),
        CXXFLAGS=_NATIVE if platform.machine() == "x86_64" else "",
    )


def _build_key(sources: list[Path]) -> str:
    """CmdStanPy notices neither a changed header nor another CPU. A compiler's macros name it and the CPU."""
    compiler = [*shlex.split(os.environ.get("CXX", "c++")), *shlex.split(os.environ.get("CXXFLAGS", ""))]
    macros = subprocess.run([*compiler, "-dM", "-E", "-x", "c++", os.devnull], capture_output=True, check=True).stdout
    digest = hashlib.sha256(repr((compiler, cmdstanpy.cmdstan_path(), sorted(macros.splitlines()))).encode())
    for source in sources:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
