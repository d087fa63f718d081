"""Who has which role on an exam."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import audit
from app.store.errors import Missing
from app.store.tables import Member, Revision, Role, User
from osce.problems import require


def of_exam(db: Session, exam_id: int) -> Sequence[Member]:
    return db.scalars(select(Member).filter_by(exam_id=exam_id).order_by(Member.id)).all()


def of_user(db: Session, user_id: int | None) -> dict[int, Member]:
    """By exam."""
    return {member.exam_id: member for member in db.scalars(select(Member).filter_by(user_id=user_id))}


def give(db: Session, who: str, on: Revision, user: User, role: Role, pseudonyms: bool) -> None:
    require(
        (user.kind != "administrator", "An administrator can already do everything, and sees every name."),
        (not pseudonyms or role != "officer", "An officer handles the files, and so cannot work under pseudonyms."),
    )
    member = of_user(db, user.id).get(on.exam_id) or Member(exam_id=on.exam_id, user_id=user.id)
    member.role, member.pseudonyms = role, pseudonyms
    db.add(member)
    audit.record(db, who, "gave role", f"{user.name}: {role}{', under pseudonyms' if pseudonyms else ''}", on)


def take(db: Session, who: str, on: Revision, user: User) -> None:
    if (member := of_user(db, user.id).get(on.exam_id)) is None:
        raise Missing("They have no role on this exam.")
    db.delete(member)
    audit.record(db, who, "took role", user.name, on)
