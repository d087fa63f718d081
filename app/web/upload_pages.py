"""The exam list, and the forms that take files and settings."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from app.jobs import intake
from app.report import template_file
from app.store import exams
from app.store.tables import Revision
from app.web.dependencies import Commit, Db, Latest, read_uploads
from app.web.rendering import download, page
from app.web.schemas import Exam
from app.web.settings_form import MODEL_CHOICES, ROLES, SettingsForm
from osce.settings import Settings

router = APIRouter()


async def _form(request: Request) -> FormData:
    return await request.form()


Submitted = Annotated[FormData, Depends(_form)]


@router.get("/")
def exam_list(request: Request, db: Db) -> Response:
    return page(request, "exams.html", exams=[Exam.of(revision) for revision in exams.latest_revisions(db)])


@router.get("/docs")
def api_docs(request: Request) -> Response:
    return page(request, "api_docs.html")


@router.get("/upload")
def upload_form(request: Request) -> Response:
    return _upload_page(request, SettingsForm.showing(Settings(), []), "", [])


@router.post("/upload")
def upload(request: Request, db: Db, commit: Commit, submitted: Submitted) -> Response:
    form, uploads = SettingsForm.submitted(submitted), read_uploads(submitted.getlist("files"))
    name = form.fields.get("name", "")
    if errors := form.errors() + ([] if uploads else ["Choose a file of marks."]):
        return _upload_page(request, form, name, errors)
    revision = intake.create_exam(db, name, uploads, form.as_json())
    commit()
    return _to_exam(revision)


@router.post("/example")
def example(db: Db, commit: Commit) -> Response:
    revision = intake.create_example(db)
    commit()
    return _to_exam(revision)


@router.get("/template.csv")
def csv_template() -> Response:
    return download("marks-template.csv", template_file.as_csv())


@router.get("/template.xlsx")
def workbook_template() -> Response:
    return download("marks-template.xlsx", template_file.as_workbook())


@router.get("/exams/{exam_id}/settings")
def settings_form(request: Request, revision: Latest) -> Response:
    exam = Exam.of(revision)
    return _settings_page(request, exam, SettingsForm.showing(exam.settings or Settings(), exam.problems), [])


@router.post("/exams/{exam_id}/settings")
def revise(request: Request, db: Db, commit: Commit, last: Latest, submitted: Submitted) -> Response:
    form, exam = SettingsForm.submitted(submitted), Exam.of(last)
    if form.fields.get("revision") != str(last.number):
        raise HTTPException(409, "The exam has changed since this form was opened. Open its settings again.")
    if errors := form.errors():
        return _settings_page(request, exam, form.asking(exam.problems), errors)
    keep_files = form.fields.get("keep_files") == "yes"
    revision = intake.revise(db, last, read_uploads(submitted.getlist("files")), form.as_json(), keep_files)
    commit()
    return _to_exam(revision)


@router.get("/exams/{exam_id}/files/{file_id}")
def uploaded_file(revision: Latest, file_id: int) -> Response:
    for file in revision.files:
        if file.id == file_id:
            return download(file.name, file.content)
    raise HTTPException(404, "This exam has no such file.")


def _upload_page(request: Request, form: SettingsForm, name: str, errors: list[str]) -> Response:
    guide = {"columns": template_file.COLUMNS, "example_rows": template_file.EXAMPLE_ROWS}
    return _form_page(request, "upload.html", form, errors, name=name, **guide)


def _settings_page(request: Request, exam: Exam, form: SettingsForm, errors: list[str]) -> Response:
    return _form_page(request, "settings.html", form, errors, exam=exam, tab="settings")


def _form_page(request: Request, template: str, form: SettingsForm, errors: list[str], **context: Any) -> Response:
    return page(
        request,
        template,
        422 if errors else 200,
        form=form,
        errors=errors,
        roles=ROLES,
        models=MODEL_CHOICES,
        **context,
    )


def _to_exam(revision: Revision) -> Response:
    return RedirectResponse(f"/exams/{revision.exam_id}", 303)
