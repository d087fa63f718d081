"""An exam's results, a page for each question."""

from collections.abc import Callable, Iterable
from typing import Annotated, TypeVar

from fastapi import APIRouter, Form, Request, Response

from app.exams import revisions
from app.exams.view import View
from app.jobs import scheduling
from app.report.blocks.kinds import Block
from app.report.pages.borderline import borderline
from app.report.pages.candidates import candidates
from app.report.pages.comparison import comparison
from app.report.pages.curves import curves
from app.report.pages.findings import findings
from app.report.pages.items import items
from app.report.pages.linking import linking
from app.report.pages.measurement import measurement
from app.report.pages.overview import overview
from app.report.pages.quality import quality
from app.report.pages.rater import rater_page
from app.report.pages.raters import raters
from app.report.pages.standard import standard
from app.report.pages.trace import trace
from app.store import exams
from app.store.errors import Missing
from app.store.tables import JobKind
from app.web.dependencies import Commit, Db, Guest, Shown, Unchanged, Who
from app.web.pages.frame import TABS, exam_page, to_tab
from osce.exam.selection import select
from osce.results import Result

Row = TypeVar("Row")
Only = Annotated[JobKind | None, Form()]
Tab = Annotated[str, Form()]
router = APIRouter(prefix="/exams/{exam_id}")


def waiting(request: Request, view: View, tab: str) -> Response | None:
    """What stands in for a page that needs a result, while there is none."""
    if view.result:
        return None
    if not view.revision.jobs and "change" in request.state.visitor.rights and "revision" not in request.query_params:
        return to_tab(view.revision.exam_id, "check")
    return exam_page(request, view, tab, "waiting.html")


def _report(
    request: Request, view: View, tab: str, write: Callable[[Result], Iterable[Block]], back: str = ""
) -> Response:
    return waiting(request, view, tab) or exam_page(
        request, view, tab, "report.html", write(view.analysed()), back=back
    )


def _numbered(rows: list[Row], number: int) -> Row:
    if not 1 <= number <= len(rows):
        raise Missing("This exam has no such person.")
    return rows[number - 1]


@router.get("")
def overview_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "", overview)


@router.get("/findings")
def findings_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "findings", findings)


@router.get("/standard")
def standard_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "standard", standard)


@router.get("/quality")
def quality_page(request: Request, view: Shown, station: int | None = None) -> Response:
    return _report(request, view, "quality", lambda result: quality(result, station))


@router.get("/candidates")
def candidates_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "candidates", candidates)


@router.get("/candidates/{number}")
def trace_page(request: Request, db: Db, view: Shown, visitor: Guest, number: int) -> Response:
    def blocks(result: Result) -> Iterable[Block]:
        candidate, ratings = _numbered(result.candidates, number), view.ratings
        scores = ratings.traced(candidate.candidate, select(ratings, result.settings).counted())
        # A link to a cell leads to the latest draft, in whose files that cell may be someone else's.
        is_latest = view.revision.number == exams.latest_number(db, view.revision.exam_id)
        correctable = "change" in visitor.rights and is_latest
        sheets = [(sheet.file, sheet.name) for sheet in exams.reading_of(view.revision).sheets] if correctable else None
        return trace(result, candidate, scores, sheets)

    return _report(request, view, "candidates", blocks, back="All candidates")


@router.get("/borderline")
def borderline_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "borderline", borderline)


@router.get("/raters")
def raters_page(request: Request, view: Shown, station: int | None = None) -> Response:
    return _report(request, view, "raters", lambda result: raters(result, station))


@router.get("/raters/{number}")
def feedback_page(request: Request, view: Shown, number: int) -> Response:
    return _report(
        request, view, "raters", lambda found: rater_page(found, _numbered(found.raters, number)), "All raters"
    )


@router.get("/linking")
def linking_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "linking", linking)


@router.get("/items")
def items_page(request: Request, view: Shown, station: int | None = None) -> Response:
    return _report(request, view, "items", lambda result: items(result, station))


@router.get("/curves")
def curves_page(
    request: Request, view: Shown, station: int | None = None, item: int | None = None, rater: int | None = None
) -> Response:
    return _report(request, view, "curves", lambda result: curves(result, station, item, rater))


@router.get("/measurement")
def measurement_page(request: Request, view: Shown, station: int | None = None) -> Response:
    return _report(request, view, "measurement", lambda result: measurement(result, station))


@router.get("/comparison")
def comparison_page(request: Request, view: Shown) -> Response:
    return _report(request, view, "comparison", lambda result: comparison(result, view.revision.comparison is not None))


@router.post("/compare")
def compare(db: Db, commit: Commit, who: Who, last: Unchanged) -> Response:
    revisions.compare(db, who, last)
    commit()
    return to_tab(last.exam_id, "comparison")


@router.post("/cancel")
def cancel(db: Db, commit: Commit, who: Who, last: Unchanged, job: Only = None, tab: Tab = "") -> Response:
    scheduling.cancel(db, who.name, last, job)
    commit()
    return to_tab(last.exam_id, tab if tab in TABS else "")


@router.post("/retry")
def retry(db: Db, commit: Commit, who: Who, last: Unchanged, job: Only = None, tab: Tab = "") -> Response:
    scheduling.retry(db, who.name, last, job)
    commit()
    return to_tab(last.exam_id, tab if tab in TABS else "")
