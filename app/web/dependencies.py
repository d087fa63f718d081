"""What routes ask FastAPI for."""

import hmac
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request
from sqlalchemy.orm import Session
from starlette.datastructures import FormData, UploadFile

from app.config import Config
from app.jobs.queue import commit_and_send
from app.review.view import View
from app.store import exams, members
from app.store.credentials import Actor
from app.store.tables import Revision
from app.web import policy
from app.web.access import Visitor
from osce.names import tidy
from osce.sheets import Upload, told_apart

Id = Annotated[int, Path(ge=1, lt=2**31)]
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


def _shown(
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
Shown = Annotated[View, Depends(_shown)]
ShownOrDraft = Annotated[View, Depends(_shown_or_draft)]


async def check_form_token(request: Request) -> None:
    """Against forms sent from other sites. Every page's route has this."""
    visitor: Visitor | None = getattr(request.state, "visitor", None)
    if request.method == "POST" and visitor and visitor.form_token:
        given = str((await _form(request)).get("csrf", ""))
        if not hmac.compare_digest(given.encode(), visitor.form_token.encode()):
            raise HTTPException(403, "This form is from before you signed in, so nothing was changed. Open it again.")


def readable(db: Session, who: Actor) -> list[View]:
    """Each exam that they may read, as it now stands and as they may see it."""
    own = members.of_user(db, who.user_id)
    revisions = exams.latest_revisions(db, None if who.is_administrator else list(own))
    return [View(each, "read_names" not in policy.rights_of(who, own.get(each.exam_id))) for each in revisions]


def read_uploads(parts: Sequence[object]) -> list[Upload]:
    """A browser sends a nameless part when no file was chosen, and may send a file's whole path."""
    files = [part for part in parts if isinstance(part, UploadFile) and part.filename]
    return told_apart(
        Upload(tidy(PureWindowsPath(file.filename or "").name)[-200:] or "upload", file.file.read()) for file in files
    )
