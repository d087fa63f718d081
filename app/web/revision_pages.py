"""The forms that change an exam: checking and correcting its marks, and its settings."""

import tomli_w
from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.jobs import intake
from app.store import exams
from app.store.tables import Revision
from app.web.check_form import MOST_FIXES, ROLES, CheckForm
from app.web.dependencies import Commit, Db, Latest, Submitted, read_uploads
from app.web.rendering import download, form_page
from app.web.schemas import Exam
from app.web.settings_form import MODEL_CHOICES, Typed, applied, checked, fields_of, layout_of, typed_in
from osce.problems import Refusal
from osce.settings import Settings

router = APIRouter(prefix="/exams/{exam_id}")


@router.get("/check")
def check_form(request: Request, revision: Latest) -> Response:
    """A link may say which cell to correct."""
    return _check_page(
        request, revision, {name: text for name, text in request.query_params.items() if name.startswith("any-")}
    )


@router.post("/check")
def check(request: Request, db: Db, commit: Commit, last: Latest, submitted: Submitted) -> Response:
    typed, uploads, form = _current(typed_in(submitted), last), read_uploads(submitted.getlist("files")), _form(last)
    try:
        settings = form.answered(typed)
    except Refusal as refusal:
        return _check_page(request, last, typed, refusal)
    revision = last
    if uploads or settings != Exam.of(last).settings:
        keep_files = typed.get("keep_files") == "yes"
        revision = intake.revise(db, last, uploads, settings.model_dump_json(), keep_files, hold=True)
    # New files have not been seen yet, so they are always shown first.
    if analyse := typed.get("then") == "analyse" and not uploads:
        intake.start(db, revision)
    commit()
    return RedirectResponse(f"/exams/{revision.exam_id}{'' if analyse else '/check'}", 303)


@router.get("/settings")
def settings_form(request: Request, revision: Latest) -> Response:
    return _settings_page(request, revision, {})


@router.post("/settings")
def change_settings(request: Request, db: Db, commit: Commit, last: Latest, submitted: Submitted) -> Response:
    typed = _current(typed_in(submitted), last)
    try:
        settings = checked(applied(typed, _settings(last)))
    except Refusal as refusal:
        return _settings_page(request, last, typed, refusal)
    intake.revise(db, last, [], settings.model_dump_json(), keep_files=True, hold=not last.jobs)
    commit()
    return RedirectResponse(f"/exams/{last.exam_id}", 303)


@router.get("/layout.toml")
def layout_file(revision: Latest) -> Response:
    layout = layout_of(_settings(revision)).model_dump(exclude_defaults=True)
    return download("layout.toml", tomli_w.dumps(layout).encode())


@router.get("/files/{file_id}")
def uploaded_file(revision: Latest, file_id: int) -> Response:
    for file in revision.files:
        if file.id == file_id:
            return download(file.name, file.content)
    raise HTTPException(404, "This exam has no such file.")


def _current(typed: Typed, last: Revision) -> Typed:
    if typed.get("revision") != str(last.number):
        raise HTTPException(409, "The exam has changed since this form was opened. Open it again.")
    return typed


def _settings(revision: Revision) -> Settings:
    return Exam.of(revision).settings or Settings()


def _form(revision: Revision) -> CheckForm:
    return CheckForm(exams.reading_of(revision), Exam.of(revision).problems, _settings(revision))


def _check_page(request: Request, revision: Revision, typed: Typed, refusal: Refusal | None = None) -> Response:
    form = _form(revision)
    shown = {"form": form, "fields": form.shown | dict(typed), "roles": ROLES, "most_fixes": MOST_FIXES}
    return form_page(request, "check.html", refusal, exam=Exam.of(revision), tab="check", models=MODEL_CHOICES, **shown)


def _settings_page(request: Request, revision: Revision, typed: Typed, refusal: Refusal | None = None) -> Response:
    fields = fields_of(_settings(revision)) | dict(typed)
    return form_page(
        request, "settings.html", refusal, exam=Exam.of(revision), tab="settings", fields=fields, models=MODEL_CHOICES
    )
