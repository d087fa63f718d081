"""The layout of the export for student records."""

from app.exams import exporting
from app.web.dependencies import Db, InForce, Who
from app.web.gate.routes import Router
from osce.exam.choices.export import Export

router = Router(prefix="/exams/{exam_id}", tags=["documents"])


@router.get("/export", needs="change")
def get_export_layout(last: InForce) -> Export:
    """The exam's own layout or, until it has one, the default."""
    return exporting.layout_of(last.exam) or Export()


@router.put("/export", needs="change")
def set_export_layout(db: Db, who: Who, last: InForce, layout: Export) -> Export:
    """It makes no new revision, so a signed exam stays signed."""
    exporting.adopt(db, who, last, layout)
    db.commit()
    return layout
