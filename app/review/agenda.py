"""The findings as items of an agenda, with what the committee said and decided about each."""

import hashlib
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.review.view import View
from app.store import audit, exams, tables
from app.store.credentials import Actor
from app.store.errors import Missing, NotNow
from osce.findings import Finding
from osce.problems import require

GENERAL = "general"
MAX_REMARK_LENGTH = 4000


class Remark(BaseModel):
    kind: tables.RemarkKind
    text: str
    who: str
    created_at: datetime
    revision: int


class Item(BaseModel):
    key: str = Field(description="The same in every revision that has this finding, and for every reader.")
    title: str
    findings: list[Finding] = Field(description="None for the exam as a whole, or where the finding has since gone.")
    remarks: list[Remark] = []


def agenda(db: Session, view: View, reader: Actor) -> list[Item]:
    """The exam as a whole, then the findings, worst first, then remarks on findings that this revision lacks."""
    items = _items(view)
    remarks = select(tables.Remark).filter_by(exam_id=view.revision.exam_id).order_by(tables.Remark.id)
    for row in db.scalars(remarks):
        item = items.setdefault(row.key, Item(key=row.key, title=view.text(row.title), findings=[]))
        own = row.user_id is not None and row.user_id == reader.user_id
        remark = Remark.model_validate(row, from_attributes=True)
        item.remarks.append(remark if own else remark.model_copy(update={"text": view.text(row.text)}))
    return list(items.values())


def remark(db: Session, view: View, who: Actor, kind: tables.RemarkKind, key: str, text: str) -> None:
    require(
        (text.strip(), "Write something first."),
        (len(text) <= MAX_REMARK_LENGTH, f"Keep it to {MAX_REMARK_LENGTH:,} characters."),
    )
    if (item := _items(View(view.revision, pseudonymous=False)).get(key)) is None:
        raise Missing("This revision has no such finding.")
    exams.hold_in_force(db, view.revision)
    if kind == "outcome" and view.revision.sign_off:
        raise NotNow("This revision is signed, so nothing more can be decided about it. A comment can still be added.")
    about = {"exam_id": view.revision.exam_id, "revision": view.revision.number, "key": key, "title": item.title}
    db.add(tables.Remark(**about, kind=kind, text=text.strip(), who=who.name, user_id=who.user_id))
    audit.record(db, who.name, "commented" if kind == "comment" else "recorded outcome", item.title, view.revision)


def _items(view: View) -> dict[str, Item]:
    items = {GENERAL: Item(key=GENERAL, title="The exam as a whole", findings=[])}
    aliases = {} if view.pseudonymous or view.pseudonyms is None else view.pseudonyms.of["rater"]
    for finding in view.analysed().findings:
        if finding.topic not in ("board", "comparison"):
            # What is said of the files is withheld under pseudonyms, so only its kind can identify it.
            about = [] if finding.topic in ("input", "assumption") else [finding.subject or "", finding.station or ""]
            whose = [aliases.get(about[0], about[0]), about[1]] if finding.topic == "rater" else about
            key = hashlib.sha256(repr((finding.code, whose)).encode()).hexdigest()[:16]
            title = ": ".join(filter(None, (finding.title, " at ".join(dict.fromkeys(filter(None, about))))))
            items.setdefault(key, Item(key=key, title=title, findings=[])).findings.append(finding)
    return items
