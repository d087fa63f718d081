"""The pages for planning the next exam. Nothing is stored: what was asked is in the address, or in the form."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request, Response

from app.exams.series.planning import basis_for
from app.exams.series.reading import series_of
from app.report.blocks.csv_file import as_csv
from app.store.errors import NotNow
from app.web.dependencies import Db, SeriesReader, Shown, Submitted, Who
from app.web.files.downloads import recorded
from app.web.forms.plan import Answered, answer_design, answer_raters, answer_stations, ask_for_raters
from app.web.gate.routes import Router
from app.web.manual.terms import names_in_series
from app.web.pages.frame import exam_page, waiting
from app.web.pages.series.reports import PATIENCE_SECONDS, no_series
from osce.planning.basis import Basis
from osce.planning.from_exam import basis_of

OF_SERIES = "series-plan"
router = Router(prefix="/exams/{exam_id}")


class _Planner:
    """Each page has two addresses: one plans from the exam, and the other from its series."""

    def __init__(self, request: Request, reader: SeriesReader, view: Shown) -> None:
        self.request, self.reader, self.view = request, reader, view
        self.is_of_series = f"/{OF_SERIES}" in request.state.route.template
        self.other_names: list[str] = []

    def page(self, answer: Callable[[Basis], Answered], show: Callable[[Answered], Response] | None = None) -> Response:
        if response := waiting(self.request, self.view):
            return response
        try:
            basis = self._basis()
        except NotNow as why:
            return no_series(self.request, self.view, why)
        return (show or self.shown)(answer(basis))

    def _basis(self) -> Basis:
        if self.is_of_series:
            series = series_of(self.reader, self.view, PATIENCE_SECONDS)
            self.other_names = list(names_in_series(series))
            return basis_for(self.reader, series)
        return basis_of(self.view.analysed())

    def shown(self, answered: Answered) -> Response:
        context = answered.context | {"of_series": self.is_of_series, "in_series": bool(self.view.revision.exam.series)}
        context["other_names"] = self.other_names
        return exam_page(self.request, self.view, "plan.html", answered.blocks, answered.refusal, **context)


Planner = Annotated[_Planner, Depends()]


def design_page(planner: Planner) -> Response:
    return planner.page(lambda basis: answer_design(basis, planner.request.query_params))


def stations_page(planner: Planner) -> Response:
    return planner.page(lambda basis: answer_stations(basis, planner.request.query_params))


def raters_page(planner: Planner) -> Response:
    return planner.page(ask_for_raters)


@router.post("/plan/raters", needs="read")
@router.post(f"/{OF_SERIES}/raters", needs="read")
def place_raters(db: Db, who: Who, planner: Planner, submitted: Submitted) -> Response:
    """Names are posted, so that they stay out of addresses and of a proxy's log."""
    typed = {name: value for name, value in submitted.items() if isinstance(value, str)}

    def show(answered: Answered) -> Response:
        if answered.sheet and "sheet" in typed:
            return recorded(db, who, planner.view, "allocation.csv", as_csv(answered.sheet))
        return planner.shown(answered)

    return planner.page(lambda basis: answer_raters(basis, typed), show)
