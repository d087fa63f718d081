"""The `osce` command. Each subcommand imports what it needs, so that the quick ones stay quick."""

import gc
import os
import signal
import sys

import typer

from app.cli import analysing, records, running
from osce.runtime.exiting import exit_quickly

cli = typer.Typer(
    help="Pass marks and rater feedback for clinical exams.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (analysing.commands, running.commands, records.commands):
    cli.add_typer(commands)


def main() -> None:
    # Stan needs the cores, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwind, so that Stan is stopped and its scratch folder removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Loading the program makes a million objects, as does a large result. Looking for cycles among them at
    # Python's usual rate would take longer than making them.
    gc.set_threshold(100_000)
    exit_quickly()
    cli(prog_name="osce")
