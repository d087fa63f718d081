"""Pages of results: blocks from `app.report.pages`, shown in an exam's frame."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import Signature, signature
from typing import Any, Concatenate

from fastapi import Request, Response

from app.exams.series.reading import series_if_ready
from app.exams.view import View
from app.report.blocks.kinds import Block
from app.report.pages.irt.comparison import comparison
from app.report.pages.overview import overview
from app.report.pages.rater import rater_page
from app.report.pages.series.raters import with_their_past
from app.report.pages.series.years import in_brief
from app.report.pages.trace import Given, trace
from app.store import exams
from app.web.dependencies import Db, Guest, SeriesReader, Shown
from app.web.files.dossiers import needs_of
from app.web.pages.frame import exam_page, numbered, waiting
from osce.effects.raters import marked_by
from osce.exam.notes import notes_of
from osce.exam.selection import select
from osce.exam.tracing import blanks_of, grades_of
from osce.results import Result

_PATIENCE_SECONDS = 1
"""How long a page waits for a series that it can do without."""


def report(write: Callable[Concatenate[Result, ...], Iterable[Block]]) -> Callable[..., Response]:
    """The page that shows these blocks. Each parameter of `write` after the result is an optional part of the query."""

    def show(request: Request, view: Shown, **query: Any) -> Response:
        return _report(request, view, partial(write, **query))

    request, view, _ = signature(show).parameters.values()
    _, *asked = signature(write).parameters.values()
    # FastAPI reads the signature to parse and check the query.
    vars(show)["__signature__"] = Signature([request, view, *(each.replace(default=None) for each in asked)])
    return show


def _report(request: Request, view: View, write: Callable[[Result], Iterable[Block]], back: str = "") -> Response:
    return waiting(request, view) or exam_page(request, view, "report.html", write(view.analysed()), back=back)


def overview_page(request: Request, db: Db, reader: SeriesReader, view: Shown) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        series, revision = series_if_ready(reader, view, _PATIENCE_SECONDS), view.revision
        years = list(in_brief(series, revision.exam_id, revision.number)) if series else []
        return overview(result, needs_of(db, view), years)

    return _report(request, view, blocks)


def trace_page(request: Request, db: Db, view: Shown, visitor: Guest, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        candidate, ratings = numbered(result.candidates, number), view.ratings
        who, counted = candidate.candidate, select(ratings, result.settings).counted()
        traced = ratings.traced(who, counted), grades_of(ratings, counted, who), blanks_of(counted, who)
        # A link to a cell leads to the latest draft, in whose files that cell may be someone else's.
        is_latest = view.revision.number == exams.latest_number(db, view.revision.exam_id)
        correctable = "change" in visitor.rights and is_latest
        sheets = [(sheet.file, sheet.name) for sheet in exams.reading_of(view.revision).sheets] if correctable else None
        return trace(result, candidate, Given(*traced, notes_of(ratings, "comment", who)), sheets)

    return _report(request, view, blocks, back="All candidates")


def rater_detail_page(request: Request, reader: SeriesReader, view: Shown, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        rater = numbered(result.raters, number)
        given = marked_by(select(view.ratings, result.settings).counted(), rater.rater)
        series = series_if_ready(reader, view, _PATIENCE_SECONDS)
        return rater_page(
            result, rater, given, with_their_past(series, view.revision.exam_id, rater.rater) if series else ()
        )

    return _report(request, view, blocks, "All raters")


def comparison_page(request: Request, view: Shown) -> Response:
    return _report(request, view, lambda result: comparison(result, view.revision.comparison is not None))
