"""The choice of Python and of installer. Nothing is installed: each interpreter is a script that says its version."""

import shutil
import subprocess
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from scripts import install
from tests.support import ROOT

PYTHON = """#!/bin/sh
case "$1 $2" in
  "--version ") echo "Python {version}" ;;
  "-m venv") rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python" ;;
  */install.py*) echo {version} >>"{log}" ;;
esac
"""


class Machine:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "installs"
        for name in ("scripts/environment", "pyproject.toml", "constraints.txt"):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
        (folder / "bin").mkdir()
        for tool in ("awk", "bash", "cat", "cksum", "cp", "dirname", "mkdir", "rm"):
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        self.log.touch()

    def add(self, path, version):
        (program := self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        program.write_text(PYTHON.format(version=version, log=self.log))
        program.chmod(0o700)

    def install(self):
        command = ["bash", "-c", "set -euo pipefail; source scripts/environment; install_project"]
        env = {"PATH": str(self.folder / "bin")}
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, check=False)

    @property
    def installed_with(self):
        return self.log.read_text().split()


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.mark.parametrize("version", ["3.1.4", "3.10.13", "3.11.0", "3.12.1", "3.13.0", "3.14.2", "3.15.0", "3.16.1"])
def test_the_script_takes_the_versions_that_the_project_allows(machine, version):
    allowed = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
    machine.add("bin/python3", version)
    assert (machine.install().returncode == 0) == (version in allowed) == ("3.11" <= version < "3.15")


def test_a_supported_python_is_found_beside_one_that_is_too_new(machine):
    machine.add("bin/python3", "3.15.0")
    machine.add("bin/python3.13", "3.13.5")
    assert [machine.install().returncode for _ in range(2)] == [0, 0]
    assert machine.installed_with == ["3.13.5"]


def test_a_venv_whose_python_has_become_too_new_is_made_again(machine):
    machine.add("bin/python3.12", "3.12.1")
    machine.install()
    machine.add(".venv/bin/python", "3.15.0")
    assert "made again with python3.12" in machine.install().stderr
    assert machine.installed_with == ["3.12.1", "3.12.1"]


def test_with_no_supported_python_it_stops_and_says_what_the_readme_says(machine):
    machine.add("bin/python3", "3.15.0")
    machine.add(".venv/bin/python", "3.15.0")
    stopped = machine.install()
    assert (stopped.returncode, machine.installed_with, (machine.folder / ".venv/bin/python").exists()) == (1, [], True)
    assert all("Python 3.11 to 3.14" in text for text in (stopped.stderr, (ROOT / "README.md").read_text()))


def commands_run(monkeypatch, tmp_path, listing, failing=None):
    """Each command of an install after the one that lists pip's settings, with its environment."""
    ran = []

    def run(command, env=None, **_):
        ran.append((command[2:], env))
        return subprocess.CompletedProcess(command, int(command[2] == failing), listing)

    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    assert install.main(".") == 0
    return ran[1:]


def test_uv_is_given_the_mirror_and_the_proxy_that_pip_would_use(monkeypatch, tmp_path):
    monkeypatch.setenv("UV_INDEX", "https://elsewhere.example.org")
    listing = """:env:.index-url='https://me:secret@mirror.example.org/simple?a=b'
download.no-index='true'
global.constraint='/etc/caps.txt'
global.find-links='\\n/wheels\\n/more'
global.index-url='https://old.example.org/simple'
global.timeout='60'
install.proxy='http://proxy.example.org:3128'"""
    (fetching, _), (command, env) = commands_run(monkeypatch, tmp_path, listing)
    assert (fetching[0], fetching[-1], command[0], "/etc/caps.txt" in command) == ("pip", "uv", "uv", True)
    assert [env.get(name) for name in ("UV_DEFAULT_INDEX", "HTTPS_PROXY", "UV_FIND_LINKS", "UV_INDEX")] == [
        "https://me:secret@mirror.example.org/simple?a=b",
        "http://proxy.example.org:3128",
        "/wheels,/more",
        None,
    ]


@pytest.mark.parametrize(
    ("listing", "failing", "programs"), [("global.no-index='true'", None, ["pip"]), ("", "uv", ["pip", "uv", "pip"])]
)
def test_pip_installs_where_uv_cannot_be_told_a_setting_or_fails(monkeypatch, tmp_path, listing, failing, programs):
    commands = [command for command, _ in commands_run(monkeypatch, tmp_path, listing, failing)]
    assert ([command[0] for command in commands], commands[-1][-2:]) == (programs, ["--editable", "."])
