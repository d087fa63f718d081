"""Commands that need no server: analysing an exam, planning the next, and simulating one."""

import json
import tomllib
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pydantic import ValidationError

from app.cli.console import REFUSED, ProgressLines, configured, give_up, say
from osce.exam.choices.changes import lacks_allowances, with_allowances
from osce.exam.choices.settings import MAX_SEED, ModelName, Settings, parse_settings
from osce.exam.choices.validation import parsed
from osce.exam.problems import Problem, Refusal

if TYPE_CHECKING:
    from osce.exam.ratings import Ratings
    from osce.irt.choice import FitKind
    from osce.results import Fit, Result
    from osce.sheets import Upload
    from osce.sheets.reading import Reading

_SLOW_BYTES, _SLOW_SCORES = 1_000_000, 200_000
"""Below these, reading an exam and judging it may be over too soon to be worth announcing."""
commands = typer.Typer()


@commands.command()
def analyse(
    files: Annotated[
        list[Path], typer.Argument(help="Files of marks: CSV, xlsx, xls, ods or Facets.", metavar="FILE...")
    ],
    settings: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    model: Annotated[ModelName | None, typer.Option(help="The rater model; none skips Stan.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=MAX_SEED, help="Stan's seed.")] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Also fit every model, and compare them.")] = False,
    anchor_to: Annotated[
        list[Path] | None,
        typer.Option(metavar="RESULT.json", help="An earlier result, whose scale to share. Give the oldest first."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole result as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the board pack, workbook, decisions, feedback and exports.")
    ] = None,
    approve_comments: Annotated[
        bool, typer.Option("--approve-comments", help="Put all the raters' comments on the sheets. Read them first.")
    ] = False,
) -> None:
    """Analyse an exam, with no server."""
    from app.cli.anchoring import anchored_to
    from app.report.documents.student_records import FILES, as_file, records_table
    from app.report.documents.terminal import summary
    from osce import analysis
    from osce.results.sitting import Sitting
    from osce.sheets import exam_name

    with configured() as config:
        chosen = _settings(settings, name=model, seed=seed, compare=compare or None)
        layout, chosen = chosen.export, chosen.of_a_revision
        uploads, reading, ratings, chosen = _accepted(files, chosen)
        if anchor_to:
            chosen = anchored_to(anchor_to, ratings, chosen)
        sitting = Sitting(analysis.analyse(ratings, chosen), ratings, reading) if layout else None
        # Before any fit, so that a layout which cannot be filled is refused at once.
        records = records_table(layout, sitting, uploads) if layout and sitting else None
        if out:
            _keep_apart(files, out)
            out.mkdir(mode=0o700, parents=True, exist_ok=True)
        fitted = partial(_fit, ratings=ratings, settings=chosen, cache=config.cache_dir)
        comparing = partial(ProgressLines().show, "Comparing the raters") if _is_large(ratings) else lambda _: None
        result = analysis.whole_result(ratings, chosen, fitted, comparing)
        typer.echo(result.model_dump_json(indent=2) if as_json else summary(result))
        if out:
            _write_documents(out, exam_name(uploads), result, ratings, uploads, config.cache_dir, approve_comments)
        if out and layout and records:
            for name in FILES:
                (out / f"draft-{name}").write_bytes(as_file(name, records, layout))


def _keep_apart(files: list[Path], out: Path) -> None:
    """facets.txt is a likely name for real marks."""
    from app.report.documents import DOCUMENTS

    written = {(out / name).resolve() for name in DOCUMENTS}
    if taken := [path for path in files if path.resolve() in written]:
        give_up(f"Nothing was written, since {taken[0]} would be replaced. Choose another folder.", REFUSED)


def _accepted(files: list[Path], chosen: Settings) -> tuple[list["Upload"], "Reading", "Ratings", Settings]:
    """The settings come back with figures for any change that takes raters' severity off and gave none."""
    from osce import analysis
    from osce.sheets import Upload, told_apart
    from osce.sheets.acceptance import check

    as_marked = chosen.model_copy(update={"changes": list(filterfalse(lacks_allowances, chosen.changes))})
    uploads = told_apart(Upload(path.name, _read(path)) for path in files)
    if sum(len(upload.content) for upload in uploads) > _SLOW_BYTES:
        say("Reading the marks")
    reading, ratings = check(uploads, as_marked)
    if isinstance(ratings, list):
        raise Refusal(ratings)
    if _is_large(ratings):
        say("Setting the pass mark")
    if as_marked != chosen:
        found = analysis.analyse(ratings, as_marked).with_fit(analysis.model_ratings(ratings, as_marked))
        chosen = chosen.model_copy(update={"changes": with_allowances(chosen.changes, found.removal())})
    return uploads, reading, ratings, chosen


def _is_large(ratings: "Ratings") -> bool:
    return len(ratings.scores) > _SLOW_SCORES


def _write_documents(
    out: Path, name: str, result: "Result", ratings: "Ratings", uploads: list["Upload"], cache: Path, approved: bool
) -> None:
    from app.report.documents import DOCUMENTS, write_document
    from app.report.documents.dossier import Dossier
    from app.report.documents.other_programs.marks import Marks
    from osce.exam.notes import notes_of

    say(f"Writing the documents to {out}")
    if (comments := notes_of(ratings, "comment")) and not approved:
        say("The raters' comments are on no sheet. Read them in the workbook, and then add --approve-comments.")
    dossier = Dossier(
        name,
        result.beyond_the_office(),
        {upload.name: upload.sha256 for upload in uploads},
        marks=Marks.of(ratings, result.settings),
        comments=comments,
        approved=comments if approved else (),
    )
    for file in DOCUMENTS:
        write_document(out / file, dossier, cache, partial(ProgressLines().show, f"Writing {file}"))


def _fit(kind: "FitKind", ratings: "Ratings", settings: Settings, cache: Path) -> "Fit":
    """If only Stan fails, there is still a result."""
    from osce import analysis
    from osce.irt.sampling.sampler import StanError
    from osce.results import Fit

    try:
        return analysis.fit(kind, ratings, settings, cache, ProgressLines())
    except StanError as error:
        failed = Fit.failed(str(error), comparison=kind == "comparison")
        say(failed.findings[0].message)
        return failed


@commands.command()
def anchors(
    results: Annotated[list[Path], typer.Argument(help="Earlier results, the oldest first.", metavar="RESULT.json...")],
) -> None:
    """Print the estimates of earlier exams' items as settings, to anchor a later exam."""
    import tomli_w

    from app.cli.anchoring import anchors_in

    with configured():
        typer.echo(tomli_w.dumps({"anchors": anchors_in(results).model_dump(exclude_defaults=True)}), nl=False)


@commands.command()
def plan(
    files: Annotated[list[Path], typer.Argument(help="One exam's files of marks.", metavar="FILE...")],
    settings: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    stations: Annotated[int | None, typer.Option(help="That each candidate takes.")] = None,
    circuits: Annotated[int | None, typer.Option(help="Each has its own raters at every station.")] = None,
    candidates: int | None = None,
    raters: Annotated[int | None, typer.Option(help="How many mark each performance; 2 is double marking.")] = None,
    target_sem: Annotated[float | None, typer.Option(help="At most this, in percentage points.")] = None,
    target_reliability: Annotated[float | None, typer.Option(help="At least this; 0.8 with no other target.")] = None,
    target_se: Annotated[float | None, typer.Option(help="The most that the standard's error may be.")] = None,
    target_accuracy: Annotated[float | None, typer.Option(help="The least share of right decisions.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Of a rater's time for each candidate; 10 by default.")] = None,
    briefing: Annotated[
        float | None, typer.Option(help="Minutes that each rater gives besides; 30 by default.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole plan as JSON.")] = False,
) -> None:
    """Foresee how precise another design would be. Whatever is not given stays as it was in the exam."""
    given = locals()
    from osce import analysis
    from osce.planning.designs import plan_design
    from osce.planning.from_exam import basis_of
    from osce.planning.questions import DesignQuestion

    with configured():
        asked = {name: given[name] for name in DesignQuestion.model_fields if given[name] is not None}
        question = parsed(DesignQuestion, json.dumps(asked), lambda path: f"--{path[0].replace('_', '-')}")
        *_, ratings, chosen = _accepted(files, _settings(settings, name="none").of_a_revision)
        result = analysis.analyse(ratings, chosen).with_fit(analysis.model_precision(ratings, chosen))
        found = plan_design(basis_of(result), question)
    if as_json:
        return typer.echo(found.model_dump_json(indent=2))
    from app.report.documents.terminal import plan_summary

    return typer.echo(plan_summary(found))


@commands.command()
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
    from osce.planning.simulate import Plan, simulate_exam

    try:
        plan = Plan.model_validate(given)
    except ValidationError as error:
        give_up("\n".join(" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()), REFUSED)
    exam = simulate_exam(plan)
    files = {out / "scores.csv": exam.scores.to_csv(index=False), out / "truth.json": json.dumps(exam.truth, indent=1)}
    # scores.csv is a likely name for real marks.
    if taken := [str(path) for path in files if path.exists()]:
        give_up(f"Nothing was written, since {taken[0]} exists. Choose another folder.", REFUSED)
    with configured():
        out.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text)
    say(f"Wrote {len(exam.scores):,} simulated scores, and their true values, to {out}.")


def _settings(path: Path | None, **model_options: str | int | None) -> Settings:
    try:
        values = tomllib.loads(_read(path).decode("utf-8-sig")) if path else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise Refusal([Problem(code="bad_setting", file=str(path), message=f"This is not TOML: {error}.")]) from None
    settings = parse_settings(json.dumps(values, default=str))
    given = {name: value for name, value in model_options.items() if value is not None}
    return settings.model_copy(update={"model": settings.model.model_copy(update=given)})


def _read(path: Path) -> bytes:
    from osce.sheets.cells.files import MAX_UPLOAD_BYTES

    try:
        with path.open("rb") as file:
            # One byte past the limit is enough to be refused for it.
            return file.read(MAX_UPLOAD_BYTES + 1)
    except OSError as error:
        raise Refusal([Problem(code="unreadable_file", file=str(path), message=f"{error.strerror}.")]) from None
