"""Taking an exam away, whole: files, results, remarks and history. Only a line saying so is left."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.exams import rereading, view
from app.exams.privacy import known_people
from app.exams.sending import readers
from app.exams.series import placing
from app.exams.trying import what_if
from app.store import audit, database, exams, records
from app.store.errors import NotNow
from app.store.tables import Exam, now
from osce.exam.problems import require


def delete_unsigned(db: Session, who: str, exam: Exam) -> None:
    exams.lock(db, exam.id)
    if exams.sign_offs(db, exam.id):
        raise NotNow("This exam has been signed. Only an administrator can erase it, once its retention period ends.")
    audit.record(db, who, "deleted exam", f"Exam {exam.id}, uploaded on {exam.created_at:%Y-%m-%d}.")
    _remove(db, exam)


def erase_signed(db: Session, who: str, exam: Exam, reason: str) -> None:
    require((reason.strip(), "Give a reason, such as the retention policy."))
    exams.lock(db, exam.id)
    if not (sign_offs := exams.sign_offs(db, exam.id)):
        raise NotNow("This exam has not been signed, so delete it instead.")
    if (until := max(each.keep_until for each in sign_offs)) > now().date():
        raise NotNow(f"This exam must be kept until {until.day} {until:%B %Y}.")
    last = sign_offs[-1]
    detail = (
        f"Exam {exam.id}, “{exam.name}”, signed by {last.who} on {last.created_at:%Y-%m-%d}. Reason: {reason.strip()}"
    )
    audit.record(db, who, "erased exam", detail)
    _remove(db, exam)


def _remove(db: Session, exam: Exam) -> None:
    placing.leave(db, exam)
    db.execute(delete(Exam).where(Exam.id == exam.id))
    db.commit()
    database.forget_deleted(db)
    view.forget()
    what_if.forget()
    known_people.forget()
    readers.forget()
    records.signed.cache_clear()
    rereading.read_differently.cache_clear()
