"""Logging that keeps marks out of the log."""

import logging
import traceback
from typing import Any


class WithoutValues(logging.Formatter):
    """An exception's message may quote the data that caused it, so only its type and frames are written."""

    def format(self, record: logging.LogRecord) -> str:
        # Another handler may have left its own account of the exception on the record.
        record.exc_text = None
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        kind, _, frames = ei
        return f"{''.join(traceback.format_tb(frames))}{kind.__module__}.{kind.__qualname__}"


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(WithoutValues("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("app", "worker"):
        logging.getLogger(name).setLevel(logging.INFO)
