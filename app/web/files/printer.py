"""Documents are made in processes of their own, a few at a time, so that the pages stay quick and small."""

import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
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
        self._stands_by = False
        self._spare: _Process | None = None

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

    @contextmanager
    def standing_by(self) -> Iterator[None]:
        """Meanwhile one process is kept ready, since starting it takes longer than most documents do."""
        self._stands_by = True
        self._get_ready()
        try:
            yield
        finally:
            self._stands_by = False
            with self._lock:
                spare, self._spare = self._spare, None
            if spare:
                spare.close()

    def _get_ready(self) -> None:
        with self._lock, suppress(OSError):
            if self._stands_by and self._spare is None:
                self._spare = _Process()

    def _process(self) -> "_Process":
        with self._lock:
            spare, self._spare = self._spare, None
        if spare and not spare.is_sound:
            spare.close()
            return _Process()
        return spare or _Process()

    def _fill(self, order: Order) -> None:
        try:
            with self._turn, closing(self._process()) as process:
                order.state = "making"
                self._make(order, process)
        except OSError as error:
            order.error = f"The server reported: {error.strerror}."
        finally:
            order.state = "done" if order.file else "failed"
            self._get_ready()
            # The Documents page asks how far it has got, and must be able to say why it failed.
            time.sleep(0 if order.file else _FAILURE_KEPT_SECONDS)
            with self._lock:
                self._orders.remove(order)

    def _make(self, order: Order, process: "_Process") -> None:
        process.give(pickle.dumps((order.name, order.dossier, self._cache)))
        time_left = TimeLeft()
        while (code := process.child.wait(0.2)) is None:
            order.fraction = float(process.read(printing.PROGRESS) or 0) or order.fraction
            order.seconds_left = time_left(order.fraction)
        if code == 0:
            order.file = (process.folder / order.name).open("rb")
        else:
            order.error = process.read(printing.FAILURE) or _STOPPED


class _Process:
    """It makes one document, in a folder of its own. It loads the program at once, and then waits for its order."""

    def __init__(self) -> None:
        with ExitStack() as stack:
            self.folder = folder = stack.enter_context(scratch("osce-document-"))
            os.mkfifo(folder / printing.BELL)
            # It is opened for reading too, so that ringing never waits for the child.
            self._bell = stack.enter_context((folder / printing.BELL).open("r+b", buffering=0))
            # Its own scratch files hold marks, and must go with the folder however it ends.
            env = os.environ | {"TMPDIR": str(folder)}
            self.child = Tethered([sys.executable, "-P", "-m", printing.__name__, folder], env, scratch=folder)
            stack.callback(self.child.stop)
            self.close = stack.pop_all().close

    @property
    def is_sound(self) -> bool:
        """While it waited, it may have been ended, or the system may have cleared its folder away."""
        return self.child.wait(0) is None and (self.folder / printing.BELL).exists()

    def give(self, order: bytes) -> None:
        (self.folder / printing.ORDER).write_bytes(order)
        self._bell.write(b"!")

    def read(self, name: str) -> str:
        return path.read_text() if (path := self.folder / name).exists() else ""
