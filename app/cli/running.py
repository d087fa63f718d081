"""Commands that run an installation, or make it ready."""

import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal

import typer

from app.cli.console import ProgressLines, configured, give_up, say, with_database
from app.config import Config

commands = typer.Typer()


@commands.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[bool, typer.Option(help="Leave them out where they run elsewhere.")] = True,
) -> None:
    """Run the web server and the workers."""
    from app.stack.serve import serve

    with with_database() as config:
        if not workers:
            _broker_url(config)
        serve(config, host, port, workers, typer.echo)


@commands.command()
def worker(kind: Annotated[Literal["standard", "fit"], typer.Argument(help="The queue to serve.")]) -> None:
    """Run one worker by itself."""
    from worker.main import run

    with with_database() as config:
        run(config, _broker_url(config), kind)


@commands.command()
def alive() -> None:
    """Exit 0 if a worker on this machine is alive. It is for a container's health check."""
    from app.store import database, workers

    with with_database() as config, database.sessions(config)() as db:
        raise typer.Exit(not workers.alive_on(db, socket.gethostname()))


@commands.command()
def migrate() -> None:
    """Bring the database's schema up to date. `serve` does this too."""
    from app.store import database

    with with_database() as config:
        database.migrate(config)


@commands.command()
def prepare(
    everything: Annotated[bool, typer.Option("--all", help="Also Redis and every font, for use offline.")] = False,
) -> None:
    """Install CmdStan and the fonts, and compile the models, ahead of their first use."""
    from app.report.fonts import EAST_ASIAN_FONTS, FONTS
    from osce.irt.sampling import sampler

    packages = [FONTS]
    if everything:
        # It loads the queue and the database, which the `prepare` that each server starts can do without.
        from app.stack.broker import REDIS

        packages += [EAST_ASIAN_FONTS, REDIS]
    lines = ProgressLines(skip="Starting Stan")
    with configured() as config, ThreadPoolExecutor(1) as downloads:
        fetching = [downloads.submit(package.install, config.cache_dir, say) for package in packages]
        try:
            sampler.prepare(config.cache_dir, lines)
        except sampler.StanError as error:
            give_up(f"{error}\nPass marks work without Stan. Each fit will try again.")
        for each in fetching:
            each.result()
    if lines.last:
        say("Stan is ready.")


@commands.command()
def doctor() -> None:
    """Say what is missing, and how to mend it. Exits 1 if something is at fault."""
    from app.stack.doctor import examine

    with configured() as config:
        checks = list(examine(config))
    for check in checks:
        typer.echo(f"{check.state:<5}  {check.text}")
    raise typer.Exit(any(check.state == "fault" for check in checks))


def _broker_url(config: Config) -> str:
    return config.broker_url or give_up("Set OSCE_BROKER_URL to the Redis that the web server and workers share.")
