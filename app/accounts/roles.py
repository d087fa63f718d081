"""Who has which role on an exam."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import audit
from app.store.errors import Missing
from app.store.tables import ExamRole, Member, Revision, User
from osce.exam.problems import require


def of_exam(db: Session, exam_id: int) -> Sequence[Member]:
    """The members with active accounts. One that is switched off keeps its role, in case it is switched on again."""
    query = select(Member).filter_by(exam_id=exam_id).join(Member.user).where(User.active)
    return db.scalars(query.order_by(Member.id)).all()


def sees_pseudonyms(member: Member) -> bool:
    """Someone who has been made an administrator sees every name, whatever their role says."""
    return member.pseudonyms and member.user.kind != "administrator"


def under_pseudonyms(db: Session, exam_id: int) -> list[str]:
    """The names of the exam's readers who are."""
    return [member.user.name for member in of_exam(db, exam_id) if sees_pseudonyms(member)]


def of_user(db: Session, user_id: int | None) -> dict[int, Member]:
    """The roles that one user has, by the id of the exam."""
    return {member.exam_id: member for member in db.scalars(select(Member).filter_by(user_id=user_id))}


def give(db: Session, who: str, on: Revision, user: User, role: ExamRole, pseudonyms: bool | None) -> None:
    """Unless `pseudonyms` is given, they go on seeing what they saw."""
    member = of_user(db, user.id).get(on.exam_id) or Member(exam_id=on.exam_id, user_id=user.id, pseudonyms=False)
    pseudonyms = member.pseudonyms if pseudonyms is None else pseudonyms
    require(
        (user.kind != "administrator", "An administrator can already do everything, and sees every name."),
        (not pseudonyms or role != "officer", "An officer handles the files, and so cannot work under pseudonyms."),
    )
    member.role, member.pseudonyms = role, pseudonyms
    db.add(member)
    audit.record(
        db, who, "gave role", f"{user.name}: {role}{', under pseudonyms' if pseudonyms else ', seeing names'}", on
    )


def take(db: Session, who: str, on: Revision, user: User) -> None:
    if (member := of_user(db, user.id).get(on.exam_id)) is None:
        raise Missing("They have no role on this exam.")
    db.delete(member)
    audit.record(db, who, "took role", user.name, on)
