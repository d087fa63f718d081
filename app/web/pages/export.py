"""The page on which the export for student records is laid out."""

import hashlib
from typing import Any

import tomli_w
from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import exporting
from app.exams.view import View
from app.store.errors import Missing
from app.store.tables import Exam
from app.web.dependencies import Db, Shown, Submitted, Who, check_unchanged, readable
from app.web.files import exports
from app.web.files.downloads import recorded
from app.web.forms.export import OUTCOMES, ExportForm
from app.web.forms.settings import typed_in
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab, waiting
from osce.exam.choices.export import Export
from osce.exam.problems import Refusal

router = Router(prefix="/exams/{exam_id}")
_ROWS_SHOWN = 5


def export_page(request: Request, db: Db, who: Who, view: Shown, like: str = "") -> Response:
    """With `like`, the form opens with another exam's layout, which is not yet saved."""
    earlier = _earlier(db, who, view)
    if like and like not in earlier:
        raise Missing("You have no such exam with a layout of its own.")
    return waiting(request, view) or _page(request, view, earlier, earlier.get(like, view.revision.exam))


@router.post("/export", needs="change", saved="The layout is saved.")
def save_export(request: Request, db: Db, who: Who, view: Shown, submitted: Submitted) -> Response:
    typed, exam = typed_in(submitted), view.revision.exam
    check_unchanged(typed.get("was"), _digest(exam), "The layout")
    exporting.adopt(db, who, view.revision, ExportForm(exporting.sitting_of(view), Export()).answered(typed))
    db.commit()
    pinned = f"?revision={view.revision.number}" if "revision" in request.query_params else ""
    return to_tab(exam.id, f"export{pinned}")


@router.get("/export.toml", needs="change")
def export_file(db: Db, who: Who, view: Shown) -> Response:
    layout = (exporting.layout_of(view.revision.exam) or Export()).model_dump(exclude_defaults=True)
    return recorded(db, who, view, "export.toml", tomli_w.dumps({"export": layout}).encode(), "export.toml")


def _digest(exam: Exam) -> str:
    return hashlib.sha256((exam.export or "").encode()).hexdigest()


def _earlier(db: Session, who: Actor, view: View) -> dict[str, Exam]:
    """Their other exams that have a layout, the newest first."""
    others = (each.revision.exam for each in readable(db, who) if not each.pseudonymous)
    return {str(exam.id): exam for exam in others if exam.export and exam.id != view.revision.exam_id}


def _page(request: Request, view: View, earlier: dict[str, Exam], source: Exam) -> Response:
    exam, form = view.revision.exam, ExportForm(exporting.sitting_of(view), exporting.layout_of(source) or Export())
    try:
        table, faults = exports.table_of(view, form.sitting, form.layout), []
    except Refusal as unfit:
        table, faults = None, [problem.message for problem in unfit.problems]
    shown: dict[str, Any] = {
        "form": form,
        "fields": form.shown,
        "outcomes": OUTCOMES,
        "table": table,
        "rows_shown": _ROWS_SHOWN,
        "faults": faults,
        "was": _digest(exam),
        "borrowed": None if source is exam else source.name,
        "has_layout": exam.export is not None,
        "earlier": {key: each.name for key, each in earlier.items()},
    }
    return exam_page(request, view, "export.html", **shown)
