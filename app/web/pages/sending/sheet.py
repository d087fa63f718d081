"""What a reader's link opens: their own sheet or letter, with no sign-in. No request here changes anything."""

from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from app.exams.feedback.logos import as_address
from app.exams.sending import links
from app.web.dependencies import Db
from app.web.files.one_sheet import OneSheet, one_sheet
from app.web.gate.routes import Router
from app.web.rendering import download, page

router = Router(prefix="/sheet/{secret}")


def sheet_page(request: Request, sheet: OneSheet, pdf: str | None, until: str | None) -> Response:
    frame: dict[str, Any] = {"href": lambda _: "", "tab": "sheet", "may_change": False}
    return page(request, "sheet.html", sheet=sheet, logo=as_address(sheet.logo), pdf=pdf, until=until, **frame)


def _sheet_or_refusal(request: Request, db: Session, secret: str) -> tuple[OneSheet, str] | Response:
    if (link := links.opened(db, secret)) is None:
        return page(request, "sheet_ended.html", 404, is_replaced=False)
    if link.is_replaced:
        return page(request, "sheet_ended.html", 410, is_replaced=True)
    found = one_sheet(db, link.revision, link.audience, link.person), link.until
    db.commit()
    return found


@router.get("", needs="nothing")
def own_sheet(request: Request, db: Db, secret: str) -> Response:
    if isinstance(found := _sheet_or_refusal(request, db, secret), Response):
        return found
    return sheet_page(request, found[0], f"/sheet/{secret}/pdf", found[1])


# Mail scanners ask in this way, and may call a link broken if they are refused. The gate gives it the right of GET.
router.plain.add_api_route("", own_sheet, methods=["HEAD"])


@router.get("/pdf", needs="nothing")
async def own_pdf(request: Request, db: Db, secret: str) -> Response:
    if isinstance(found := await run_in_threadpool(_sheet_or_refusal, request, db, secret), Response):
        return found
    return download(f"{found[0].title}.pdf", await found[0].pdf(request.app.state.printer))
