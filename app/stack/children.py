"""The processes beside the web server."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Self

from osce.runtime.tether import Tethered

log = logging.getLogger(__name__)


class Child:
    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        env: Mapping[str, str] | None = None,
        scratch: Path | None = None,
    ) -> None:
        self.name = name
        self._start = partial(Tethered, command, env, scratch=scratch)
        self._process = self._start()

    def has_exited(self) -> bool:
        return self._process.wait(0) is not None

    def restart(self) -> None:
        self._process.stop()
        self._process = self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.stop()


@contextmanager
def kept_running(children: Sequence[Child]) -> Iterator[None]:
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(2):
            for child in filter(Child.has_exited, children):
                log.warning("%s stopped. Starting it again.", child.name)
                child.restart()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
