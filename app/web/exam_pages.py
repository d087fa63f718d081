"""An exam's results, a page for each question."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.jobs import intake
from app.report.blocks import Block
from app.report.candidates import candidates
from app.report.feedback import feedback
from app.report.items import items
from app.report.overview import overview
from app.report.raters import raters
from app.report.standard import standard
from app.store import exams
from app.store.tables import Revision
from app.web.dependencies import Commit, Db, Latest
from app.web.rendering import page
from app.web.schemas import Exam
from osce.results import Result

Tab = Literal["", "standard", "candidates", "raters", "items", "settings"]
router = APIRouter(prefix="/exams/{exam_id}")


@router.get("")
def overview_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "", overview)


@router.get("/standard")
def standard_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "standard", standard)


@router.get("/candidates")
def candidates_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "candidates", candidates)


@router.get("/raters")
def raters_page(request: Request, revision: Latest, station: int | None = None) -> Response:
    return _report(request, revision, "raters", lambda result: raters(result, station))


@router.get("/raters/{number}")
def feedback_page(request: Request, revision: Latest, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        if not 1 <= number <= len(result.raters):
            raise HTTPException(404, "This exam has no such rater.")
        return feedback(result, result.raters[number - 1])

    return _report(request, revision, "raters", blocks, back="All raters")


@router.get("/items")
def items_page(
    request: Request, revision: Latest, station: int | None = None, item: int | None = None, rater: int | None = None
) -> Response:
    return _report(request, revision, "items", lambda result: items(result, station, item, rater))


@router.post("/cancel")
def cancel(db: Db, commit: Commit, revision: Latest, tab: Annotated[Tab, Form()] = "") -> Response:
    intake.cancel(db, revision)
    commit()
    return _to_tab(revision, tab)


@router.post("/retry")
def retry(db: Db, commit: Commit, revision: Latest, tab: Annotated[Tab, Form()] = "") -> Response:
    intake.retry(db, revision)
    commit()
    return _to_tab(revision, tab)


def _report(
    request: Request, revision: Revision, tab: Tab, blocks: Callable[[Result], Iterable[Block]], back: str = ""
) -> Response:
    if revision.problems:
        return _to_tab(revision, "settings")
    exam, result = Exam.of(revision), exams.result_of(revision)
    return page(request, "report.html", exam=exam, tab=tab, back=back, blocks=list(blocks(result)) if result else None)


def _to_tab(revision: Revision, tab: Tab) -> Response:
    return RedirectResponse(f"/exams/{revision.exam_id}/{tab}".rstrip("/"), 303)
