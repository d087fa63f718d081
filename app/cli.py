"""The `osce` command. Each subcommand imports what it needs, so that the quick ones stay quick."""

import json
import os
import signal
import sys
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer
from pydantic import ValidationError

from app.config import Config
from app.logs import configure_logging
from osce.problems import Problem, Refusal
from osce.settings import MAX_SEED, ModelName, Settings, parse_settings

if TYPE_CHECKING:
    from osce.analysis import FitKind
    from osce.irt.choice import Choice
    from osce.irt.fitting import Fitted
    from osce.irt.sampler import Progress

REFUSED, FAILED = 2, 1

cli = typer.Typer(
    help="Pass marks and rater feedback for clinical exams.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
token = typer.Typer(help="API tokens.", no_args_is_help=True)
cli.add_typer(token, name="token")


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[bool, typer.Option(help="Leave them out where they run elsewhere.")] = True,
) -> None:
    """Run the web server and the workers."""
    from app.stack.children import StartError
    from app.stack.serve import serve
    from osce.conda import InstallError

    config = Config()
    if not workers:
        _broker_url(config)
    try:
        serve(config, host, port, workers, typer.echo)
    except (StartError, InstallError) as error:
        _exit(str(error), FAILED)


@cli.command()
def analyse(
    files: Annotated[list[Path], typer.Argument(help="Files of marks: CSV, xlsx, xls or ods.", metavar="FILE...")],
    settings: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    model: Annotated[ModelName | None, typer.Option(help="The rater model; none skips Stan.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=MAX_SEED, help="Stan's seed.")] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Also fit every model, and compare them.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
) -> None:
    """Analyse an exam, with no server."""
    from app.report.text import summary
    from osce import analysis
    from osce.sheets import Upload

    try:
        chosen = _settings(settings, name=model, seed=seed, compare=compare or None)
        ratings = analysis.accept([Upload(path.name, _read(path)) for path in files], chosen)
    except Refusal as refusal:
        _exit(str(refusal), REFUSED)
    result = analysis.analyse(ratings, chosen)
    for kind, choice in analysis.fits_wanted(ratings, chosen).items():
        fitted = _fit(kind, choice, chosen.model.seed)
        result = result.with_fit(fitted.fit).with_fit(analysis.adjustment(result, ratings, fitted.shifts))
    typer.echo(result.model_dump_json(indent=2) if as_json else summary(result))


def _fit(kind: "FitKind", choice: "Choice", seed: int) -> "Fitted":
    from osce.irt.fitting import Fitted, fit_rater_model
    from osce.irt.inference import Sampler
    from osce.irt.sampler import StanError
    from osce.results import Fit

    sampler = Sampler(seed, Config().cache_dir, _ProgressLines())
    try:
        if kind == "fit":
            return fit_rater_model(choice, sampler)
        from osce.irt.comparison import compare_models

        return Fitted(compare_models(choice, sampler))
    except StanError as error:
        failed = Fit.failed(str(error), comparison=kind == "comparison")
        typer.echo(failed.findings[0].message, err=True)
        return Fitted(failed)


@cli.command()
def simulate(
    out: Annotated[Path, typer.Argument(help="A folder for scores.csv and truth.json.")],
    candidates: int = 90,
    stations: int = 5,
    items: Annotated[int, typer.Option(help="At each station.")] = 8,
    raters: Annotated[int, typer.Option(help="At each station.")] = 3,
    marked_by: Annotated[int, typer.Option(help="How many of a station's raters mark each candidate.")] = 1,
    categories: int = 4,
    values: Annotated[
        Literal["typical", "priors"], typer.Option(help="Like a real exam's, or from the priors.")
    ] = "typical",
    luck: Annotated[float, typer.Option(help="The SD of a performance about the candidate's ability.")] = 0,
    seed: int = 1,
) -> None:
    """Write a simulated exam, with its true values."""
    given = locals()
    from osce.irt.simulate import Plan, simulate_exam

    try:
        plan = Plan.model_validate(given)
    except ValidationError as error:
        _exit("\n".join(" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()), REFUSED)
    exam = simulate_exam(plan)
    files = {out / "scores.csv": exam.scores.to_csv(index=False), out / "truth.json": json.dumps(exam.truth, indent=1)}
    # scores.csv is a likely name for real marks.
    if taken := [str(path) for path in files if path.exists()]:
        _exit(f"Nothing was written, since {taken[0]} exists. Choose another folder.", REFUSED)
    try:
        out.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text)
    except OSError as error:
        _exit(f"{out}: {error.strerror}.", FAILED)
    typer.echo(f"Wrote {len(exam.scores):,} simulated scores, and their true values, to {out}.", err=True)


@token.command("create")
def create_token(name: Annotated[str, typer.Argument(help="What or whom the token is for.")]) -> None:
    """Print a new API token. It is shown only once."""
    from app.store import accounts, database

    config = Config()
    database.migrate(config)
    with database.sessions(config).begin() as db:
        secret = accounts.issue(db, "token", name)
    typer.echo(secret)


@cli.command()
def worker(kind: Annotated[Literal["standard", "fit"], typer.Argument(help="The queue to serve.")]) -> None:
    """Run one worker by itself."""
    from worker.main import run

    config = Config()
    run(config, _broker_url(config), kind)


@cli.command()
def migrate() -> None:
    """Bring the database's schema up to date. `serve` does this too."""
    from app.store import database

    database.migrate(Config())


@cli.command()
def prepare() -> None:
    """Install CmdStan and compile the models now, not at the first fit."""
    from osce.irt import sampler

    lines = _ProgressLines(skip="Starting Stan")
    try:
        for program in sampler.PROGRAMS:
            sampler.prepare(program, Config().cache_dir, lines)
    except sampler.StanError as error:
        _exit(f"{error}\nPass marks work without Stan. Each fit will try again.", FAILED)
    if lines.last:
        typer.echo("Stan is ready.", err=True)


class _ProgressLines:
    """A line on standard error for each stage, and for each tenth of one."""

    def __init__(self, skip: str = "") -> None:
        self.skip, self.last = skip, ""

    def __call__(self, progress: "Progress") -> None:
        line = progress.stage if progress.fraction is None else f"{progress.stage}: {int(progress.fraction * 10)}0%"
        if line not in (self.last, self.skip):
            self.last = line
            typer.echo(line.replace(" 00%", " 0%"), err=True)


def _settings(path: Path | None, **model_options: str | int | None) -> Settings:
    try:
        values = tomllib.loads(_read(path).decode("utf-8-sig")) if path else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise Refusal([Problem(code="bad_setting", file=str(path), message=f"This is not TOML: {error}.")]) from None
    settings = parse_settings(json.dumps(values, default=str))
    given = {name: value for name, value in model_options.items() if value is not None}
    return settings.model_copy(update={"model": settings.model.model_copy(update=given)})


def _read(path: Path) -> bytes:
    from osce.sheets.cells import MAX_UPLOAD_BYTES

    try:
        with path.open("rb") as file:
            # One byte past the limit is enough to be refused for it.
            return file.read(MAX_UPLOAD_BYTES + 1)
    except OSError as error:
        raise Refusal([Problem(code="unreadable_file", file=str(path), message=f"{error.strerror}.")]) from None


def _broker_url(config: Config) -> str:
    return config.broker_url or _exit("Set OSCE_BROKER_URL to the Redis that the web server and workers share.", FAILED)


def _exit(message: str, code: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(code)


def main() -> None:
    configure_logging()
    # Stan needs the cores, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwind, so that Stan is stopped and its scratch folder removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cli(prog_name="osce")


if __name__ == "__main__":
    main()
