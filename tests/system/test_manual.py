"""The manual's commands, as a reader would paste them."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT
from tests.system.server import Server

# These start the server or the tests, need a container engine, or are long studies.
NOT_RUN = re.compile(r"scripts/|docker compose|python -m benchmarks")


def blocks(*pages):
    return [block for page in pages for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)]


def test_every_command_runs(tmp_path):
    first = ROOT / "docs" / "first-exam.md"
    every = blocks(first, ROOT / "README.md", *(page for page in sorted(first.parent.glob("*.md")) if page != first))
    with Server(tmp_path) as server:
        script = "\n".join(block for block in every if not NOT_RUN.search(block)).replace(
            "http://127.0.0.1:8000", server.address
        )
        env = server.options["env"] | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "no_proxy": "127.0.0.1",
        }
        printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env, text=True, timeout=300)
    assert printed.count("Exam 1, revision 1: agrees exactly.") == 2
    written = {path.name for path in (tmp_path / "results").iterdir()}
    assert written == {"board-pack.pdf", "workbook.xlsx", "decisions.csv", "feedback.zip"}
    for study in re.findall(r"python -m benchmarks\.(\w+)", "\n".join(every)):
        assert (ROOT / "benchmarks" / f"{study}.py").exists()
