"""What surrounds every page of an exam: its name, its state and its tabs."""

from collections.abc import Iterable
from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import object_session

from app.exams.rereading import read_differently
from app.exams.view import View
from app.report.blocks import csv_file
from app.report.blocks.chart_table import chart_table
from app.report.blocks.kinds import Block, Figure, Table, flattened
from app.store import exams, workers
from app.store.errors import Missing
from app.web.api.schemas import Exam
from app.web.downloads import recorded
from app.web.policy import route_of
from app.web.rendering import form_page
from osce.exam.problems import Refusal

SECTIONS = {
    "Overview": {"": "Overview"},
    "Decisions": {"candidates": "Candidates", "borderline": "Close decisions", "what-if": "What if"},
    "Standard": {"standard": "Cuts", "quality": "Quality"},
    "Raters and items": {
        "findings": "Findings",
        "raters": "Raters",
        "linking": "Linking",
        "items": "Items",
        "curves": "Curves",
        "measurement": "Measurement",
        "comparison": "Comparison",
    },
    "Board": {
        "agenda": "Agenda",
        "sign-off": "Sign-off",
        "documents": "Documents",
        "history": "History",
        "people": "People",
        "sharing": "Sharing",
    },
    "Set-up": {"check": "Marks", "settings": "Settings", "delete": "Delete"},
}
TABS = {path: name for tabs in SECTIONS.values() for path, name in tabs.items()}


def to_tab(exam_id: int, tab: str) -> Response:
    return RedirectResponse(f"/exams/{exam_id}/{tab}".rstrip("/"), 303)


def exam_page(
    request: Request,
    view: View,
    tab: str,
    template: str,
    blocks: Iterable[Block] = (),
    refusal: Refusal | None = None,
    **context: Any,
) -> Response:
    """The page or, with `?csv=NAME`, one of its tables. `?chart=N` gives that chart as a table."""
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

    closed = {
        path
        for path in TABS
        if (route := route_of("GET", f"/exams/1/{path}".rstrip("/"))) and route[1] not in visitor.rights
    }
    pinned, latest = f"revision={exam.revision}" if "revision" in query else "", exams.latest_number(db, exam.id)
    is_current = exam.revision in (latest, exam.in_force)
    may_change = "change" in visitor.rights and is_current

    def href(path: str) -> str:
        """Of a path within the exam, keeping to the revision on show. It is empty for a page that is closed to them."""
        page, mark, anchor = path.partition("#")
        if page.partition("?")[0] in closed:
            return ""
        address = f"/exams/{exam.id}/{page}".rstrip("/")
        return f"{address}{'&' if '?' in page else '?'}{pinned}{mark}{anchor}" if pinned else f"{address}{mark}{anchor}"

    sections = {
        name: {path: label for path, label in tabs.items() if path not in closed} for name, tabs in SECTIONS.items()
    }
    frame = {
        "exam": exam,
        "is_latest": is_current,
        "draft": latest if latest != exam.in_force and exam.in_force else None,
        "may_change": may_change,
        "read_differently": read_differently(view.revision) if is_current and "confirm" in visitor.rights else [],
        "href": href,
        "tab": tab,
        "title": TABS[tab],
        "sections": {name: tabs for name, tabs in sections.items() if tabs},
        "workers": workers.alive(db),
        "blocks": blocks,
        "chart_number": lambda figure: figures[id(figure)][0],
        "query": query,
        "back": "",
    }
    return form_page(request, template, refusal, **frame | context)
