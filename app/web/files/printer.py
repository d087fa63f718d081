"""Documents are made in processes of their own, a few at a time, so that the pages stay quick and small."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Literal

import anyio

from app.report.documents import printing
from app.report.documents.dossier import Dossier
from app.store.errors import Unavailable
from osce.runtime.scratch import scratch
from osce.runtime.tether import Tethered
from osce.runtime.time_left import TimeLeft

MOST_WAITING = 24
_FAILURE_KEPT_SECONDS = 10
_CHUNK = 2**16
_STOPPED = "The document could not be made. The server's log has the details, unless it ran short of memory."


@dataclass(eq=False)
class Order:
    """Everyone who asks for the same document while it is being made shares one order."""

    exam_id: int
    name: str
    dossier: Dossier = field(repr=False)
    state: Literal["waiting", "making", "done", "failed"] = "waiting"
    fraction: float | None = None
    seconds_left: float | None = None
    error: str | None = None
    file: BinaryIO | None = None
    """It has no name on the disk, and so goes when its last reader has finished."""

    @property
    def revision(self) -> int | None:
        return self.dossier.revision

    @property
    def stage(self) -> str | None:
        return {"waiting": "Waiting for other documents to be made", "making": "Making it"}.get(self.state)

    async def made(self) -> None:
        """Waits without holding a thread."""
        while self.state in ("waiting", "making"):
            await anyio.sleep(0.02)
        if self.state == "failed":
            raise Unavailable(self.error)

    def chunks(self) -> Iterator[bytes]:
        assert self.file is not None
        for start in range(0, self.size, _CHUNK):
            yield os.pread(self.file.fileno(), _CHUNK, start)

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size if self.file else 0

    def __del__(self) -> None:
        if self.file:
            self.file.close()


class Printer:
    def __init__(self, cache: Path, at_once: int) -> None:
        self._cache, self._turn, self._lock = cache, threading.Semaphore(at_once), threading.Lock()
        self._orders: list[Order] = []

    def orders(self, exam_id: int) -> list[Order]:
        """Those that are waiting or being made, or have just failed."""
        return [order for order in self._orders[:] if order.exam_id == exam_id]

    def order(self, exam_id: int, name: str, dossier: Dossier) -> Order:
        with self._lock:
            for order in self.orders(exam_id):
                if order.name == name and order.state != "failed" and order.dossier == dossier:
                    return order
            if len(self._orders) >= MOST_WAITING:
                raise Unavailable("Many documents are being made just now. Try again in a minute.")
            self._orders.append(order := Order(exam_id, name, dossier))
        threading.Thread(target=self._fill, args=(order,), daemon=True).start()
        return order

    def _fill(self, order: Order) -> None:
        try:
            with self._turn, scratch("osce-document-") as folder:
                order.state = "making"
                self._make(order, folder)
        except OSError as error:
            order.error = f"The server reported: {error.strerror}."
        finally:
            order.state = "done" if order.file else "failed"
            # The Documents page asks how far it has got, and must be able to say why it failed.
            time.sleep(0 if order.file else _FAILURE_KEPT_SECONDS)
            with self._lock:
                self._orders.remove(order)

    def _make(self, order: Order, folder: Path) -> None:
        (folder / printing.ORDER).write_bytes(pickle.dumps((order.name, order.dossier, self._cache)))
        child = Tethered([sys.executable, "-P", "-m", printing.__name__, folder], scratch=folder)
        time_left = TimeLeft()
        while (code := child.wait(0.2)) is None:
            order.fraction = float(_read(folder / printing.PROGRESS) or 0) or order.fraction
            order.seconds_left = time_left(order.fraction)
        child.stop()
        if code == 0:
            order.file = (folder / order.name).open("rb")
        else:
            order.error = _read(folder / printing.FAILURE) or _STOPPED


def _read(path: Path) -> str:
    return path.read_text() if path.exists() else ""
