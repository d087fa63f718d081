"""The export for student records, for pages and the API alike."""

from typing import Literal

from fastapi import Response

from app.exams import exporting
from app.exams.view import View
from app.report.blocks.kinds import Table
from app.report.documents.student_records import as_file, records_table
from app.store import exams
from app.web.dependencies import Db, Shown, Who
from app.web.files.downloads import Download, recorded
from app.web.gate.routes import Router
from osce.exam.choices.export import Export
from osce.results.sitting import Sitting
from osce.sheets.lists.columns import lists_in

router = Router(prefix="/exams/{exam_id}", default_response_class=Download)


def table_of(view: View, sitting: Sitting, layout: Export) -> Table:
    """A class list's file is fetched only if one of its columns is wanted."""
    is_wanted = any(column.holds == "class_list" for column in layout.columns)
    names = {sheet.file for sheet in lists_in(sitting.reading) if is_wanted}
    return records_table(layout, sitting, exams.uploads_of([f for f in view.revision.files if f.name in names]))


@router.get("/export/{name}", needs="change")
def get_export(db: Db, who: Who, view: Shown, name: Literal["student-records.csv", "student-records.xlsx"]) -> Response:
    """The results in the exam's own layout. The file's name says draft until its revision is signed."""
    layout = exporting.layout_of(view.revision.exam) or Export()
    return recorded(db, who, view, name, as_file(name, table_of(view, exporting.sitting_of(view), layout), layout))
