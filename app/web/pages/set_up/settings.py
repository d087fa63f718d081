"""The page of an exam's settings and name, and its settings as files."""

from typing import Any

import tomli_w
from fastapi import Request, Response

from app.exams import revisions
from app.exams.series import placing
from app.exams.view import View
from app.store import exams
from app.web.dependencies import Commit, Db, Latest, SeriesReader, ShownOrDraft, Submitted, Who, check_unchanged
from app.web.files.downloads import recorded
from app.web.forms.rule import RuleForm
from app.web.forms.settings import (
    MODEL_CHOICES,
    applied,
    checked,
    current,
    fields_of,
    layout_of,
    placing_in,
    problems_of,
    refused_fields,
    reusable_rule,
    typed_in,
)
from app.web.gate import saved
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab
from osce.exam.choices.settings import Settings
from osce.exam.problems import Problem, Refusal

router = Router(prefix="/exams/{exam_id}")


def settings_form(request: Request, reader: SeriesReader, last: Latest) -> Response:
    settings, view = exams.settings_of(last), View(last, pseudonymous=False)
    fields = fields_of(settings) | refused_fields(last)
    form = RuleForm.of(fields, exams.reading_of(last))
    shown: dict[str, Any] = {
        "fields": fields,
        "known_series": list(reader.listed()),
        "models": MODEL_CHOICES,
        "rule_form": form,
        "problems": problems_of(last),
        "clauses": form.in_words(settings, view.result),
    }
    return exam_page(request, view, "settings.html", **shown)


@router.post("/settings", needs="change", saved="The settings are saved.")
def change_settings(request: Request, db: Db, commit: Commit, who: Who, last: Latest, submitted: Submitted) -> Response:
    typed = current(typed_in(submitted), last)
    revision, settings = last, checked(applied(typed, exams.settings_of(last)))
    if settings == exams.accepted_settings(last):
        saved.say(request, "The settings were already these, so there is no new revision.")
    else:
        amendment = revisions.Amendment(settings.model_dump_json(), reason=typed.get("reason", ""))
        revision = revisions.revise(db, who, last, amendment, hold=not last.jobs)
        if revision.problems and not last.problems:
            raise Refusal(Problem(**problem) for problem in revision.problems)
    commit()
    return to_tab(last.exam_id, "" if revision.jobs else "check")


@router.post("/name", needs="change", saved="The name is saved.")
def rename(db: Db, who: Who, last: Latest, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    check_unchanged(typed.get("was"), last.exam.name, "The exam's name")
    revisions.rename(db, who, last, typed.get("name", ""))
    db.commit()
    return to_tab(last.exam_id, "settings")


@router.post("/series", needs="change", saved="The series and the date are saved.")
def place_in_series(db: Db, commit: Commit, who: Who, last: Latest, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    placing.place(db, who, last, checked({"exam": placing_in(typed)}).exam)
    commit()
    return to_tab(last.exam_id, "years" if last.exam.series and last.jobs else "settings#series")


@router.get("/layout.toml", needs="read_names")
def layout_file(db: Db, who: Who, view: ShownOrDraft) -> Response:
    return recorded(db, who, view, "layout.toml", _toml(layout_of(exams.settings_of(view.revision))), "layout.toml")


@router.get("/rule.toml", needs="read_names")
def rule_file(db: Db, who: Who, view: ShownOrDraft) -> Response:
    return recorded(db, who, view, "rule.toml", _toml(reusable_rule(exams.settings_of(view.revision))), "rule.toml")


def _toml(settings: Settings) -> bytes:
    return tomli_w.dumps(settings.model_dump(exclude_defaults=True)).encode()
