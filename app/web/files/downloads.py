"""Files that leave the server, for pages and the API alike. Each download goes in the exam's history."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.feedback import comments
from app.exams.privacy.private_files import is_private
from app.exams.series.reading import Reader
from app.exams.view import View
from app.jobs.queue import commit_and_send
from app.report.blocks import csv_file
from app.report.blocks.kinds import Cell, Column, Table
from app.report.documents.dossier import Whom
from app.report.documents.workbook import decisions_csv
from app.store import audit, exams, records
from app.store.errors import Missing, NotAllowed, NotNow
from app.web.dependencies import Db, Guest, Id, Shown, Who
from app.web.files.dossiers import dossier_of
from app.web.files.one_sheet import OneSheet, numbered_sheet
from app.web.files.printer import Order
from app.web.files.years import with_years
from app.web.gate.routes import Router
from app.web.rendering import download


class Download(Response):
    media_type = "application/octet-stream"


router = Router(prefix="/exams/{exam_id}", default_response_class=Download)


def recorded(
    db: Session, who: Actor, view: View, what: str, content: bytes | Iterator[bytes], name: str = ""
) -> Response:
    name = name or _file_name(view, what)
    audit.record(db, who.name, "downloaded", what, view.revision)
    db.commit()
    return download(name, content)


def _file_name(view: View, what: str) -> str:
    revision = view.revision
    return f"exam-{revision.exam_id}-revision-{revision.number}-{records.state_of(revision)}-{what}"


async def _printed(request: Request, db: Session, who: Actor, view: View, what: str) -> Response:
    """While it waits, the request holds neither a thread nor a connection to the database."""

    def place_order() -> tuple[Order, str]:
        reader = Reader.of(db, partial(commit_and_send, db, request.app.state.queue), who)
        dossier = with_years(dossier_of(db, who, view, what), reader, view, what)
        placed = request.app.state.printer.order(view.revision.exam_id, what, dossier)
        name = _file_name(view, what)
        db.commit()
        return placed, name

    order, name = await run_in_threadpool(place_order)
    await order.made()
    response = await run_in_threadpool(recorded, db, who, view, what, order.chunks(), name)
    response.headers["Content-Length"] = str(order.size)
    return response


@router.get("/documents/{name}", needs="read")
async def get_document(
    request: Request,
    db: Db,
    who: Who,
    view: Shown,
    name: Literal["board-pack.pdf", "workbook.xlsx", "decisions.csv", "facets.txt", "tidy.csv"],
) -> Response:
    """Marked as a draft until its revision is signed. The answer comes once it has been made."""
    if name == "decisions.csv":
        return await run_in_threadpool(_decisions, db, who, view)
    return await _printed(request, db, who, view, name)


def _decisions(db: Session, who: Actor, view: View) -> Response:
    """It is no more work than a page."""
    content = decisions_csv(view.analysed(), records.state_of(view.revision), view.revision.number)
    return recorded(db, who, view, "decisions.csv", content)


@router.get("/feedback.zip", needs="read_names")
async def get_feedback(request: Request, db: Db, who: Who, view: Shown) -> Response:
    """A sheet for each candidate and a letter for each rater, as PDF.

    The header `Unread-Comments` says how many comments are on no sheet because they have not yet been approved.
    """
    unread = await run_in_threadpool(comments.left_unread, db, view)
    response = await _printed(request, db, who, view, "feedback.zip")
    response.headers["Unread-Comments"] = str(unread)
    return response


@router.get("/feedback/{whom}/{number}.pdf", needs="read_names")
async def get_one_sheet(request: Request, db: Db, who: Who, view: Shown, whom: Whom, number: Id) -> Response:
    """One candidate's sheet or one rater's letter, by its number in the zip. It has `Unread-Comments` too."""

    def gather() -> tuple[OneSheet, int]:
        sheet = numbered_sheet(db, view, whom, number)
        unread = comments.left_unread(db, view, sheet.name) if whom == "candidates" else 0
        db.commit()
        return sheet, unread

    sheet, unread = await run_in_threadpool(gather)
    content = await sheet.pdf(request.app.state.printer)
    response = await run_in_threadpool(recorded, db, who, view, f"feedback-{whom}-{number:04d}.pdf", content)
    response.headers["Unread-Comments"] = str(unread)
    return response


@router.get("/pseudonyms.csv", needs="read_names")
def get_pseudonyms(db: Db, who: Who, view: Shown) -> Response:
    """Whom each pseudonym stands for."""
    if view.pseudonyms is None:
        raise NotNow("There are no pseudonyms until the draft's problems are put right.")
    rows = [
        [Cell(alias), Cell(kind), Cell(name)]
        for kind, found in view.pseudonyms.of.items()
        for name, alias in found.items()
    ]
    table = Table("pseudonyms", [Column("Pseudonym"), Column("Is a"), Column("Name")], rows)
    return recorded(db, who, view, "pseudonyms.csv", csv_file.as_csv(table))


@router.get("/files/{file_id}", needs="read_names")
def get_file(db: Db, visitor: Guest, view: Shown, file_id: Id) -> Response:
    """An uploaded file, byte for byte. One that has a class list is only for those who may change the exam."""
    for file in exams.files_of(db, view.revision.exam_id, [file_id]):
        if "change" not in visitor.rights and is_private(view.revision.exam, file):
            raise NotAllowed("This file may hold a class list, so only the exam office can download it.")
        return recorded(db, visitor.actor, view, file.name, file.content, file.name)
    raise Missing("This exam has no such file.")
