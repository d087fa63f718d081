"""Logs as lines of JSON, each with the request or the job that it is about, and never a mark."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from pythonjsonlogger.json import JsonFormatter

_ids: ContextVar[dict[str, object] | None] = ContextVar("ids", default=None)


@contextmanager
def logging_about(**ids: object) -> Iterator[None]:
    token = _ids.set(ids)
    try:
        yield
    finally:
        _ids.reset(token)


class WithoutValues(JsonFormatter):
    """An exception's message may quote the data that caused it, so only its type and frames are written."""

    def __init__(self) -> None:
        super().__init__("%(levelname)s %(name)s %(message)s", rename_fields={"levelname": "level"}, timestamp=True)

    def process_log_record(self, log_data: dict[str, Any]) -> dict[str, Any]:
        return log_data | (_ids.get() or {})

    def formatException(self, ei: Any) -> str:
        kind, _, frames = ei
        return f"{''.join(traceback.format_tb(frames))}{kind.__module__}.{kind.__qualname__}"


def configure_logging(level: str | None = None) -> None:
    """By default, someone at a terminal is told only of trouble."""
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutValues())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("app", "worker"):
        logging.getLogger(name).setLevel(level or ("WARNING" if sys.stderr.isatty() else "INFO"))
