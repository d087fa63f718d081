"""The exam list, and the form that takes a new exam's files."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from app.jobs import intake
from app.report import template_file
from app.store import exams
from app.web.dependencies import Commit, Db, Submitted, read_uploads
from app.web.rendering import download, form_page, page
from app.web.schemas import Exam
from app.web.settings_form import MODEL_CHOICES, Typed, applied, checked, fields_of, layout_of, typed_in
from osce.problems import Problem, Refusal
from osce.settings import Settings

router = APIRouter()


@router.get("/")
def exam_list(request: Request, db: Db) -> Response:
    return page(request, "exams.html", exams=[Exam.of(revision) for revision in exams.latest_revisions(db)])


@router.get("/docs")
def api_docs(request: Request) -> Response:
    return page(request, "api_docs.html")


@router.get("/upload")
def upload_form(request: Request, db: Db) -> Response:
    return _upload_page(request, db, {})


@router.post("/upload")
def upload(request: Request, db: Db, commit: Commit, submitted: Submitted) -> Response:
    typed, uploads = typed_in(submitted), read_uploads(submitted.getlist("files"))
    earlier = _mapped_exams(db).get(typed.get("layout", ""))
    try:
        if not uploads:
            raise Refusal([Problem(code="no_files", message="Choose a file of marks.")])
        settings = checked(applied(typed, layout_of(earlier.settings) if earlier and earlier.settings else Settings()))
    except Refusal as refusal:
        return _upload_page(request, db, typed, refusal)
    revision = intake.create_exam(db, typed.get("name", ""), uploads, settings.model_dump_json(), hold=True)
    commit()
    return RedirectResponse(f"/exams/{revision.exam_id}/check", 303)


@router.post("/example")
def example(db: Db, commit: Commit) -> Response:
    revision = intake.create_example(db)
    commit()
    return RedirectResponse(f"/exams/{revision.exam_id}", 303)


@router.get("/template.csv")
def csv_template() -> Response:
    return download("marks-template.csv", template_file.as_csv())


@router.get("/template.xlsx")
def workbook_template() -> Response:
    return download("marks-template.xlsx", template_file.as_workbook())


def _mapped_exams(db: Session) -> dict[str, Exam]:
    """Those for which someone has said how the files are laid out."""
    every = map(Exam.of, exams.latest_revisions(db))
    return {str(exam.id): exam for exam in every if exam.settings and layout_of(exam.settings) != Settings()}


def _upload_page(request: Request, db: Session, typed: Typed, refusal: Refusal | None = None) -> Response:
    layouts = {key: f"As for {exam.name}" for key, exam in _mapped_exams(db).items()}
    guide = {"columns": template_file.COLUMNS, "example_rows": template_file.EXAMPLE_ROWS}
    fields = fields_of(Settings()) | dict(typed)
    return form_page(request, "upload.html", refusal, fields=fields, layouts=layouts, models=MODEL_CHOICES, **guide)
