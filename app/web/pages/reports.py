"""Pages of results: blocks from `app.report.pages`, shown in an exam's frame."""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import Signature, signature
from typing import Any, Concatenate, TypeVar

from fastapi import Request, Response

from app.exams.view import View
from app.report.blocks.kinds import Block
from app.report.pages.irt.comparison import comparison
from app.report.pages.rater import rater_page
from app.report.pages.trace import trace
from app.store import exams
from app.store.errors import Missing
from app.web.dependencies import Db, Guest, Shown
from app.web.pages.frame import exam_page, waiting
from osce.effects.raters import marked_by
from osce.exam.notes import notes_of
from osce.exam.selection import select
from osce.results import Result

Row = TypeVar("Row")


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


def _numbered(rows: list[Row], number: int) -> Row:
    if not 1 <= number <= len(rows):
        raise Missing("This exam has no such person.")
    return rows[number - 1]


def trace_page(request: Request, db: Db, view: Shown, visitor: Guest, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        candidate, ratings = _numbered(result.candidates, number), view.ratings
        scores = ratings.traced(candidate.candidate, select(ratings, result.settings).counted())
        # A link to a cell leads to the latest draft, in whose files that cell may be someone else's.
        is_latest = view.revision.number == exams.latest_number(db, view.revision.exam_id)
        correctable = "change" in visitor.rights and is_latest
        sheets = [(sheet.file, sheet.name) for sheet in exams.reading_of(view.revision).sheets] if correctable else None
        return trace(result, candidate, scores, notes_of(ratings, "comment", candidate.candidate), sheets)

    return _report(request, view, blocks, back="All candidates")


def rater_detail_page(request: Request, view: Shown, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        rater = _numbered(result.raters, number)
        return rater_page(result, rater, marked_by(select(view.ratings, result.settings).counted(), rater.rater))

    return _report(request, view, blocks, "All raters")


def comparison_page(request: Request, view: Shown) -> Response:
    return _report(request, view, lambda result: comparison(result, view.revision.comparison is not None))
