"""The exam list, and the form that takes a new exam's files."""

import json

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions
from app.exams.view import View
from app.report.documents import template_file
from app.store import exams, workers
from app.web.api.schemas import Exam
from app.web.dependencies import Commit, Db, Submitted, Who, read_uploads, readable
from app.web.forms.settings import MODEL_CHOICES, Typed, applied, fields_of, layout_of, rule_of, typed_in
from app.web.pages.frame import to_tab
from app.web.rendering import download, form_page, page
from app.web.routes import Router
from osce.exam.problems import Refusal, require
from osce.exam.settings import Settings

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
    return _upload_page(request, db, who, {})


@router.post("/upload", needs="upload")
def upload(request: Request, db: Db, commit: Commit, who: Who, submitted: Submitted) -> Response:
    typed, uploads = typed_in(submitted), read_uploads(submitted.getlist("files"))
    earlier = {key: exam.settings for key, exam in _earlier_exams(db, who).items()}
    # A field that is not valid becomes a problem of the draft, since a form shown again would have lost its files.
    values = applied(typed, layout_of(earlier.get(typed.get("layout", "")) or Settings()))
    if rule := earlier.get(typed.get("rule", "")):
        values["rule"], values["standard"]["weighting"] = rule.rule.model_dump(), rule.standard.weighting
    try:
        require((uploads, "Choose a file of marks."))
        revision = revisions.create_exam(db, who, typed.get("name", ""), uploads, json.dumps(values), hold=True)
    except Refusal as refusal:
        return _upload_page(request, db, who, typed, refusal)
    commit()
    return to_tab(revision.exam_id, "check")


@router.post("/example", needs="upload")
def example(db: Db, commit: Commit, who: Who) -> Response:
    revision = revisions.create_example(db, who)
    commit()
    return to_tab(revision.exam_id, "")


@router.get("/template.csv", needs="upload")
def csv_template() -> Response:
    return download("marks-template.csv", template_file.as_csv())


@router.get("/template.xlsx", needs="upload")
def workbook_template() -> Response:
    return download("marks-template.xlsx", template_file.as_workbook())


def _earlier_exams(db: Session, who: Actor) -> dict[str, Exam]:
    return {str(view.revision.exam_id): Exam.of(view) for view in readable(db, who) if not view.pseudonymous}


def _upload_page(request: Request, db: Session, who: Actor, typed: Typed, refusal: Refusal | None = None) -> Response:
    earlier, plain = _earlier_exams(db, who).items(), Settings()
    layouts = {key: f"As for {exam.name}" for key, exam in earlier if layout_of(exam.settings or plain) != plain}
    rules = {key: f"As for {exam.name}" for key, exam in earlier if rule_of(exam.settings or plain, plain) != plain}
    guide = {"columns": template_file.COLUMNS, "example_rows": template_file.EXAMPLE_ROWS}
    fields = fields_of(Settings()) | dict(typed)
    return form_page(
        request, "upload.html", refusal, fields=fields, layouts=layouts, rules=rules, models=MODEL_CHOICES, **guide
    )
