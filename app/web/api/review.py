"""The committee's review, sign-off, history, and removing an exam."""

from datetime import date
from typing import Literal

from fastapi import Request
from pydantic import BaseModel, Field

from app.exams import agenda
from app.exams.privacy import releasing, sharing
from app.exams.record import removal, signing, verification
from app.exams.view import View
from app.store import exams
from app.store.errors import NotNow
from app.store.records import Signed
from app.web.api.schemas import Body, Event, Progress, Seen
from app.web.dependencies import Configured, Db, Guest, Id, InForce, Latest, Shown, Who
from app.web.gate.routes import Router

router = Router(prefix="/exams/{exam_id}", tags=["review"])


class Agenda(BaseModel):
    revision: int
    obstacles: list[str] = Field(description="Why it cannot be signed. Empty if it can.")
    items: list[agenda.Item]


class NewRemark(Body):
    key: str = Field(default=agenda.GENERAL, description="Of an item of the agenda.")
    text: str
    revision: int | None = Field(default=None, ge=1, description="If given, it must still be the one in force.")


class Sharing(Body):
    shared: bool
    names: list[str] = Field(default=[], description="To share it, send back its `names`, to show that you saw them.")


class Release(Body):
    released: bool


class DocumentProgress(Progress):
    name: str
    revision: int | None
    state: Literal["waiting", "making", "done", "failed"]


class Signature(Seen):
    statement: str = Field(default="", max_length=2000)
    keep_until: date | None = Field(
        default=None, description="By default, and at least, the installation's retention period."
    )


class Erasure(Body):
    reason: str = Field(max_length=2000)


@router.get("/agenda", needs="read")
def get_agenda(db: Db, who: Who, view: Shown) -> Agenda:
    return Agenda(
        revision=view.revision.number, obstacles=signing.obstacles(db, view), items=agenda.agenda(db, view, who)
    )


@router.get("/releases", needs="change")
def list_releases(view: Shown) -> list[releasing.Held]:
    """The findings about one rater's gap between groups. Only officers see one until it is released."""
    return releasing.held(view)


@router.put("/releases/{key}", needs="change", status_code=204)
def release(db: Db, who: Who, view: Shown, key: str, choice: Release) -> None:
    releasing.release(db, who, view, key, choice.released)
    db.commit()


@router.post("/comments", needs="comment", status_code=204)
def comment(db: Db, who: Who, view: Shown, remark: NewRemark) -> None:
    agenda.remark(db, view, who, "comment", remark.key, remark.text, remark.revision)
    db.commit()


@router.post("/outcomes", needs="decide", status_code=204)
def record_outcome(db: Db, who: Who, view: Shown, remark: NewRemark) -> None:
    """What the committee decided about a finding. It changes no result by itself."""
    agenda.remark(db, view, who, "outcome", remark.key, remark.text, remark.revision)
    db.commit()


@router.get("/texts", needs="read_names")
def list_own_texts(db: Db, visitor: Guest, last: Latest) -> list[sharing.OwnText]:
    """What you have typed about this exam, with raters' flags if you are its officer, and what is shared."""
    return sharing.own_texts(db, last.exam, visitor.actor, "change" in visitor.rights)


@router.put("/texts/{text_id}", needs="read_names", status_code=204)
def share_text(db: Db, visitor: Guest, last: InForce, text_id: Id, choice: Sharing) -> None:
    """Show one of your texts to readers under pseudonyms, or hide it again."""
    sharing.share(db, last, visitor.actor, "change" in visitor.rights, [text_id], choice.shared, choice.names)
    db.commit()


@router.get("/documents", needs="read", tags=["documents"])
def list_documents_being_made(request: Request, last: Latest) -> list[DocumentProgress]:
    """How far each download of this exam has got, while this server is making it."""
    orders = request.app.state.printer.orders(last.exam_id)
    return [DocumentProgress.model_validate(order, from_attributes=True) for order in orders]


@router.post("/confirmations", needs="confirm", status_code=204)
def confirm_assumptions(db: Db, who: Who, last: InForce, seen: Seen) -> None:
    """Confirm every finding of that revision whose topic is `assumption`."""
    signing.confirm(db, who.name, last, seen.revision)
    db.commit()


@router.post("/sign-offs", needs="decide", status_code=201)
def sign_off(db: Db, visitor: Guest, config: Configured, last: InForce, signature: Signature) -> Signed | None:
    """Freeze the latest revision's standard and decisions."""
    view = View(last, visitor.pseudonymous)
    signing.sign(
        db,
        visitor.actor,
        view,
        signature.revision,
        signature.statement,
        signature.keep_until,
        config.retention_years,
    )
    db.commit()
    return signing.signed(view)


@router.get("/sign-offs", needs="read")
def list_sign_offs(db: Db, view: Shown) -> list[Signed | None]:
    return [
        signing.signed(View(each.revision, view.pseudonymous)) for each in exams.sign_offs(db, view.revision.exam_id)
    ]


@router.get("/verification", needs="read_names")
def verify(db: Db, view: Shown) -> list[verification.Verification]:
    """Check each signed revision's files, work its decisions out again, and say whether they agree."""
    if not (sign_offs := exams.sign_offs(db, view.revision.exam_id)):
        raise NotNow("This exam has not been signed.")
    return [verification.verify(each.revision) for each in sign_offs]


@router.get("/history", needs="read")
def get_history(db: Db, view: Shown) -> list[Event]:
    return Event.all_of(db, view)


@router.delete("", needs="change", status_code=204)
def delete_exam(db: Db, who: Who, last: Latest) -> None:
    """Delete an exam that has never been signed, whole."""
    removal.delete_unsigned(db, who.name, last.exam)


@router.post("/erasure", needs="administer", status_code=204)
def erase_exam(db: Db, who: Who, last: Latest, erasure: Erasure) -> None:
    """Erase a signed exam whose retention period has ended. The installation's history says that it was done."""
    removal.erase_signed(db, who.name, last.exam, erasure.reason)
