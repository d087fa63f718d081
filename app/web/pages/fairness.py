"""The Fairness page, with the part that only the exam office sees."""

from typing import Annotated

from fastapi import Form, Request, Response

from app.exams.privacy import releasing
from app.report.pages.fairness import fairness, what_if
from app.report.pages.sections.raters.habits import for_the_office
from app.web.dependencies import Db, Guest, Shown, Text, Who
from app.web.gate import saved
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab, waiting

router = Router(prefix="/exams/{exam_id}")


def fairness_page(request: Request, view: Shown, visitor: Guest) -> Response:
    if response := waiting(request, view):
        return response
    blocks, held = list(fairness(result := view.analysed())), []
    if "change" in visitor.rights and view.whole_result:
        blocks += for_the_office(view.whole_result)
        held = [(each, what_if(result, each.finding)) for each in releasing.held(view)]
    return exam_page(request, view, "fairness.html", blocks, held=held)


@router.post("/releases", needs="change", saved="Your choice is saved.")
def release(request: Request, db: Db, who: Who, view: Shown, key: Text, released: Annotated[bool, Form()]) -> Response:
    releasing.release(db, who, view, key, released)
    saved.say(request, "The finding is released." if released else "The finding is withheld again.")
    db.commit()
    return to_tab(view.revision.exam_id, "fairness#office")
