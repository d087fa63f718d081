"""The forms that change an exam: checking and correcting its marks, and its settings."""

import tomli_w
from fastapi import APIRouter, Request, Response

from app.jobs import intake
from app.review.view import View
from app.store import exams
from app.store.errors import NotNow
from app.store.tables import Revision
from app.web.dependencies import Commit, Db, Latest, Shown, Submitted, Who, read_uploads
from app.web.downloads import recorded
from app.web.pages.check_form import MOST_FIXES, ROLES, CheckForm
from app.web.pages.frame import exam_page, to_tab
from app.web.pages.settings_form import (
    MODEL_CHOICES,
    Typed,
    applied,
    checked,
    fields_of,
    layout_of,
    rule_of,
    seen_in,
    typed_in,
)
from osce.problems import Problem, Refusal
from osce.settings import Settings
from osce.standard.rule_words import rule_sentence

router = APIRouter(prefix="/exams/{exam_id}")


@router.get("/check")
def check_form(request: Request, last: Latest) -> Response:
    """A link may say which cell to correct."""
    return _check_page(
        request, last, {name: text for name, text in request.query_params.items() if name.startswith("any-")}
    )


@router.post("/check")
def check(request: Request, db: Db, commit: Commit, who: Who, last: Latest, submitted: Submitted) -> Response:
    typed, uploads, revision = _current(typed_in(submitted), last), read_uploads(submitted.getlist("files")), last
    try:
        settings = _form(last).answered(typed)
        if uploads or settings != _view(last).settings:
            keep_files, reason = typed.get("keep_files") == "yes", typed.get("reason", "")
            revision = intake.revise(
                db, who, last, intake.Amendment(settings.model_dump_json(), uploads, keep_files, reason), hold=True
            )
    except Refusal as refusal:
        return _check_page(request, last, typed, refusal)
    # New files have not been seen yet, so they are always shown first.
    if analyse := typed.get("then") == "analyse" and not uploads:
        intake.start(db, who, revision)
    commit()
    return to_tab(last.exam_id, "" if analyse else "check")


@router.get("/settings")
def settings_form(request: Request, last: Latest) -> Response:
    return _settings_page(request, last, {})


@router.post("/settings")
def change_settings(request: Request, db: Db, commit: Commit, who: Who, last: Latest, submitted: Submitted) -> Response:
    typed = _current(typed_in(submitted), last)
    try:
        settings = checked(applied(typed, _settings(last)))
        if settings != _view(last).settings:
            amendment = intake.Amendment(settings.model_dump_json(), reason=typed.get("reason", ""))
            revision = intake.revise(db, who, last, amendment, hold=not last.jobs)
            if revision.problems and not last.problems:
                raise Refusal(Problem(**problem) for problem in revision.problems)
    except Refusal as refusal:
        db.rollback()
        return _settings_page(request, last, typed, refusal)
    commit()
    return to_tab(last.exam_id, "")


@router.get("/layout.toml")
def layout_file(db: Db, who: Who, view: Shown) -> Response:
    return recorded(db, who, view, "layout.toml", _toml(layout_of(_settings(view.revision))), "layout.toml")


@router.get("/rule.toml")
def rule_file(db: Db, who: Who, view: Shown) -> Response:
    return recorded(db, who, view, "rule.toml", _toml(rule_of(_settings(view.revision), Settings())), "rule.toml")


def _toml(settings: Settings) -> bytes:
    return tomli_w.dumps(settings.model_dump(exclude_defaults=True)).encode()


def _current(typed: Typed, last: Revision) -> Typed:
    """The form's fields are numbered by that revision's reading, and would mean something else in another's."""
    if seen_in(typed) != last.number:
        raise NotNow("The exam has changed since this form was opened. Open it again.")
    return typed


def _view(revision: Revision) -> View:
    return View(revision, pseudonymous=False)


def _settings(revision: Revision) -> Settings:
    return _view(revision).settings or Settings()


def _form(revision: Revision) -> CheckForm:
    return CheckForm(
        exams.reading_of(revision), [Problem(**problem) for problem in revision.problems], _settings(revision)
    )


def _check_page(request: Request, revision: Revision, typed: Typed, refusal: Refusal | None = None) -> Response:
    form = _form(revision)
    # One change after sign-off may take several drafts, and needs its reason only once.
    fields = form.shown | {"reason": "" if revision.jobs else revision.reason} | dict(typed)
    shown = {"form": form, "fields": fields, "roles": ROLES, "most_fixes": MOST_FIXES, "models": MODEL_CHOICES}
    return exam_page(request, _view(revision), "check", "check.html", (), refusal, **shown)


def _settings_page(request: Request, revision: Revision, typed: Typed, refusal: Refusal | None = None) -> Response:
    settings = _settings(revision)
    shown = {"fields": fields_of(settings) | dict(typed), "models": MODEL_CHOICES, "rule": rule_sentence(settings)}
    return exam_page(request, _view(revision), "settings", "settings.html", (), refusal, **shown)
