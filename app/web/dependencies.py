"""What routes ask FastAPI for."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request
from sqlalchemy.orm import Session
from starlette.datastructures import FormData, UploadFile

from app.jobs.queue import commit_and_send
from app.store import exams
from app.store.tables import Revision
from osce.names import tidy
from osce.sheets import Upload
from osce.sheets.grid import told_apart


def _session(request: Request) -> Iterator[Session]:
    """Routes commit for themselves: a commit here would come after the response had been sent."""
    with request.app.state.sessions() as db:
        yield db


Db = Annotated[Session, Depends(_session)]


def _commit(request: Request, db: Db) -> Callable[[], None]:
    return partial(commit_and_send, db, request.app.state.queue)


def _latest_revision(exam_id: Annotated[int, Path(ge=1, lt=2**31)], db: Db) -> Revision:
    for revision in exams.latest_revisions(db, exam_id):
        return revision
    raise HTTPException(404, "There is no such exam.")


async def _form(request: Request) -> FormData:
    # Checking a large exam's sheets takes a field for each column and each maximum.
    return await request.form(max_fields=100_000)


Submitted = Annotated[FormData, Depends(_form)]
Commit = Annotated[Callable[[], None], Depends(_commit)]
Latest = Annotated[Revision, Depends(_latest_revision)]


def read_uploads(parts: Sequence[object]) -> list[Upload]:
    """A browser sends a nameless part when no file was chosen, and may send a file's whole path."""
    files = [part for part in parts if isinstance(part, UploadFile) and part.filename]
    return told_apart(
        Upload(tidy(PureWindowsPath(file.filename or "").name)[-200:] or "upload", file.file.read()) for file in files
    )
