"""Mailings, the outbox, addresses and links."""

from datetime import datetime
from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from app.accounts import credentials
from app.accounts.mail.server import mail_server
from app.exams.sending import addresses, mailings
from app.exams.sending.readers import Problem, last_signed
from app.exams.sending.standing import Status, Whom, standings
from app.store.tables import Audience, MessageKind, MessageState
from app.web.api.schemas import Body
from app.web.dependencies import Configured, Db, Id, InForce, Who
from app.web.files.downloads import Download
from app.web.files.mail_merge import mail_merge
from app.web.gate.routes import Router

router = Router(prefix="/exams/{exam_id}", tags=["sending"])
People = Annotated[list[str] | None, Field(max_length=20_000, description="Only these. By default, anyone.")]


class _OfARevision(Body):
    revision: int = Field(ge=1, lt=2**31, description="It must be the last to have been signed.")
    to: Audience


class NewMerge(_OfARevision):
    whom: Whom = Field(
        default="untold",
        description="`untold` is those whom nothing has reached, and those whose result or address has changed since. "
        "`without_link` adds those whose link has expired or was withdrawn.",
    )
    people: People = None
    days: int = Field(default=mailings.USUAL_DAYS, ge=1, le=mailings.MOST_DAYS, description="How long a link lasts.")

    def selection(self) -> mailings.Selection:
        return mailings.Selection(self.revision, self.to, self.whom, self.people, self.days)


class NewMailing(NewMerge):
    at: datetime | None = Field(default=None, description="By default, now. With no offset, it needs a `zone`.")
    zone: str | None = Field(default=None, description="Such as `Europe/London`. Messages give their times in it.")


class NewTest(_OfARevision):
    address: str = Field(max_length=1000)


class Queued(BaseModel):
    id: int | None = Field(description="Of the mailing. It is null if there was nobody to write to.")
    queued: int
    without_address: list[str] = Field(description="Those who were left out for want of an address that can be used.")


class Mailing(BaseModel):
    id: int
    revision: int
    to: Audience
    who: str
    is_merge: bool
    send_at: datetime
    zone: str
    messages: dict[MessageState, int]


class Message(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: MessageKind
    mailing_id: int | None
    to: Audience | None = Field(validation_alias="audience")
    person: str | None
    address: str | None
    state: MessageState = Field(description="One that is `uncertain` may have gone, and is not sent again unasked.")
    error: str | None
    sent_at: datetime | None
    expires_at: datetime | None
    withdrawn_at: datetime | None


class Reader(BaseModel):
    person: str
    name: str | None
    address: str = Field(description="As it was given.")
    problem: Problem | None = Field(description="Why no mail can go to that address.")
    status: Status


class NewAddresses(Body):
    to: Audience
    addresses: dict[str, str] = Field(max_length=20_000, description="By person. A blank goes back to the files' own.")


class Withdrawal(Body):
    to: Audience
    people: People = None


class Count(BaseModel):
    count: int


@router.post("/mailings", needs="change", status_code=202)
def queue_mailing(db: Db, who: Who, config: Configured, last: InForce, new: NewMailing) -> Queued:
    """Asking twice writes to nobody twice, unless `whom` is `everyone`."""
    mailings.hold_signed(db, last.exam_id, new.revision)
    mail_server(config)
    queued = mailings.queue(db, who.name, last.exam_id, new.selection(), new.at, new.zone)
    db.commit()
    lacking = [reader.person for reader in queued.unaddressed]
    return Queued(id=queued.mailing.id if queued.mailing else None, queued=len(queued.readers), without_address=lacking)


@router.get("/mailings", needs="change")
def list_mailings(db: Db, last: InForce) -> list[Mailing]:
    return [
        Mailing.model_validate({**vars(mailing), "to": mailing.audience, "messages": counts})
        for mailing, counts in mailings.history(db, last.exam_id)
    ]


@router.post("/mailings/test", needs="change", status_code=202)
def queue_test_message(db: Db, who: Who, config: Configured, last: InForce, new: NewTest) -> Message:
    """It names nobody, and its link needs an officer's sign-in."""
    mail_server(config)
    message = mailings.queue_test(db, who.name, last.exam_id, new.revision, new.to, new.address)
    db.commit()
    return Message.model_validate(message)


@router.post("/mailings/{mailing_id}/cancel", needs="change")
def cancel_mailing(db: Db, who: Who, last: InForce, mailing_id: Id) -> Count:
    """Stops the messages that have not gone yet."""
    count = mailings.cancel(db, who.name, last, mailing_id)
    db.commit()
    return Count(count=count)


@router.get("/outbox", needs="change")
def list_messages(db: Db, last: InForce) -> list[Message]:
    """The newest first."""
    return [Message.model_validate(message) for message in mailings.messages(db, last.exam_id)]


@router.get("/readers", needs="change")
def list_readers(db: Db, last: InForce, to: Annotated[Audience, Query()] = "candidates") -> list[Reader]:
    """Those of the last revision to be signed or, until there is one, of that in force."""
    return [
        Reader(person=r.person, name=r.name, address=r.written, problem=r.problem, status=each.status)
        for each in standings(db, last_signed(db, last.exam_id) or last, to)
        for r in [each.reader]
    ]


@router.put("/addresses", needs="change")
def set_addresses(db: Db, who: Who, last: InForce, new: NewAddresses) -> Count:
    """It makes no new revision. Links that went to an address which this replaces stop working."""
    count = addresses.set_addresses(db, who.name, last_signed(db, last.exam_id) or last, new.to, new.addresses)
    db.commit()
    return Count(count=count)


@router.post("/withdrawals", needs="change")
def withdraw_links(db: Db, who: Who, last: InForce, withdrawal: Withdrawal) -> Count:
    """Ends their links, and stops any message that is waiting for them."""
    count = mailings.withdraw(db, who.name, last, withdrawal.to, withdrawal.people)
    db.commit()
    return Count(count=count)


@router.post("/mail-merge", needs="change", response_class=Download)
def make_mail_merge(request: Request, db: Db, who: Who, last: InForce, new: NewMerge) -> Response:
    """A CSV file of new links, which cannot be shown again. It needs no mail server."""
    return mail_merge(request, db, who, last.exam_id, new.selection(), credentials.new_secret())
