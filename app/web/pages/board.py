"""The committee's pages: the agenda, sign-off, documents and history, and removing an exam."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from app.accounts import roles
from app.exams import agenda, removal, signing, verification, what_if
from app.exams.view import View
from app.report.blocks.formats import moment
from app.report.blocks.kinds import Cell, Column, Table
from app.report.pages import places, verdict
from app.report.pages.agenda import decisions_part, standard_part
from app.report.pages.difference import difference
from app.report.pages.findings import picture, reviewed
from app.store import exams, records
from app.store.tables import now
from app.web.api.schemas import Event, RevisionInfo
from app.web.dependencies import Configured, Db, Guest, InForce, Number, Shown, Unchanged, Who
from app.web.pages.frame import exam_page, to_tab
from app.web.pages.reports import waiting
from app.web.rendering import redirect
from osce.exam.problems import require

Text = Annotated[str, Form(max_length=10_000)]
Seen = Annotated[int, Form(alias="revision")]
MaybeSeen = Annotated[int | None, Form(alias="revision")]
router = APIRouter(prefix="/exams/{exam_id}")


@router.get("/agenda")
def agenda_page(request: Request, db: Db, who: Who, view: Shown) -> Response:
    if response := waiting(request, view, "agenda"):
        return response
    result, raters = view.analysed(), places.rater_numbers(view.analysed())
    shown: dict[str, Any] = {
        "items": agenda.agenda(db, view, who),
        "pictures": {finding: picture(result, finding, raters) for finding in reviewed(result)},
        "obstacles": signing.obstacles(db, view),
        "has_masked_readers": bool(roles.under_pseudonyms(db, view.revision.exam_id)),
    }
    return exam_page(request, view, "agenda", "agenda.html", [standard_part(result), *decisions_part(result)], **shown)


@router.post("/comments")
def comment(db: Db, who: Who, view: Shown, key: Text, text: Text = "", seen: MaybeSeen = None) -> Response:
    agenda.remark(db, view, who, "comment", key, text, seen)
    db.commit()
    return to_tab(view.revision.exam_id, f"agenda#item-{key}")


@router.post("/outcomes")
def record_outcome(db: Db, who: Who, view: Shown, key: Text, text: Text = "", seen: MaybeSeen = None) -> Response:
    agenda.remark(db, view, who, "outcome", key, text, seen)
    db.commit()
    return to_tab(view.revision.exam_id, f"agenda#item-{key}")


@router.get("/sign-off")
def sign_off_page(request: Request, db: Db, view: Shown, config: Configured) -> Response:
    if response := waiting(request, view, "sign-off"):
        return response
    revision, earlier = view.revision, records.last_signed(view.revision, itself=False)
    blocks = (
        difference(what_if.between(View(earlier.revision, view.pseudonymous), view), would=False) if earlier else ()
    )
    shown: dict[str, Any] = {
        "result": view.analysed(),
        "rule": verdict.rule(view.analysed()),
        "files": view.files,
        "signed": signing.signed(view),
        "verification": verification.verify(revision) if revision.sign_off else None,
        "earlier": earlier.revision.number if earlier else None,
        "obstacles": signing.obstacles(db, view),
        "assumptions": [] if view.pseudonymous else signing.assumptions(db, view.revision),
        "keep_until": signing.usual_retention(config.retention_years),
    }
    return exam_page(request, view, "sign-off", "sign_off.html", blocks, **shown)


@router.post("/confirmations")
def confirm(db: Db, who: Who, last: InForce, seen: Seen) -> Response:
    signing.confirm(db, who.name, last, seen)
    db.commit()
    return to_tab(last.exam_id, "sign-off")


@router.post("/sign-off")
def sign(
    db: Db,
    config: Configured,
    visitor: Guest,
    last: InForce,
    seen: Seen,
    keep_until: Annotated[date, Form()],
    statement: Text = "",
) -> Response:
    signing.sign(
        db, visitor.actor, View(last, visitor.pseudonymous), seen, statement, keep_until, config.retention_years
    )
    db.commit()
    return to_tab(last.exam_id, "sign-off")


@router.get("/documents")
def documents_page(request: Request, view: Shown) -> Response:
    return waiting(request, view, "documents") or exam_page(request, view, "documents", "documents.html")


@router.get("/history")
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
    return exam_page(request, view, "history", "history.html", [events], revisions=RevisionInfo.all_of(view))


@router.get("/difference")
def difference_page(request: Request, db: Db, view: Shown, before: Number, after: Number) -> Response:
    found = what_if.between(
        *(View(exams.revision(db, view.revision.exam_id, n), view.pseudonymous) for n in (before, after))
    )
    back = f"History. This is revision {after} against revision {before}"
    return exam_page(request, view, "history", "report.html", difference(found, would=False), back=back)


@router.get("/delete")
def delete_page(request: Request, last: InForce) -> Response:
    until = max((each.keep_until for each in last.exam.sign_offs), default=None)
    return exam_page(
        request, View(last, pseudonymous=False), "delete", "delete.html", keep_until=until, today=now().date()
    )


@router.post("/delete")
def delete(db: Db, who: Who, last: Unchanged, sure: Text = "") -> Response:
    require((sure, "Tick the box to say that you are sure."))
    removal.delete_unsigned(db, who.name, last.exam)
    return redirect("/")


@router.post("/erase")
def erase(db: Db, who: Who, last: Unchanged, sure: Text = "", reason: Text = "") -> Response:
    require((sure, "Tick the box to say that you are sure."))
    removal.erase_signed(db, who.name, last.exam, reason)
    return redirect("/people#history")
