"""The exam list, and the form that takes a new exam's files."""

import json
from typing import Any

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions
from app.exams.example import create_example
from app.exams.view import View
from app.report.documents import template_file
from app.store import exams, workers
from app.web.api.schemas import Exam
from app.web.dependencies import Commit, Db, Submitted, Who, read_uploads, readable
from app.web.forms.rule import RuleForm
from app.web.forms.settings import (
    MODEL_CHOICES,
    Typed,
    Values,
    applied,
    fields_of,
    has_rule,
    layout_of,
    placing_in,
    rule_of,
    typed_in,
)
from app.web.gate.routes import Router
from app.web.pages.frame import to_tab
from app.web.rendering import download, page
from osce.exam.choices.settings import Settings
from osce.exam.problems import require

router = Router()


@router.get("/", needs="sign_in")
def exam_list(request: Request, db: Db, who: Who) -> Response:
    """An exam is listed as it stands. A draft that is waiting only adds a tag."""
    latest = readable(db, who)
    standing = [v if v.revision.jobs else View(exams.in_force(db, v.revision.exam_id), v.pseudonymous) for v in latest]
    drafts = {view.revision.exam_id for view, other in zip(latest, standing, strict=True) if view != other}
    return page(request, "exams.html", exams=list(map(Exam.of, standing)), drafts=drafts, workers=workers.alive(db))


@router.get("/docs", needs="sign_in")
def api_docs(request: Request) -> Response:
    return page(request, "api_docs.html")


@router.get("/upload", needs="upload")
def upload_form(request: Request, db: Db, who: Who) -> Response:
    earlier, plain, fields = _earlier_exams(db, who), Settings(), fields_of(Settings())
    shown: dict[str, Any] = {
        "fields": fields,
        "rule_form": RuleForm(fields),
        "layouts": {key: f"As for {e.name}" for key, e in earlier.items() if layout_of(e.settings or plain) != plain},
        "rules": {key: title for key, (title, _) in _rules(earlier).items()},
        "known_series": sorted({exam.series for exam in earlier.values() if exam.series}),
        "models": MODEL_CHOICES,
        "columns": template_file.COLUMNS,
        "example_rows": template_file.EXAMPLE_ROWS,
    }
    return page(request, "upload.html", **shown)


@router.post("/upload", needs="upload", saved="The files are saved.")
def upload(db: Db, commit: Commit, who: Who, submitted: Submitted) -> Response:
    typed, uploads = typed_in(submitted), read_uploads(submitted.getlist("files"))
    require((uploads, "Choose a file of marks."))
    # A field that is not valid becomes a problem of the draft, since a form shown again would have lost its files.
    values = _settings(typed, _earlier_exams(db, who))
    revision = revisions.create_exam(db, who, typed.get("name", ""), uploads, json.dumps(values), hold=True)
    commit()
    return to_tab(revision.exam_id, "check")


@router.post("/example", needs="upload", saved="The simulated example is saved among your exams.")
def example(db: Db, commit: Commit, who: Who) -> Response:
    revision = create_example(db, who)
    commit()
    return to_tab(revision.exam_id, "")


@router.get("/template.csv", needs="upload")
def csv_template() -> Response:
    return download("marks-template.csv", template_file.as_csv())


@router.get("/template.xlsx", needs="upload")
def workbook_template() -> Response:
    return download("marks-template.xlsx", template_file.as_workbook())


def _settings(typed: Typed, earlier: dict[str, Exam]) -> Values:
    layout = earlier[key].settings if (key := typed.get("layout", "")) in earlier else None
    values = applied(typed, layout_of(layout or Settings()))
    for section, entries in _rules(earlier).get(typed.get("rule", ""), ("", {}))[1].items():
        values[section] |= entries
    return values | {"exam": placing_in(typed)}


def _rules(earlier: dict[str, Exam]) -> dict[str, tuple[str, Values]]:
    """Each choice, with its rule. A station may keep its name and change its task, so Angoff cuts must be asked for."""
    rules = {}
    for key, exam in earlier.items():
        if exam.settings and has_rule(exam.settings):
            whole, title = rule_of(exam.settings), f"As for {exam.name}"
            if whole["standard"]["angoff_cuts"]:
                uncut = whole | {"standard": whole["standard"] | {"angoff_cuts": {}}}
                rules[f"{key}-uncut"] = f"{title}, without its Angoff cuts", uncut
                title += ", with its Angoff cuts"
            rules[key] = title, whole
    return rules


def _earlier_exams(db: Session, who: Actor) -> dict[str, Exam]:
    return {str(view.revision.exam_id): Exam.of(view) for view in readable(db, who) if not view.pseudonymous}
