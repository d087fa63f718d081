"""Child processes that cannot outlive their parent, however it dies.

The child runs in a process group of its own, under a watcher that holds a pipe from the parent.
When the pipe closes, the watcher ends the whole group and removes its scratch folder.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

_GRACE_SECONDS = 5


class Tethered:
    def __init__(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        output: IO[bytes] | None = None,
        scratch: Path | None = None,
    ) -> None:
        # A group of its own keeps Ctrl-C from the watcher, so that the parent chooses the order of stopping.
        # (A whole session would do too, but Linux ignores `nice` between sessions.)
        self._watcher = subprocess.Popen(
            [sys.executable, "-I", __file__, str(scratch or ""), *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=env,
            process_group=0,
        )

    def wait(self, seconds: float) -> int | None:
        """The child's exit code, or None if it is still running after that long."""
        with suppress(subprocess.TimeoutExpired):
            return self._watcher.wait(seconds)
        return None

    def release(self) -> None:
        """Tell it to stop, without waiting."""
        if self._watcher.stdin:
            self._watcher.stdin.close()

    def stop(self) -> None:
        self.release()
        self._watcher.wait()


def _watch(scratch: str, command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)
    ended, released = threading.Event(), threading.Event()

    def release(*_: object) -> None:
        released.set()
        ended.set()

    def when_parent_lets_go() -> None:
        os.read(0, 1)
        release()

    def when_child_exits() -> None:
        child.wait()
        ended.set()

    signal.signal(signal.SIGTERM, release)
    for target in (when_parent_lets_go, when_child_exits):
        threading.Thread(target=target, daemon=True).start()
    ended.wait()
    _signal_group(child.pid, signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        child.wait(_GRACE_SECONDS)
    _kill_group(child.pid)
    # A child that ends by itself leaves its scratch folder for the parent to read.
    if scratch and released.is_set():
        shutil.rmtree(scratch, ignore_errors=True)
    return child.wait()


def _kill_group(group: int) -> None:
    """Until it is gone, since a killed process ends only when it next gets a core. One never reaped is given up on."""
    deadline = time.monotonic() + _GRACE_SECONDS
    while _signal_group(group, signal.SIGKILL) and time.monotonic() < deadline:
        time.sleep(0.01)


def _signal_group(group: int, number: int) -> bool:
    """Sends the signal, and gives whether the group still had any process."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


if __name__ == "__main__":
    sys.exit(_watch(sys.argv[1], sys.argv[2:]))
