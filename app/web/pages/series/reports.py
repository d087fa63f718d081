"""The list of series, and the pages that show one."""

from collections.abc import Callable, Iterable
from typing import Any

from fastapi import Request, Response

from app.exams.series.reading import NotReady, Reader, series_of
from app.exams.view import View
from app.report.blocks.kinds import Block, Empty, Link
from app.report.pages.series import bank, raters
from app.store.errors import NotNow
from app.web.api.series import exams_in
from app.web.dependencies import SeriesReader, Shown
from app.web.gate.routes import Router
from app.web.manual.terms import names_in_series
from app.web.pages.frame import exam_page, numbered, to_tab, waiting
from app.web.rendering import page
from osce.results.series import Series

PATIENCE_SECONDS = 2
router = Router()


@router.get("/series", needs="sign_in")
def series_list(request: Request, reader: SeriesReader) -> Response:
    return page(request, "series.html", series=reader.listed())


@router.get("/series/{name:path}", needs="sign_in")
def latest_sitting(reader: SeriesReader, name: str) -> Response:
    exams = exams_in(reader, name)[1]
    analysed = (exam for exam in reversed(exams) if any(each.candidates for each in exam.revisions))
    return to_tab(next(analysed, exams[-1]).id, "years")


def series_page(
    request: Request,
    reader: Reader,
    view: View,
    write: Callable[[Series], Iterable[Block]],
    template: str = "years.html",
    context: Callable[[Series], dict[str, Any]] = lambda _: {},
    **frame: Any,
) -> Response:
    """A page of the exam's series or, where there is none to show, one that says why."""
    if response := waiting(request, view):
        return response
    try:
        series = series_of(reader, view, PATIENCE_SECONDS)
    except NotNow as why:
        return no_series(request, view, why, **frame)
    return exam_page(
        request, view, template, write(series), other_names=names_in_series(series), **frame | context(series)
    )


def no_series(request: Request, view: View, why: NotNow, **frame: Any) -> Response:
    if isinstance(why, NotReady):
        empty = Empty("The sittings are being joined", "It takes a few seconds. This page looks again by itself.")
    elif view.revision.exam.series:
        empty = Empty("There is nothing to compare yet", str(why))
    else:
        text = (
            "A series is the sittings of one exam over the years. Once the exam office has put two in one, this page "
            "says whether the cohort was weaker, the exam harder, or the raters stricter."
        )
        empty = Empty(str(why).removesuffix("."), text, Link("Put it in one", "settings#series"))
    response = exam_page(request, view, "years.html", [empty], **frame)
    if isinstance(why, NotReady):
        response.headers["Refresh"] = "3"
    return response


def bank_page(request: Request, reader: SeriesReader, view: Shown) -> Response:
    return series_page(request, reader, view, bank.bank)


def station_page(request: Request, reader: SeriesReader, view: Shown, number: int) -> Response:
    def write(series: Series) -> Iterable[Block]:
        return bank.station_page(series, numbered(series.stations, number, "This series has no such station."))

    return series_page(request, reader, view, write, back="All stations")


def raters_page(request: Request, reader: SeriesReader, view: Shown) -> Response:
    return series_page(request, reader, view, raters.raters_over_time)


def rater_page(request: Request, reader: SeriesReader, view: Shown, number: int) -> Response:
    def write(series: Series) -> Iterable[Block]:
        return raters.rater_page(series, numbered(series.raters, number, "This series has no such rater."))

    return series_page(request, reader, view, write, back="All raters")
