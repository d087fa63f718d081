"""The forms that start, stop and restart an exam's jobs."""

from typing import Annotated

from fastapi import Form, Response

from app.exams import revisions
from app.jobs import scheduling
from app.store.tables import JobKind
from app.web.dependencies import Commit, Db, Unchanged, Who
from app.web.gate.routes import Router
from app.web.pages.frame import to_tab
from app.web.pages.menu import TABS

Only = Annotated[JobKind | None, Form()]
Tab = Annotated[str, Form()]
router = Router(prefix="/exams/{exam_id}")


@router.post("/compare", needs="change", saved="The comparison has been asked for.")
def compare(db: Db, commit: Commit, who: Who, last: Unchanged) -> Response:
    revisions.compare(db, who, last)
    commit()
    return to_tab(last.exam_id, "comparison")


@router.post("/cancel", needs="change", saved="The work is cancelled.")
def cancel(db: Db, commit: Commit, who: Who, last: Unchanged, job: Only = None, tab: Tab = "") -> Response:
    scheduling.cancel(db, who.name, last, job)
    commit()
    return to_tab(last.exam_id, tab if tab in TABS else "")


@router.post("/retry", needs="change", saved="The work has been asked for again.")
def retry(db: Db, commit: Commit, who: Who, last: Unchanged, job: Only = None, tab: Tab = "") -> Response:
    scheduling.retry(db, who.name, last, job)
    commit()
    return to_tab(last.exam_id, tab if tab in TABS else "")
