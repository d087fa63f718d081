"""An earlier commit of this repository, to be measured beside today's in one run."""

import io
import os
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from tests.support import ROOT

FIRST_RELEASE = "b91229c"


@cache
def _unpacked(commit):
    folder = tempfile.TemporaryDirectory(prefix="osce-earlier-")
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


def checkout(commit=FIRST_RELEASE):
    """A folder with that commit's files, which lasts as long as this process."""
    return Path(_unpacked(commit).name)


def using(tree):
    """Options for `subprocess`, with which Python imports the project from this tree."""
    return {"cwd": tree, "env": os.environ | {"PYTHONPATH": str(tree)}}
