"""An exam's pages for planning the next one. Nothing is stored: what was asked is in the address, or in the form."""

from collections.abc import Callable

from fastapi import Request, Response

from app.exams.view import View
from app.report.blocks.csv_file import as_csv
from app.web.dependencies import Db, Shown, Submitted, Who
from app.web.files.downloads import recorded
from app.web.forms.plan import Answered, answer_design, answer_raters, answer_stations, ask_for_raters
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, waiting
from osce.planning.basis import Basis
from osce.planning.from_exam import basis_of

router = Router(prefix="/exams/{exam_id}")


def _page(request: Request, view: View, answer: Callable[[Basis], Answered]) -> Response:
    return waiting(request, view) or _shown(request, view, answer(basis_of(view.analysed())))


def _shown(request: Request, view: View, answered: Answered) -> Response:
    return exam_page(request, view, "plan.html", answered.blocks, answered.refusal, **answered.context)


def design_page(request: Request, view: Shown) -> Response:
    return _page(request, view, lambda basis: answer_design(basis, request.query_params))


def stations_page(request: Request, view: Shown) -> Response:
    return _page(request, view, lambda basis: answer_stations(basis, request.query_params))


def raters_page(request: Request, view: Shown) -> Response:
    return _page(request, view, ask_for_raters)


@router.post("/plan/raters", needs="read")
def place_raters(request: Request, db: Db, who: Who, view: Shown, submitted: Submitted) -> Response:
    """Names are posted, so that they stay out of addresses and of a proxy's log."""
    typed = {name: value for name, value in submitted.items() if isinstance(value, str)}
    answered = answer_raters(basis_of(view.analysed()), typed)
    if answered.sheet and "sheet" in typed:
        return recorded(db, who, view, "allocation.csv", as_csv(answered.sheet))
    return _shown(request, view, answered)
