"""The page on which an exam's marks are checked and corrected."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions
from app.exams.checking import TooLarge
from app.exams.view import View
from app.store import exams
from app.store.errors import NotNow
from app.store.tables import File, Revision
from app.web.dependencies import Commit, Db, Latest, ShownOrDraft, Submitted, Who, read_uploads
from app.web.forms.answers import answers_given, blanks
from app.web.forms.check import MOST_FIXES, ROLES, CheckForm
from app.web.forms.rule import RuleForm
from app.web.forms.settings import (
    MODEL_CHOICES,
    Typed,
    current,
    has_rule,
    problems_of,
    refused_fields,
    seen_in,
    typed_in,
)
from app.web.gate import saved
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab
from osce.exam.choices.settings import CODE_PAGES
from osce.exam.problems import Problem, Refusal
from osce.sheets import Upload
from osce.sheets.reading import READER

router = Router(prefix="/exams/{exam_id}")


def check_form(request: Request, view: ShownOrDraft) -> Response:
    """A link may say which cell to correct."""
    typed = {name: text for name, text in request.query_params.items() if name.startswith("any-")}
    return _check_page(request, view.revision, ({"any-action": "set"} if "any-cell" in typed else {}) | typed)


@router.post("/check", needs="change", saved="Your changes are saved.")
def check(request: Request, db: Db, commit: Commit, who: Who, last: Latest, submitted: Submitted) -> Response:
    typed, new = typed_in(submitted), read_uploads(submitted.getlist("files"))
    ids = [int(text) for text in submitted.getlist("waiting") if str(text).isdecimal() and len(str(text)) < 10]  # type: ignore[arg-type]
    waiting = [file for file in exams.files_of(db, last.exam_id, ids) if file.name not in {each.name for each in new}]
    try:
        revision = _checked_again(db, who, last, current(typed, last), [*exams.uploads_of(waiting), *new])
    except TooLarge as refusal:
        db.rollback()
        return _check_page(request, last, typed, refusal, waiting)
    except (Refusal, NotNow) as error:
        db.rollback()
        # A browser will not fill a file field in again, so the files are kept here until the form goes through.
        db.add_all(added := [exams.keep_file(last.exam, upload) for upload in new])
        db.commit()
        if isinstance(error, Refusal):
            return _check_page(request, last, typed, error, [*waiting, *added])
        return _stale_page(request, db, last.exam_id, typed, str(error), [*waiting, *added])
    # New files have not been seen yet, so they are always shown first.
    if analyse := typed.get("then") == "analyse" and not (new or waiting or revision.problems):
        revisions.start(db, who, revision)
        saved.say(request, "The marks are saved, and have been sent for analysis.")
    elif revision is last:
        saved.say(request, "Nothing was different, so there was nothing to save.")
    commit()
    return to_tab(last.exam_id, "" if analyse else "check")


def _checked_again(db: Session, who: Actor, last: Revision, typed: Typed, uploads: list[Upload]) -> Revision:
    settings = (form := _form(last)).answered(typed)
    removed = [file.name for file in last.files if f"remove-{file.id}" in typed]
    read_again = typed.get("then") == "read" or _is_old_draft(last)
    if not (uploads or removed or read_again or settings != exams.accepted_settings(last)):
        return last
    keep_files, reason = typed.get("keep_files") != "no", typed.get("reason", "")
    if not reason and last.exam.sign_offs:
        # An appeal's reason has been given beside its correction, and need not be typed twice.
        reason = "; ".join(dict.fromkeys(each.reason for each in form.new_corrections(typed)))
    amendment = revisions.Amendment(settings.model_dump_json(), uploads, keep_files, removed, read_again, reason)
    return revisions.revise(db, who, last, amendment, hold=True)


def _is_old_draft(revision: Revision) -> bool:
    """A draft from before an upgrade has no result to keep, so it is simply read again."""
    return not revision.jobs and exams.reading_of(revision).reader < READER


def _stale_page(request: Request, db: Session, exam_id: int, typed: Typed, why: str, waiting: list[File]) -> Response:
    """The latest form, with the corrections that were typed into an older one written out, so that none is lost."""
    latest = exams.revision(db, exam_id)
    seen = next((each for each in latest.exam.revisions if each.number == seen_in(typed)), latest)
    try:
        unsaved = [f"Not saved: {each}. Reason: {each.reason}" for each in _form(seen).new_corrections(typed)]
    except Refusal:
        unsaved = []
    refusal = Refusal(Problem(code="stale_form", message=message) for message in [why, *unsaved])
    still_fits = ("reason", "any-") if seen.files == latest.files else ("reason",)
    kept = {name: text for name, text in typed.items() if name.startswith(still_fits)}
    response = _check_page(request, latest, kept, refusal, waiting)
    response.status_code = 409
    return response


@router.post("/discard", needs="change", saved="The draft is discarded.")
def discard(db: Db, who: Who, last: Latest, submitted: Submitted) -> Response:
    """A second click finds the draft gone, which is what was wanted."""
    if not (last.jobs and seen_in(typed_in(submitted)) > last.number):
        revisions.discard(db, who, last, seen_in(typed_in(submitted)))
        db.commit()
    return to_tab(last.exam_id, "")


def _form(revision: Revision) -> CheckForm:
    problems, hashes = problems_of(revision), {f.name: f.sha256 for f in revision.files}
    return CheckForm(exams.reading_of(revision), problems, exams.settings_of(revision), hashes)


def _check_page(
    request: Request, revision: Revision, typed: Typed, refusal: Refusal | None = None, waiting: Sequence[File] = ()
) -> Response:
    form = _form(revision)
    # One change after sign-off may take several drafts, and needs its reason only once.
    fields = form.shown | refused_fields(revision) | {"reason": "" if revision.jobs else revision.reason} | dict(typed)
    shown: dict[str, Any] = {
        "form": form,
        "fields": fields,
        "rule_form": (rule_form := RuleForm.of(fields, form.reading)),
        "clauses": rule_form.in_words(form.settings) if has_rule(form.settings) and not revision.problems else [],
        "waiting": waiting,
        "is_old_draft": _is_old_draft(revision),
        "answers_given": answers_given(form.settings),
        "blanks": blanks,
        "roles": ROLES,
        "code_pages": CODE_PAGES,
        "most_fixes": MOST_FIXES,
        "models": MODEL_CHOICES,
    }
    return exam_page(request, View(revision, pseudonymous=False), "check.html", (), refusal, **shown)
