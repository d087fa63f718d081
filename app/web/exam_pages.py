"""An exam's results, a page for each question."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.jobs import intake
from app.report import csv_file
from app.report.blocks import Block, Table, flattened
from app.report.borderline import borderline
from app.report.candidates import candidates
from app.report.comparison import comparison
from app.report.curves import curves
from app.report.feedback import feedback
from app.report.findings import findings
from app.report.items import items
from app.report.linking import linking
from app.report.measurement import measurement
from app.report.overview import overview
from app.report.quality import quality
from app.report.raters import raters
from app.report.standard import standard
from app.report.trace import trace
from app.store import exams
from app.store.tables import JobKind, Revision
from app.web.dependencies import Commit, Db, Latest
from app.web.rendering import download, page
from app.web.schemas import Exam
from osce.results import Result
from osce.selection import select

Tab = Literal[
    "",
    "findings",
    "standard",
    "candidates",
    "raters",
    "items",
    "curves",
    "measurement",
    "comparison",
    "check",
    "borderline",
    "quality",
    "linking",
]
Only = Annotated[JobKind | None, Form()]
router = APIRouter(prefix="/exams/{exam_id}")


@router.get("")
def overview_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "", overview)


@router.get("/findings")
def findings_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "findings", findings)


@router.get("/standard")
def standard_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "standard", standard)


@router.get("/borderline")
def borderline_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "borderline", borderline)


@router.get("/quality")
def quality_page(request: Request, revision: Latest, station: int | None = None) -> Response:
    return _report(request, revision, "quality", lambda result: quality(result, station))


@router.get("/linking")
def linking_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "linking", linking)


@router.get("/candidates")
def candidates_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "candidates", candidates)


@router.get("/candidates/{number}")
def trace_page(request: Request, revision: Latest, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        if not 1 <= number <= len(result.candidates) or (ratings := exams.ratings_of(revision)) is None:
            raise HTTPException(404, "This exam has no such candidate.")
        candidate = result.candidates[number - 1]
        return trace(
            result,
            candidate,
            ratings.traced(candidate.candidate, select(ratings, result.settings).counted()),
            [(s.file, s.name) for s in exams.reading_of(revision).sheets],
        )

    return _report(request, revision, "candidates", blocks, back="All candidates")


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
def items_page(request: Request, revision: Latest, station: int | None = None) -> Response:
    return _report(request, revision, "items", lambda result: items(result, station))


@router.get("/curves")
def curves_page(
    request: Request, revision: Latest, station: int | None = None, item: int | None = None, rater: int | None = None
) -> Response:
    return _report(request, revision, "curves", lambda result: curves(result, station, item, rater))


@router.get("/measurement")
def measurement_page(request: Request, revision: Latest, station: int | None = None) -> Response:
    return _report(request, revision, "measurement", lambda result: measurement(result, station))


@router.get("/comparison")
def comparison_page(request: Request, revision: Latest) -> Response:
    return _report(request, revision, "comparison", lambda result: comparison(result, revision.comparison is not None))


@router.post("/compare")
def compare(db: Db, commit: Commit, revision: Latest) -> Response:
    intake.compare(db, revision)
    commit()
    return _to_tab(revision, "comparison")


@router.post("/cancel")
def cancel(db: Db, commit: Commit, revision: Latest, job: Only = None, tab: Annotated[Tab, Form()] = "") -> Response:
    intake.cancel(db, revision, job)
    commit()
    return _to_tab(revision, tab)


@router.post("/retry")
def retry(db: Db, commit: Commit, revision: Latest, job: Only = None, tab: Annotated[Tab, Form()] = "") -> Response:
    intake.retry(db, revision, job)
    commit()
    return _to_tab(revision, tab)


def _report(
    request: Request, revision: Revision, tab: Tab, write: Callable[[Result], Iterable[Block]], back: str = ""
) -> Response:
    """The page or, with `?csv=NAME`, one of its tables."""
    if not revision.jobs:
        return _to_tab(revision, "check")
    result = exams.result_of(revision)
    blocks = list(write(result)) if result else None
    if name := request.query_params.get("csv"):
        if table := next(
            (table for table in flattened(blocks or []) if isinstance(table, Table) and table.name == name), None
        ):
            return download(f"exam-{revision.exam_id}-{name}.csv", csv_file.as_csv(table))
        raise HTTPException(404, "This page has no such table.")
    query = dict(request.query_params)
    return page(request, "report.html", exam=Exam.of(revision), tab=tab, back=back, blocks=blocks, query=query)


def _to_tab(revision: Revision, tab: Tab) -> Response:
    return RedirectResponse(f"/exams/{revision.exam_id}/{tab}".rstrip("/"), 303)
