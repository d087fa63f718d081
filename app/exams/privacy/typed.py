"""What people have typed about an exam, and which of it may reach a reader who is under pseudonyms.

No search of prose can find every name, so nothing is shared until its author says so.
"""

from collections.abc import Sequence

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.store.tables import Exam, TextKind, TypedText

Key = tuple[TextKind, int | None, str]


def keep(db: Session, exam_id: int, who: Actor, kind: TextKind, text: str, shared: bool = False) -> None:
    """Whoever sees no names has none to give away, so their text is `shared` from the start."""
    found = {"exam_id": exam_id, "kind": kind, "text": text} | ({} if kind == "flag" else {"user_id": who.user_id})
    if text and db.scalar(select(TypedText.id).filter_by(**found).limit(1)) is None:
        db.add(TypedText(exam_id=exam_id, user_id=who.user_id, kind=kind, text=text, shared=shared))


def of_author(db: Session, exam_id: int, who: Actor, with_flags: bool) -> Sequence[TypedText]:
    """The newest comes first. Raters' flags are for any of the exam's officers to share, whoever uploaded them."""
    own, is_flag = TypedText.user_id == who.user_id, TypedText.kind == "flag"
    query = select(TypedText).filter_by(exam_id=exam_id).where(or_(own, is_flag) if with_flags else own & ~is_flag)
    query = query.where(TypedText.kind != "released")
    return db.scalars(query.order_by(TypedText.created_at.desc(), TypedText.id.desc())).all()


def key(kind: TextKind, text: str, user_id: int | None = None) -> Key:
    """A remark is shared only by its own author, or a reader could uncover one by typing a guess at it."""
    return kind, user_id if kind == "remark" else None, text


def shared(exam: Exam) -> frozenset[Key]:
    return frozenset(key(row.kind, row.text, row.user_id) for row in exam.shared_texts)
