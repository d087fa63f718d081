"""One reader's address and messages, and a list of addresses for many."""

from typing import Annotated, Any, Literal

from fastapi import Form, Query, Request, Response
from sqlalchemy.orm import Session

from app.accounts.mail.letters import plain_address
from app.accounts.mail.server import mail_server
from app.exams.sending import addresses, mailings
from app.exams.sending.readers import readers
from app.exams.sending.standing import Standing, standings
from app.exams.view import View
from app.store import exams
from app.store.tables import Audience
from app.web.dependencies import Arrived, Configured, Db, Submitted, Text, Was, Who, check_unchanged, read_uploads
from app.web.gate import saved
from app.web.gate.routes import Router
from app.web.pages.frame import to_tab, waiting
from app.web.pages.sending.outbox import Seen, To, ToSend, detail, person_path, sending_frame
from osce.exam.problems import require
from osce.sheets.lists.addresses import read_addresses

router = Router(prefix="/exams/{exam_id}/sending")
Person = Annotated[str, Query(max_length=1000)]
_DONE = {
    "address": "The address is saved.",
    "send": "Their message is in the outbox.",
    "withdraw": "Their link is withdrawn, and nothing is waiting to go to them.",
}


def person_page(request: Request, db: Db, view: ToSend, person: Person, to: To = "candidates") -> Response:
    if response := waiting(request, view):
        return response
    (standing,) = standings(db, view.revision, to, [person])
    return sending_frame(
        request, view, to, "sending_person.html", standing=standing, was=_state(standing), detail=detail
    )


def _state(standing: Standing) -> str:
    return f"{len(standing.messages)} {standing.reader.address}"


@router.post("/person", needs="change", saved="That is saved.")
def change_person(
    request: Request,
    db: Db,
    who: Who,
    view: ToSend,
    config: Configured,
    person: Person,
    revision: Seen,
    action: Annotated[Literal["address", "send", "withdraw"], Form()],
    to: To = "candidates",
    address: Text = "",
    was: Was = None,
) -> Response:
    """A second tab must not write to them again, nor put back an address that has been corrected."""
    exam_id = view.revision.exam_id
    exams.lock(db, exam_id)
    if action == "withdraw":
        mailings.withdraw(db, who.name, view.revision, to, [person])
    else:
        check_unchanged(was, _state(*standings(db, view.revision, to, [person])), "Their address or their mail")
    if action == "address":
        addresses.set_addresses(db, who.name, view.revision, to, {person: address})
    elif action == "send":
        mail_server(config)
        mailings.queue(db, who.name, exam_id, mailings.Selection(revision, to, "everyone", [person]), None, None)
    saved.say(request, _DONE[action])
    db.commit()
    return to_tab(exam_id, person_path(to, person))


def addresses_page(request: Request, db: Db, view: ToSend, to: To = "candidates") -> Response:
    return waiting(request, view) or _addresses_page(request, db, view, to)


def _addresses_page(request: Request, db: Session, view: View, to: Audience, **shown: Any) -> Response:
    lacking = [reader for reader in readers(db, view.revision, to).values() if reader.problem]
    shown = {"lacking": lacking, "person_path": person_path, "taken": None} | shown
    return sending_frame(request, view, to, "sending_addresses.html", **shown)


@router.post("/addresses", needs="change")
def upload_addresses(
    request: Request, db: Db, who: Who, view: ToSend, arrival: Arrived, submitted: Submitted, to: To = "candidates"
) -> Response:
    """The file is read and not kept. A row whose address is not one is passed over, and the page says whose it is."""
    uploads = read_uploads(submitted.getlist("files"))
    require((uploads, "Choose a file."))
    found = read_addresses(uploads, "rater" if to == "raters" else "candidate", list(readers(db, view.revision, to)))
    advice = f"It needs a row of headings, with a column for the {to} as the marks name them, and one for email."
    require((found, f"No address was found for any of this exam's {to}. {advice}"))
    usable = {person: text for person, text in found.items() if plain_address(text)}
    if not arrival.is_repeat:
        addresses.set_addresses(db, who.name, view.revision, to, usable)
        db.commit()
    return _addresses_page(request, db, view, to, taken=len(usable), passed_over=[p for p in found if p not in usable])
