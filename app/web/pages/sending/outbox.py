"""The page that says who has been told, what is waiting and what failed."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Form, Query, Request, Response
from sqlalchemy.orm import Session

from app.accounts.mail.server import why_mail_is_off
from app.exams.feedback import comments
from app.exams.sending import mailings, timing
from app.exams.sending.readers import last_signed
from app.exams.sending.standing import Standing, Status, standings
from app.exams.view import View
from app.report.blocks.kinds import Cell, Column, Table, Tone
from app.store import audit, exams
from app.store.tables import Audience, Message, now
from app.web.dependencies import Db, Id, Text, Who
from app.web.files.mail_merge import PROBLEMS
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab, waiting
from app.web.rendering import public_address
from osce.exam.problems import require
from osce.exam.words import counted
from osce.runtime.time_left import roughly

router = Router(prefix="/exams/{exam_id}/sending")
STATUSES: dict[Status, tuple[str, Tone]] = {
    "failed": ("Failed", "fail"),
    "uncertain": ("May have gone", "fail"),
    "changed": ("Changed since told", "none"),
    "readdressed": ("New address", "none"),
    "unsent": ("Not sent", "none"),
    "waiting": ("Waiting", "none"),
    "withdrawn": ("Withdrawn", "none"),
    "expired": ("Expired", "none"),
    "merged": ("In a mail merge", "pass"),
    "sent": ("Sent", "pass"),
}
"""In the order in which they need the office's attention."""


def _standing_view(exam_id: Id, db: Db) -> View:
    return View(last_signed(db, exam_id) or exams.in_force(db, exam_id), pseudonymous=False)


ToSend = Annotated[View, Depends(_standing_view)]
"""The last revision to be signed or, until there is one, that in force, so that addresses can be got ready."""
To = Annotated[Audience, Query()]
Seen = Annotated[int, Form(ge=1, lt=2**31)]


def sending_frame(request: Request, view: View, to: Audience, template: str, **shown: Any) -> Response:
    shared: dict[str, Any] = {
        "to": to,
        "noun": to.removesuffix("s"),
        "why_off": why_mail_is_off(request.app.state.config),
        "is_signed": view.revision.sign_off is not None,
        "links_start": public_address(request),
        "has_public_url": request.app.state.config.public_url is not None,
        "local": timing.local,
        "statuses": STATUSES,
        "problems": PROBLEMS,
    }
    return exam_page(request, view, template, shown.pop("blocks", ()), **shared | shown)


def back_to_outbox(exam_id: int, to: Audience) -> Response:
    return to_tab(exam_id, f"sending?to={to}")


def cautions(db: Session, view: View, to: Audience) -> dict[str, Any]:
    """What an officer should know before anything more goes out."""
    sign_off, restored = view.revision.sign_off, audit.last_time(db, "restored")
    unread = comments.left_unread(db, view) if to == "candidates" else 0
    return {
        "unread": unread,
        "restored": restored if sign_off and restored and restored > sign_off.created_at else None,
    }


def outbox_page(request: Request, db: Db, view: ToSend, to: To = "candidates") -> Response:
    if response := waiting(request, view):
        return response
    everyone = standings(db, view.revision, to)
    untold = [each for each in everyone if each.is_among("untold")]
    waits = [each.latest for each in everyone if each.status == "waiting" and each.latest]
    shown: dict[str, Any] = {
        "blocks": [_table(everyone, to)],
        "everyone": len(everyone),
        "counts": Counter(each.status for each in everyone),
        "untold": len(untold),
        "ready": sum(not each.reader.problem for each in untold),
        "unaddressed": sum(bool(each.reader.problem) for each in everyone),
        "links": sum(each.has_link for each in everyone),
        "delay": next((message.error for message in waits if message.error), None),
        "is_going": any(each.is_going for each in everyone),
        "time_left": _time_left(everyone),
        "goes_at": _set_time(waits),
        "mailings": [each for each in mailings.history(db, view.revision.exam_id) if each[0].audience == to],
    }
    return sending_frame(request, view, to, "sending.html", **shown | cautions(db, view, to))


def _time_left(everyone: list[Standing]) -> str | None:
    """For the messages that are going, at the pace of the last minute's."""
    at, going = now(), sum(each.is_going for each in everyone)
    ages = [(at - m.sent_at).total_seconds() for each in everyone for m in each.messages if m.sent_at]
    lately = [age for age in ages if age < 60]
    return roughly(going * max(lately) / len(lately)) if going and len(lately) > 1 else None


def _set_time(waiting: list[Message]) -> str | None:
    """When they go, if they all wait for one time that is still to come."""
    times = {(each.mailing.send_at, each.mailing.zone) for each in waiting if each.mailing}
    return timing.local(*min(times)) if len(times) == 1 and min(times)[0] > now() else None


def _table(everyone: list[Standing], to: Audience) -> Table:
    order = list(STATUSES)
    worst_first = sorted(everyone, key=lambda each: (not each.reader.problem, order.index(each.status)))
    columns = [Column(to.removesuffix("s").capitalize()), Column("Address"), Column("Status"), Column("Detail")]
    note = "Choose someone to correct their address, to see their sheet, to write again or to withdraw their link."
    return Table(f"outbox-{to}", columns, [list(_row(each, to)) for each in worst_first], note=note, searchable=True)


def _row(standing: Standing, to: Audience) -> Iterator[Cell]:
    reader, (status, tone) = standing.reader, STATUSES[standing.status]
    yield Cell(reader.label, path=person_path(to, reader.person))
    problem = PROBLEMS.get(reader.problem or "", "")
    yield Cell(reader.written, aside=problem.lower()) if reader.written else Cell(problem)
    yield Cell(status, tone=tone)
    yield Cell(detail(standing.latest) if standing.latest else "")


def person_path(to: Audience, person: str) -> str:
    return f"sending/person?{urlencode({'to': to, 'person': person})}"


def detail(message: Message) -> str:
    zone = message.mailing.zone if message.mailing else "UTC"
    if message.state == "waiting" and message.error:
        return f"{message.error} It will be tried again."
    if message.state == "waiting":
        is_set = message.mailing and message.mailing.send_at > now()
        return f"It goes on {timing.local(message.next_try_at, zone)}." if is_set else ""
    if message.state == "failed" and message.attempts > 1:
        return f"{message.error} That was after {counted(message.attempts, 'attempt')}."
    return message.error or (timing.local(message.sent_at, zone) if message.sent_at else "")


@router.post("/mailings/{mailing_id}/cancel", needs="change", saved="What was waiting is cancelled.")
def cancel_mailing(db: Db, who: Who, view: ToSend, mailing_id: Id, to: To = "candidates") -> Response:
    mailings.cancel(db, who.name, view.revision, mailing_id)
    db.commit()
    return back_to_outbox(view.revision.exam_id, to)


@router.post("/withdraw", needs="change", saved="Every link is withdrawn.")
def withdraw_all(db: Db, who: Who, view: ToSend, to: To = "candidates", sure: Text = "") -> Response:
    require((sure, "Tick the box to say that you are sure."))
    mailings.withdraw(db, who.name, view.revision, to, None)
    db.commit()
    return back_to_outbox(view.revision.exam_id, to)
