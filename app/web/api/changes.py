"""Trying changes, adopting them, and comparing revisions."""

from pydantic import Field

from app.exams import revisions
from app.exams.trying import what_if
from app.exams.view import View
from app.store import exams
from app.web.api.schemas import Exam, RevisionInfo, Seen
from app.web.dependencies import Commit, Db, Guest, Id, InForce, Number, Shown, Who
from app.web.forms.settings import reusable_rule
from app.web.gate.routes import Router
from osce.exam.choices.changes import BorrowCuts
from osce.exam.choices.proposal import Proposal
from osce.exam.choices.settings import Settings
from osce.standard.difference import Difference

router = Router(prefix="/exams/{exam_id}", tags=["changes"])


class Adoption(Proposal, Seen):
    reason: str = Field(max_length=2000)


@router.post("/what-if", needs="read")
def preview_changes(view: Shown, proposal: Proposal) -> Difference:
    """Who would flip. Nothing is stored."""
    return what_if.preview(view, proposal)


@router.post("/changes", needs="change", status_code=202)
def adopt_changes(db: Db, commit: Commit, who: Who, last: InForce, adoption: Adoption) -> Exam:
    """Make a what-if into a new revision. Stan runs again only if marks are dropped."""
    revision = revisions.adopt(db, who, last, adoption, adoption.reason, adoption.revision)
    commit()
    return Exam.of(View(revision, pseudonymous=False))


@router.get("/revisions", needs="read")
def list_revisions(view: Shown) -> list[RevisionInfo]:
    return RevisionInfo.all_of(view)


@router.get("/difference", needs="read")
def compare_revisions(db: Db, visitor: Guest, exam_id: Id, before: Number, after: Number) -> Difference:
    """Who flipped between two revisions."""
    return what_if.between(*(View(exams.revision(db, exam_id, n), visitor.pseudonymous) for n in (before, after)))


@router.get("/rule", needs="read", response_model_exclude_defaults=True)
def get_rule(view: Shown) -> Settings:
    """This exam's whole pass rule, as the `settings` of another sitting."""
    return reusable_rule(view.settings or Settings())


@router.get("/cuts", needs="read")
def get_cuts(view: Shown) -> BorrowCuts:
    """This exam's cuts, as a change that a resit can adopt."""
    return what_if.cuts_of(view)
