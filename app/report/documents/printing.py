"""The program that makes one document for the web server. Its argument is a private folder for the order."""

import logging
import os
import pickle
import sys
from pathlib import Path

from app.logs import configure_logging
from app.report.documents import write_document
from osce.runtime.conda import InstallError
from osce.runtime.exiting import collect_seldom, exit_quickly

ORDER, PROGRESS, FAILURE = "order", "progress", "failure"
BELL = "bell"
"""A named pipe. A byte in it says that the order has been written."""


def main(folder: Path) -> int:
    configure_logging()
    # The pages come first when cores are short.
    os.nice(10)
    try:
        with (folder / BELL).open("rb", buffering=0) as bell:
            if not bell.read(1):
                return 1
        name, dossier, cache = pickle.loads((folder / ORDER).read_bytes())
        write_document(folder / name, dossier, cache, lambda done: (folder / PROGRESS).write_text(f"{done:.3f}"))
    except (InstallError, OSError) as error:
        (folder / FAILURE).write_text(f"The server reported: {getattr(error, 'strerror', None) or error}")
    except Exception:
        # Left to Python, the error's message would be printed, and it may quote a mark.
        logging.getLogger("app").exception("A document could not be made.")
    else:
        return 0
    return 1


if __name__ == "__main__":
    collect_seldom()
    exit_quickly()
    sys.exit(main(Path(sys.argv[1])))
