"""A finding about one rater's gap between groups is the exam office's, until an officer chooses to release it."""

from pydantic import BaseModel, Field
from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.privacy import typed
from app.exams.view import View
from app.store import audit, exams
from app.store.errors import Missing
from app.store.tables import TypedText
from osce.findings.about_fairness import release_key
from osce.findings.finding import Finding


class Held(BaseModel):
    key: str = Field(description="The same in every revision that has this finding.")
    finding: Finding
    released: bool = Field(
        description="Whether every reader sees it, and the documents and the rater's letter have it."
    )


def held(view: View) -> list[Held]:
    """The findings that other readers see only once they are released. Show the list only to an officer."""
    findings = view.whole_result.findings if view.whole_result else []
    return [Held(key=key, finding=f, released=key in view.released) for f in findings if (key := release_key(f))]


def release(db: Session, who: Actor, view: View, key: str, released: bool) -> None:
    """Every reader can see the history, so it does not say whom the finding is about."""
    exam_id = view.revision.exam_id
    exams.lock(db, exam_id)
    if (found := next((each for each in held(view) if each.key == key), None)) is None:
        raise Missing("This revision has no such finding.")
    if found.released != released:
        db.execute(delete(TypedText).filter_by(exam_id=exam_id, kind="released", text=key))
        if released:
            typed.keep(db, exam_id, who, "released", key, shared=True)
        audit.record(db, who.name, "released finding" if released else "withheld finding", on=view.revision)
