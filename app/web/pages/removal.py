"""Deleting an exam that was never signed, and erasing one that was."""

from fastapi import Request, Response

from app.exams.record import removal
from app.exams.view import View
from app.store.tables import now
from app.web.dependencies import Db, InForce, Text, Unchanged, Who
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page
from app.web.rendering import redirect
from osce.exam.problems import require

router = Router(prefix="/exams/{exam_id}")


def delete_page(request: Request, last: InForce) -> Response:
    until = max((each.keep_until for each in last.exam.sign_offs), default=None)
    return exam_page(request, View(last, pseudonymous=False), "delete.html", keep_until=until, today=now().date())


@router.post("/delete", needs="change", saved="The exam is deleted.")
def delete(db: Db, who: Who, last: Unchanged, sure: Text = "") -> Response:
    require((sure, "Tick the box to say that you are sure."))
    removal.delete_unsigned(db, who.name, last.exam)
    return redirect("/")


@router.post("/erase", needs="administer", saved="The exam is erased.")
def erase(db: Db, who: Who, last: Unchanged, sure: Text = "", reason: Text = "") -> Response:
    require((sure, "Tick the box to say that you are sure."))
    removal.erase_signed(db, who.name, last.exam, reason)
    return redirect("/people#history")
