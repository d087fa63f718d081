"""What routes ask FastAPI for."""

import hmac
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Depends, Form, Path, Query, Request
from sqlalchemy.orm import Session
from starlette.datastructures import FormData, UploadFile

from app.accounts import roles
from app.accounts.credentials import Actor
from app.config import Config
from app.exams.series.reading import Reader
from app.exams.view import View
from app.jobs.queue import commit_and_send
from app.store import exams
from app.store.errors import NotNow
from app.store.tables import Revision
from app.web.errors import OldSignIn
from app.web.gate import once
from app.web.gate.rights import rights_of
from app.web.gate.unsent import Unsent
from app.web.gate.visitors import COOKIE, Visitor
from osce.exam.names import tidy
from osce.sheets import Upload, told_apart

Id = Annotated[int, Path(ge=1, lt=2**31)]
Was = Annotated[str | None, Form()]
Text = Annotated[str, Form(max_length=10_000)]
Number = Annotated[int, Query(ge=1, lt=2**31)]


def _session(request: Request) -> Iterator[Session]:
    """Routes commit for themselves: a commit here would come after the response had been sent."""
    with request.app.state.sessions() as db:
        yield db


Db = Annotated[Session, Depends(_session)]


async def _visitor(request: Request) -> Visitor:
    visitor: Visitor = request.state.visitor
    return visitor


Guest = Annotated[Visitor, Depends(_visitor)]


async def _actor(visitor: Guest) -> Actor:
    return visitor.actor


async def _config(request: Request) -> Config:
    config: Config = request.app.state.config
    return config


async def _commit(request: Request, db: Db) -> Callable[[], None]:
    return partial(commit_and_send, db, request.app.state.queue)


def _latest(exam_id: Id, db: Db) -> Revision:
    return exams.revision(db, exam_id)


def _in_force(exam_id: Id, db: Db) -> Revision:
    return exams.in_force(db, exam_id)


def shown(
    exam_id: Id,
    db: Db,
    visitor: Guest,
    revision: Annotated[int | None, Query(ge=1, lt=2**31, description="By default, the one in force.")] = None,
) -> View:
    return View(
        exams.revision(db, exam_id, revision) if revision else exams.in_force(db, exam_id), visitor.pseudonymous
    )


def _shown_or_draft(
    exam_id: Id,
    db: Db,
    visitor: Guest,
    revision: Annotated[int | None, Query(ge=1, lt=2**31, description="By default, the latest, draft or not.")] = None,
) -> View:
    return View(exams.revision(db, exam_id, revision), visitor.pseudonymous)


async def _form(request: Request) -> FormData:
    # Checking a large exam's sheets takes a field for each column and each maximum.
    return await request.form(max_fields=100_000)


Submitted = Annotated[FormData, Depends(_form)]
Who = Annotated[Actor, Depends(_actor)]
Configured = Annotated[Config, Depends(_config)]
Commit = Annotated[Callable[[], None], Depends(_commit)]
Latest = Annotated[Revision, Depends(_latest)]
"""For changing it. Whatever is shown of an exam comes from a `View`."""
InForce = Annotated[Revision, Depends(_in_force)]
Shown = Annotated[View, Depends(shown)]
ShownOrDraft = Annotated[View, Depends(_shown_or_draft)]


def _series_reader(db: Db, commit: Commit, who: Who) -> Reader:
    return Reader.of(db, commit, who)


SeriesReader = Annotated[Reader, Depends(_series_reader)]


async def admit_form(request: Request) -> once.Arrival:
    """Every page's route has this. It turns away a form from another site, and one that has already acted."""
    if request.method != "POST":
        return once.Arrival()
    form = await _form(request)
    visitor: Visitor | None = getattr(request.state, "visitor", None)
    token = visitor.form_token if visitor else None
    # What lacks a token altogether was never one of this site's forms, so it is not offered again.
    if "csrf" in form or not token:
        request.state.sent = Unsent.of(request, form)
    if token and not hmac.compare_digest(str(form.get("csrf", "")).encode(), token.encode()):
        raise OldSignIn
    return await once.admit(request, form, request.cookies.get(COOKIE, "") if visitor else "")


def _seen(revision: Annotated[int | None, Form(ge=1, lt=2**31)] = None) -> int | None:
    return revision


def _unchanged(revision: InForce, seen: Annotated[int | None, Depends(_seen)]) -> Revision:
    exams.check_seen(revision, seen)
    return revision


Arrived = Annotated[once.Arrival, Depends(admit_form)]
Unchanged = Annotated[Revision, Depends(_unchanged)]
"""The revision in force, if it is the one whose page the form was on."""


def readable(db: Session, who: Actor) -> list[View]:
    """Each exam that they may read, as it now stands and as they may see it."""
    own = roles.of_user(db, who.user_id)
    revisions = exams.latest_revisions(db, None if who.is_administrator else list(own))
    return [View(each, "read_names" not in rights_of(who, own.get(each.exam_id))) for each in revisions]


def read_uploads(parts: Sequence[object]) -> list[Upload]:
    """A browser sends a nameless part when no file was chosen, and may send a file's whole path."""
    files = [part for part in parts if isinstance(part, UploadFile) and part.filename]
    return told_apart(
        Upload(tidy(PureWindowsPath(file.filename or "").name)[-200:] or "upload", file.file.read()) for file in files
    )


def check_unchanged(was: str | None, now: str, what: str) -> None:
    """For a form that has no revision to go by. `was` is what its page showed."""
    if was not in (None, now):
        raise NotNow(f"{what} has changed since you opened this page. Look again, and retry.")
