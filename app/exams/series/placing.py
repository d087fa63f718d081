"""An exam's series and date. They decide nothing, so changing them makes no revision and unsigns nothing."""

from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.jobs.series import refresh
from app.store import audit, exams, series
from app.store.tables import Exam, Revision
from osce.exam.choices.settings import Placing
from osce.exam.names import name_key, tidy
from osce.exam.words import day


def place(db: Session, who: Actor, on: Revision, placing: Placing | None) -> None:
    """What `placing` leaves out stays as it is. An exam in a series needs a date, and by default has its upload's."""
    if placing is None:
        return
    exams.lock(db, (exam := on.exam).id)
    db.refresh(exam, ["series", "series_key", "sat_on"])
    wanted = placing_of(exam).model_copy(update=placing.model_dump(exclude_unset=True))
    name = tidy(wanted.series or "") or None
    date = wanted.date or (exam.created_at.date() if name else None)
    if (name, date) == (exam.series, exam.sat_on):
        return
    if (key := name and name_key(name)) != exam.series_key:
        leave(db, exam)
    exam.series, exam.series_key, exam.sat_on = name, key, date
    where, when = (
        f"It is in the series “{name}”." if name else "It is in no series.",
        f" It was sat on {day(date)}." if date else "",
    )
    audit.record(db, who.name, "placed in series", where + when, on)
    refresh(db, key)


def placing_of(exam: Exam) -> Placing:
    return Placing(series=exam.series, date=exam.sat_on)


def leave(db: Session, exam: Exam) -> None:
    """Nothing that was worked out from the exam stays with the rest of its series."""
    if (key := exam.series_key) is None:
        return
    exam.series_key = None
    series.forget(db, key)
    if series.whole(db, key).sittings:
        refresh(db, key)
