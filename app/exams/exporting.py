"""An exam's layout for student records. Changing it makes no revision and unsigns nothing."""

from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.view import View
from app.store import audit, exams
from app.store.tables import Exam, Revision
from osce.exam.choices.export import Export
from osce.exam.words import listed
from osce.results.sitting import Sitting


def layout_of(exam: Exam) -> Export | None:
    return None if exam.export is None else Export.model_validate_json(exam.export)


def sitting_of(view: View) -> Sitting:
    return Sitting(view.analysed(), view.ratings, exams.reading_of(view.revision))


def adopt(db: Session, who: Actor, on: Revision, layout: Export | None) -> None:
    """Raises a `Refusal` if the revision cannot fill it. Until there is a result, that is not known."""
    if layout and (view := View(on, pseudonymous=False)).result:
        sitting_of(view).check(layout)
    exams.lock(db, on.exam_id)
    save(db, who, on, layout)


def save(db: Session, who: Actor, on: Revision, layout: Export | None) -> None:
    """None leaves it as it is."""
    if layout and layout != layout_of(on.exam):
        on.exam.export = layout.model_dump_json()
        columns = listed((column.heading for column in layout.columns), 30)
        codes = ", ".join(f"{name} “{code}”" for name, code in (layout.codes.model_dump() | layout.band_codes).items())
        audit.record(db, who.name, "changed export", f"Its columns are {columns}. Its codes are {codes}.", on)
