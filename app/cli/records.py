"""Commands on what is stored: tokens, accounts, signed results and backups."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.console import give_up, say, with_database
from app.config import Config

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

_WHO = "The command line"
commands = typer.Typer()
token = typer.Typer(help="API tokens.", no_args_is_help=True)
commands.add_typer(token, name="token")


@contextmanager
def _session() -> Iterator["Session"]:
    from app.store import database

    with with_database() as config:
        database.migrate(config)
        with database.sessions(config).begin() as db:
            yield db


@token.command("create")
def create_token(
    name: Annotated[str, typer.Argument(help="What or whom the token is for.")],
    user: Annotated[str | None, typer.Option(help="An email address. Without one, it is an administrator's.")] = None,
    days: Annotated[int, typer.Option(min=1, max=3660, help="Until it expires.")] = 365,
) -> None:
    """Print a new API token. It is shown only once."""
    from app.accounts import users

    with _session() as db:
        owner = (users.by_email(db, user) or give_up(f"No one has the address {user}.")) if user else None
        secret = users.make_token(db, _WHO, name, owner.id if owner else None, days)
    typer.echo(secret)


@token.command("list")
def list_tokens() -> None:
    """Each token's number, expiry, owner and name."""
    from app.accounts import credentials

    with _session() as db:
        for each in credentials.tokens(db):
            typer.echo(f"{each.id}\t{each.expires_at:%Y-%m-%d}\t{each.user.email if each.user else '-'}\t{each.name}")


@token.command("revoke")
def revoke_token(number: Annotated[int, typer.Argument(help="As `osce token list` gives it.")]) -> None:
    """End a token now."""
    from app.accounts import credentials, users

    with _session() as db:
        users.revoke_token(db, credentials.Actor(_WHO, None, is_administrator=True, may_upload=True), number)


@commands.command()
def recover(email: str) -> None:
    """Make this address an administrator's, and print a one-time link that lets them in."""
    from app.accounts import users

    with _session() as db:
        secret = users.recover_administrator(db, email)
    typer.echo(f"{Config().address('http://127.0.0.1:8000')}/join/{secret}")


@commands.command()
def verify(
    exam: Annotated[int | None, typer.Argument(help="Its number. By default, every signed exam.")] = None,
) -> None:
    """Check the files' hashes, and work out signed decisions again. Exits 1 unless they all agree."""
    from app.exams import rereading
    from app.exams.record import verification
    from app.store import exams

    agree = True
    with _session() as db:
        numbers = [exam] if exam else [revision.exam_id for revision in reversed(exams.latest_revisions(db))]
        for each in [each for number in numbers for each in exams.sign_offs(db, number)] or give_up(
            "Nothing signed was found."
        ):
            found = verification.verify(each.revision)
            typer.echo(
                f"Exam {each.exam_id}, revision {found.revision}: "
                f"{'agrees exactly' if found.agrees else 'DOES NOT AGREE'}."
            )
            typer.echo("".join(f"  {line}\n" for line in found.differences), nl=False)
            agree &= found.agrees
            if rereading.read_differently(each.revision):
                say("  This version would read its files differently. The exam's Marks page says how.")
    raise typer.Exit(not agree)


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="A new zip file.")]) -> None:
    """Save everything that is stored. The server can run on."""
    from app.store.backup import back_up

    if file.exists():
        give_up(f"{file} exists. Choose another name.")
    with with_database() as config:
        back_up(config, file)
    say(f"Saved to {file}. It has every mark and name, so keep it as safe as the server.")


@commands.command()
def restore(
    file: Path, replace: Annotated[bool, typer.Option("--replace", help="Overwrite what the database has.")] = False
) -> None:
    """Fill the database from a backup, which may be of the other kind of database."""
    from app.store.backup import restore

    with with_database() as config:
        restore(config, file, replace)
    say("Restored. `osce verify` checks the signed results.")
