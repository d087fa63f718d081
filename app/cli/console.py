"""How a command starts, says how far it has got, and gives up."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import typer
from pydantic import ValidationError

from app.config import Config
from app.logs import configure_logging
from app.store.errors import Declined
from osce.exam.problems import Refusal
from osce.runtime.conda import InstallError
from osce.runtime.time_left import TimeLeft, progress_in_words

if TYPE_CHECKING:
    from osce.irt.sampling.sampler import Progress

REFUSED, FAILED = 2, 1


def say(text: str) -> None:
    typer.echo(text, err=True)


def give_up(message: str, code: int = FAILED) -> NoReturn:
    say(message)
    raise typer.Exit(code)


@contextmanager
def configured() -> Iterator[Config]:
    """What a user can put right ends the command with a sentence."""
    try:
        config = Config()
    except ValidationError as error:
        faults = [
            (str(fault["loc"][0]).upper(), fault["msg"].removeprefix("Value error, ")) for fault in error.errors()
        ]
        give_up("\n".join(f"OSCE_{name}: {message}." for name, message in faults))
    configure_logging(config.log_level)
    try:
        yield config
    except Refusal as refusal:
        give_up(str(refusal), REFUSED)
    except (Declined, InstallError) as error:
        give_up(str(error))
    except OSError as error:
        give_up(f"{error.filename or 'The system'}: {error.strerror or error}.")


@contextmanager
def with_database() -> Iterator[Config]:
    from sqlalchemy.exc import ArgumentError, DBAPIError

    with configured() as config:
        try:
            yield config
        except (ArgumentError, DBAPIError):
            give_up("The database cannot be reached or written to, so nothing was changed. `osce doctor` may say why.")


class ProgressLines:
    """A line on standard error for each stage, and for each tenth of one, with the time that it has left."""

    def __init__(self, skip: str = "") -> None:
        self.skip, self._time_left = skip, TimeLeft()
        self.last: tuple[str, int | None] | None = None

    def __call__(self, progress: "Progress") -> None:
        self.show(progress.stage, progress.fraction)

    def show(self, stage: str, fraction: float | None = None) -> None:
        step, seconds_left = (stage, None if fraction is None else int(10 * fraction)), self._time_left(fraction)
        if step != self.last and stage != self.skip:
            self.last = step
            say(progress_in_words(stage, fraction, seconds_left))
