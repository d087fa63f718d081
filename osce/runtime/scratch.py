"""Private folders that do not outlast their use, even where a power cut gives no chance to remove them."""

import fcntl
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_IN_USE = "in-use"


@contextmanager
def scratch(prefix: str, parent: str | None = None) -> Iterator[Path]:
    sweep(prefix, parent)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name, Path(name, "lock").open("w") as lock:
        # Locked before it has the name that `sweep` looks for. The lock ends with its holder, however that ends.
        fcntl.flock(lock, fcntl.LOCK_EX)
        Path(lock.name).rename(Path(name, _IN_USE))
        yield Path(name)


def sweep(prefix: str, parent: str | None = None) -> None:
    for marker in Path(parent or tempfile.gettempdir()).glob(f"{prefix}*/{_IN_USE}"):
        with suppress(OSError), marker.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(marker.parent)
