"""Python runs this at the start of each process of a test's server, since the folder is on its PYTHONPATH."""

import os
import signal
import subprocess
import sys
from pathlib import Path

# Fits and documents give way to all else on the machine. Beside busy test workers they would hardly run at all.
os.nice = lambda _: 0


class Holding(subprocess.Popen):
    """Suspends a chain of Stan as it starts, if a test has asked for that. See `Holds` in tests/system/server.py."""

    def __init__(self, args, *others, **named):
        folder = Path(os.environ["HELD_CHAINS"])
        asked = [folder / part for part in map(str, args) if part.startswith("id=") and (folder / part).exists()]
        super().__init__(args, *others, **named)
        for request in asked:
            self.send_signal(signal.SIGSTOP)
            request.rename(folder / f"{self.pid}.pid")


if "osce.irt.sampling.runner" in sys.orig_argv:
    subprocess.Popen = Holding
