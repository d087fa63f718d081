"""Files that leave the server, for pages and the API alike. Each download goes in the exam's history."""

from collections.abc import Iterator
from typing import Literal

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from app.report import csv_file
from app.report.blocks import Cell, Column, Table
from app.report.documents import DOCUMENTS, feedback_zip
from app.report.documents.dossier import Dossier, Minute, Signature
from app.review import agenda, signing
from app.review.view import View
from app.store import audit, exams
from app.store.credentials import Actor
from app.store.errors import Missing, NotNow
from app.web.dependencies import Configured, Db, Id, Shown, Who
from app.web.rendering import download


class Download(Response):
    media_type = "application/octet-stream"


router = APIRouter(prefix="/exams/{exam_id}", default_response_class=Download)


def recorded(
    db: Session, who: Actor, view: View, what: str, content: bytes | Iterator[bytes], name: str = ""
) -> Response:
    revision = view.revision
    audit.record(db, who.name, "downloaded", what, revision)
    db.commit()
    state = "signed" if revision.sign_off else "draft"
    return download(name or f"exam-{revision.exam_id}-revision-{revision.number}-{state}-{what}", content)


def dossier_of(db: Session, who: Actor, view: View) -> Dossier:
    revision, signed = view.revision, signing.signed(view)
    minutes = [
        Minute(item.title, remark.kind == "outcome", remark.text, remark.who)
        for item in agenda.agenda(db, view, who)
        for remark in item.remarks
        if signed is None or remark.created_at <= signed.signed_at
    ]
    later = [
        each.revision.number for each in exams.sign_offs(db, revision.exam_id) if each.revision.number > revision.number
    ]
    return Dossier(
        name=view.text(revision.exam.name),
        result=view.analysed(),
        files={name: digest for _, name, digest in view.files},
        revision=revision.number,
        simulated=revision.exam.simulated,
        signature=None
        if signed is None
        else Signature(signed.signed_by, signed.signed_at, signed.statement, max(later, default=None)),
        minutes=minutes,
    )


@router.get("/documents/{name}")
def get_document(
    db: Db, who: Who, view: Shown, config: Configured, name: Literal["board-pack.pdf", "workbook.xlsx", "decisions.csv"]
) -> Response:
    """Marked as a draft until its revision is signed."""
    return recorded(db, who, view, name, DOCUMENTS[name](dossier_of(db, who, view), config.cache_dir))


@router.get("/feedback.zip")
def get_feedback(db: Db, who: Who, view: Shown, config: Configured) -> Response:
    """A sheet for each candidate and a letter for each rater, as PDF."""
    return recorded(db, who, view, "feedback.zip", feedback_zip(dossier_of(db, who, view), config.cache_dir))


@router.get("/pseudonyms.csv")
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


@router.get("/files/{file_id}")
def get_file(db: Db, who: Who, view: Shown, file_id: Id) -> Response:
    """An uploaded file, byte for byte."""
    for file in exams.files_of(db, view.revision.exam_id, [file_id]):
        return recorded(db, who, view, file.name, file.content, file.name)
    raise Missing("This exam has no such file.")
