"""What surrounds every page of an exam: its name, its state and its tabs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import object_session

from app.exams.privacy import releasing
from app.exams.rereading import read_differently
from app.exams.view import View
from app.exams.way import way_through
from app.report.blocks import csv_file
from app.report.blocks.chart_table import chart_table
from app.report.blocks.kinds import Block, Figure, Table, flattened
from app.store import exams, workers
from app.store.errors import Missing
from app.web.api.schemas import Exam
from app.web.files.downloads import recorded
from app.web.gate.rights import Right
from app.web.manual.terms import Explainer, names_in
from app.web.rendering import form_page
from osce.exam.problems import Refusal
from osce.results import Result

Row = TypeVar("Row")


@dataclass(frozen=True)
class Page:
    address: str
    """Within an exam."""
    title: str
    needs: Right
    show: Callable[..., Response]
    details: dict[str, Callable[..., Response]] = field(default_factory=dict)
    """By address, the pages that are reached from this one, and share its tab and its right."""
    applies: Callable[[Result], bool] | None = None
    """Whether an exam has any use for it. If not, it is left out of the menu."""
    is_technical: bool = False
    """Whether it is for a psychometrician, and so is folded away in its section's menu."""
    of_series: bool = False
    """Whether it is left out of the menu of an exam that is in no series."""

    def is_listed(self, view: View) -> bool:
        if self.of_series:
            return view.revision.exam.series is not None
        return self.applies is None or (view.result is not None and self.applies(view.result))


def to_tab(exam_id: int, tab: str) -> Response:
    return RedirectResponse(f"/exams/{exam_id}/{tab}".rstrip("/"), 303)


def numbered(rows: list[Row], number: int, missing: str = "This exam has no such person.") -> Row:
    if not 1 <= number <= len(rows):
        raise Missing(missing)
    return rows[number - 1]


def waiting(request: Request, view: View) -> Response | None:
    """What stands in for a page that needs a result, while there is none."""
    if view.result:
        return None
    if not view.revision.jobs and "change" in request.state.visitor.rights and "revision" not in request.query_params:
        return to_tab(view.revision.exam_id, "check")
    return exam_page(request, view, "waiting.html")


def exam_page(
    request: Request,
    view: View,
    template: str,
    blocks: Iterable[Block] = (),
    refusal: Refusal | None = None,
    **context: Any,
) -> Response:
    """The page at this address or, with `?csv=NAME`, one of its tables. `?chart=N` gives that chart as a table.

    If the blocks have names from other exams, give those as `other_names`, so that none is taken for a term.
    """
    db, visitor, query = object_session(view.revision), request.state.visitor, dict(request.query_params)
    assert db is not None
    blocks, exam = list(blocks), Exam.of(view)
    figures = {
        id(block): (str(n), block) for n, block in enumerate((b for b in flattened(blocks) if isinstance(b, Figure)), 1)
    }
    if "chart" in query:
        blocks = [chart_table(figure, f"chart-{n}") for n, figure in figures.values() if n == query["chart"]]
        template = "report.html"
    if name := query.get("csv"):
        for table in (block for block in flattened(blocks) if isinstance(block, Table) and block.name == name):
            return recorded(db, visitor.actor, view, f"{name}.csv", csv_file.as_csv(table))
        raise Missing("This page has no such table.")

    menu: dict[str, list[Page]] = request.app.state.menu
    closed = {page.address for pages in menu.values() for page in pages if page.needs not in visitor.rights}
    here = request.state.route.template.removeprefix("/exams/{exam_id}").removeprefix("/")
    tab = next(page for pages in menu.values() for page in pages if here in (page.address, *page.details))
    pinned, latest = f"revision={exam.revision}" if "revision" in query else "", exams.latest_number(db, exam.id)
    is_current = exam.revision in (latest, exam.in_force)
    may_change = "change" in visitor.rights and is_current

    def href(path: str) -> str:
        """The address of a path within the exam, in the revision on show. It is empty if the page is closed to them."""
        if path.startswith("/"):
            return path
        page, mark, anchor = path.partition("#")
        if page.partition("?")[0] in closed:
            return ""
        address = f"/exams/{exam.id}/{page}".rstrip("/")
        return f"{address}{'&' if '?' in page else '?'}{pinned}{mark}{anchor}" if pinned else f"{address}{mark}{anchor}"

    sections = {
        name: {p.address: p for p in pages if p.address not in closed and (p is tab or p.is_listed(view))}
        for name, pages in menu.items()
    }
    frame = {
        "exam": exam,
        "is_latest": is_current,
        "draft": latest if latest != exam.in_force and exam.in_force else None,
        "may_change": may_change,
        "read_differently": read_differently(view.revision) if is_current and "confirm" in visitor.rights else [],
        "unreleased": sum(not each.released for each in releasing.held(view))
        if may_change and template in ("report.html", "fairness.html")
        else 0,
        "href": href,
        "explained": Explainer(names_in(view.result), context.get("other_names", ())) if view.result else str,
        "tab": tab.address,
        "title": tab.title,
        "sections": {name: tabs for name, tabs in sections.items() if tabs},
        "way": way_through(db, view, visitor.rights) if is_current else None,
        "workers": workers.alive(db),
        "blocks": blocks,
        "chart_number": lambda figure: figures[id(figure)][0],
        "query": query,
        "back": "",
    }
    return form_page(request, template, refusal, **frame | context)
