"""Installs the project into the environment of the Python that runs this: `install.py TARGET`, such as `.[test]`.

uv is several times faster than pip, but reads none of pip's settings, and a school may reach packages only through a
mirror or a proxy. So pip fetches uv, and uv is told what pip has been told. pip does the whole job if it has a setting
that cannot be passed on, or if uv fails. Neither compiles the packages: Python does that for the few modules it loads.
"""

import ast
import os
import subprocess
import sys
import tempfile
from pathlib import Path

PINNED = ["--constraint", str(Path(__file__).resolve().parents[1] / "constraints.txt")]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
PIP_INSTALL = [*PIP, "install", "--quiet", "--no-compile", *PINNED]
# An address may hold a password, so it goes in the environment and not on a command line.
AS_VARIABLES = {
    "index-url": ["UV_DEFAULT_INDEX"],
    "extra-index-url": ["UV_INDEX"],
    "trusted-host": ["UV_INSECURE_HOST"],
    "proxy": ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"],
    "cert": ["SSL_CERT_FILE"],
    "client-cert": ["SSL_CLIENT_CERT"],
}
NO_MATTER = {
    *("break-system-packages", "cache-dir", "default-timeout", "disable-pip-version-check", "no-cache-dir", "no-color"),
    *("no-input", "progress-bar", "quiet", "require-virtualenv", "retries", "root-user-action", "timeout"),
}
"""These have no bearing on which packages are installed, or where they come from."""


def settings_in(listing: str) -> dict[str, str]:
    """Those that `pip install` would go by, from the output of `pip config list`."""
    lines = [line.partition("=")[::2] for line in listing.splitlines()]
    return {
        name.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for name, value in lines
        if name.startswith(section) and value != "''"
    }


def environment_for_uv(settings: dict[str, str]) -> dict[str, str] | None:
    """None if uv cannot be told all of these."""
    if settings.keys() - {*AS_VARIABLES, "constraint", "find-links", *NO_MATTER}:
        return None
    told = {name: " ".join(settings[key].split()) for key in settings for name in AS_VARIABLES.get(key, ())}
    if links := settings.get("find-links"):
        told["UV_FIND_LINKS"] = ",".join(links.split())
    # Like pip, it is to look in every index, and to trust the system's certificates.
    told |= {"UV_NO_CONFIG": "1", "UV_INDEX_STRATEGY": "unsafe-best-match", "UV_SYSTEM_CERTS": "1"}
    return {name: value for name, value in os.environ.items() if not name.startswith("UV_")} | told


def with_uv(target: str) -> bool:
    listing = subprocess.run([*PIP, "config", "list"], capture_output=True, text=True, check=False)
    settings = settings_in(listing.stdout)
    if listing.returncode or (env := environment_for_uv(settings)) is None:
        return False
    others = [word for path in settings.get("constraint", "").split() for word in ("--constraint", path)]
    # Files are linked from uv's cache, which is quick only on the same disk.
    with tempfile.TemporaryDirectory(dir=sys.prefix) as cache:
        uv = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, "--cache-dir", cache]
        return succeeds([*PIP_INSTALL, "uv"]) and succeeds([*uv, *PINNED, *others, "--editable", target], env)


def succeeds(command: list[str], env: dict[str, str] | None = None) -> bool:
    """It says nothing, since pip will meet any real fault again and explain it."""
    return subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False).returncode == 0


def main(target: str) -> int:
    print("Installing Python packages into .venv (first use only, about 15 seconds)", file=sys.stderr)
    if with_uv(target):
        return 0
    print("The quick installer cannot be used here, so pip is installing them (about a minute)", file=sys.stderr)
    return subprocess.run([*PIP_INSTALL, "--editable", target], check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
