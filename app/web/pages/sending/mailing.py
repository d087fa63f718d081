"""The last look before a mailing or a mail merge: who is in it, what they will read, and when."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args

from fastapi import Form, Request, Response

from app.accounts import users
from app.accounts.mail.server import mail_server
from app.exams.sending import links, mailings, timing
from app.exams.sending.mailings import MOST_DAYS, USUAL_DAYS, Selection
from app.exams.sending.standing import Whom, standings
from app.store.errors import NotNow
from app.store.tables import now
from app.web.dependencies import Arrived, Configured, Db, Text, Who
from app.web.files.mail_merge import mail_merge
from app.web.files.one_sheet import one_sheet
from app.web.gate import saved
from app.web.gate.routes import Router
from app.web.pages.frame import to_tab, waiting
from app.web.pages.sending.outbox import Seen, To, ToSend, back_to_outbox, cautions, detail, sending_frame
from app.web.pages.sending.sheet import sheet_page
from app.web.rendering import public_address
from osce.exam.problems import require

router = Router(prefix="/exams/{exam_id}/sending")
Days = Annotated[int, Form(ge=1, le=MOST_DAYS)]
Chosen = Annotated[Whom, Form()]


def check_page(request: Request, db: Db, who: Who, view: ToSend, config: Configured, to: To = "candidates") -> Response:
    mail_server(config)
    if view.revision.sign_off is None:
        return back_to_outbox(view.revision.exam_id, to)
    everyone, exam_id = standings(db, view.revision, to), view.revision.exam_id
    reachable = [each for each in everyone if not each.reader.problem]
    example = next((each for each in reachable if each.is_among("untold")), reachable[0] if reachable else None)
    zone = next((mailing.zone for mailing, _ in mailings.history(db, exam_id) if mailing.zone != "UTC"), "")
    link, until = links.link_to(public_address(request), "…"), now() + timedelta(USUAL_DAYS)
    test = next(iter(mailings.messages(db, exam_id, kind="test", audience=to)), None)
    own = users.user(db, who.user_id).email if who.user_id else ""
    usual = {"whom": "untold", "when": "now", "at": "", "zone": zone, "days": USUAL_DAYS}
    shown = {
        "sizes": {whom: sum(each.is_among(whom) for each in reachable) for whom in get_args(Whom)},
        "unaddressed": len(everyone) - len(reachable),
        "example": example and example.reader,
        "letter": example and links.letter(view.revision, to, example, link, until, zone or "UTC"),
        "sender": str(mail_server(config).sender),
        "test": test,
        "test_detail": test and detail(test),
        "zones": timing.zones(),
        "fields": usual | {"address": own or (test.address if test else "")},
    }
    return sending_frame(request, view, to, "sending_check.html", **shown | cautions(db, view, to))


@router.post("/check", needs="change", saved="That is in the outbox.")
def send(
    request: Request,
    db: Db,
    who: Who,
    view: ToSend,
    config: Configured,
    revision: Seen,
    to: To = "candidates",
    action: Annotated[Literal["test", "send"], Form()] = "send",
    address: Text = "",
    whom: Chosen = "untold",
    when: Annotated[Literal["now", "later"], Form()] = "now",
    at: Text = "",
    zone: Text = "UTC",
    days: Days = USUAL_DAYS,
) -> Response:
    mail_server(config)
    exam_id = view.revision.exam_id
    if action == "test":
        mailings.queue_test(db, who.name, exam_id, revision, to, address)
    else:
        mailings.queue(db, who.name, exam_id, Selection(revision, to, whom, days=days), _time(when, at), zone)
    saved.say(request, "The test is in the outbox." if action == "test" else "The messages are in the outbox.")
    db.commit()
    return to_tab(exam_id, f"sending/check?to={to}#test") if action == "test" else back_to_outbox(exam_id, to)


def _time(when: str, text: str) -> datetime | None:
    """Results that go early cannot be called back, so a time beside “now” is asked about."""
    if when == "now":
        require((not text, "You gave a time, but chose to send now. Choose “At a set time”, or clear the time."))
        return None
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        at = None
    require((at, "Give the date and the time at which to send."))
    return at


def merge_page(request: Request, db: Db, view: ToSend, to: To = "candidates") -> Response:
    if view.revision.sign_off is None:
        return back_to_outbox(view.revision.exam_id, to)
    everyone = standings(db, view.revision, to)
    sizes = {whom: sum(each.is_among(whom) for each in everyone) for whom in get_args(Whom)}
    shown: dict[str, Any] = {"sizes": sizes, "fields": {"whom": "untold", "days": USUAL_DAYS}}
    return sending_frame(request, view, to, "sending_merge.html", **shown | cautions(db, view, to))


@router.post("/merge", needs="change")
def merge(
    request: Request,
    db: Db,
    who: Who,
    view: ToSend,
    arrival: Arrived,
    revision: Seen,
    to: To = "candidates",
    whom: Chosen = "untold",
    days: Days = USUAL_DAYS,
) -> Response:
    asked = Selection(revision, to, whom, days=days)
    return mail_merge(request, db, who, view.revision.exam_id, asked, arrival.secret)


def preview_page(request: Request, db: Db, view: ToSend, to: To = "candidates", person: str | None = None) -> Response:
    """Just what a link would open. By default it is the first person's."""
    if response := waiting(request, view):
        return response
    if not (found := standings(db, view.revision, to, None if person is None else [person])):
        raise NotNow(f"This exam names no {to}.")
    return sheet_page(request, one_sheet(db, view.revision, to, found[0].reader.person), pdf=None, until=None)
