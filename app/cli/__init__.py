"""The `osce` command. Each subcommand imports what it needs, so that the quick ones stay quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from app.cli import analysing, records, running
from osce.runtime.exiting import collect_seldom, exit_quickly

cli = typer.Typer(
    help="Pass marks and rater feedback for clinical exams.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (analysing.commands, running.commands, records.commands):
    cli.add_typer(commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"OSCE Board {version('osce-board')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    # Stan needs the cores, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwind, so that Stan is stopped and its scratch folder removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    collect_seldom()
    exit_quickly()
    cli(prog_name="osce")
