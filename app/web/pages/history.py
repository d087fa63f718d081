"""An exam's history, and who is affected between two of its revisions."""

from fastapi import Request, Response

from app.exams.trying import what_if
from app.exams.view import View
from app.report.blocks.formats import moment
from app.report.blocks.kinds import Cell, Column, Table
from app.report.pages.sections.difference import difference
from app.store import exams
from app.web.api.schemas import Event, RevisionInfo
from app.web.dependencies import Db, Number, Shown
from app.web.pages.frame import exam_page


def history_page(request: Request, db: Db, view: Shown) -> Response:
    rows = [
        [
            Cell(moment(e.at)),
            Cell(e.who),
            Cell(e.action.capitalize()),
            Cell(str(e.revision), e.revision),
            Cell(e.detail),
        ]
        for e in Event.all_of(db, view)
    ]
    columns = [Column("When"), Column("Who"), Column("What"), Column("Revision", True), Column("Detail")]
    events = Table("history", columns, rows, "Everything that was done", "Nothing here can be changed or taken out.")
    return exam_page(request, view, "history.html", [events], revisions=RevisionInfo.all_of(view))


def difference_page(request: Request, db: Db, view: Shown, before: Number, after: Number) -> Response:
    found = what_if.between(
        *(View(exams.revision(db, view.revision.exam_id, n), view.pseudonymous) for n in (before, after))
    )
    back = f"History. This is revision {after} against revision {before}"
    return exam_page(request, view, "report.html", difference(found, would=False, result=view.result), back=back)
