"""Accounts: everyone's for an administrator, one's own, and the roles on an exam."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy.orm import Session

from app.store import accounts, credentials, members
from app.store.credentials import Actor
from app.store.errors import NotNow
from app.store.tables import Role, User, UserKind
from app.web.api.schemas import Event
from app.web.dependencies import Db, Guest, Id, Latest, Shown, Who
from app.web.pages.frame import exam_page, to_tab
from app.web.pages.sign_in import Field, address_of, signed_in
from app.web.rendering import form_page, join_link, redirect
from osce.problems import Refusal, require

router = APIRouter()


def _people_page(request: Request, db: Session, refusal: Refusal | None = None, **shown: Any) -> Response:
    context = {"users": accounts.users(db), "events": Event.all_of(db, None), "link": None, "name": "", "email": ""}
    return form_page(request, "people.html", refusal, **context | shown)


@router.get("/people")
def people_page(request: Request, db: Db) -> Response:
    return _people_page(request, db)


@router.post("/people")
def invite(
    request: Request, db: Db, who: Who, kind: Annotated[UserKind, Form()], name: Field = "", email: Field = ""
) -> Response:
    try:
        user, secret = accounts.invite(db, who.name, name, email, kind)
    except Refusal as refusal:
        return _people_page(request, db, refusal, name=name, email=email)
    db.commit()
    return _people_page(request, db, link=(user.name, join_link(request, secret)))


@router.post("/people/{user_id}")
def change_account(db: Db, who: Who, user_id: Id, kind: Annotated[Literal[UserKind, "off"], Form()]) -> Response:
    user = accounts.user(db, user_id)
    accounts.change(db, who.name, user, user.kind if kind == "off" else kind, active=kind != "off")
    db.commit()
    return redirect("/people")


@router.post("/people/{user_id}/link")
def issue_link(request: Request, db: Db, who: Who, user_id: Id) -> Response:
    secret = accounts.new_link(db, who.name, user := accounts.user(db, user_id))
    db.commit()
    return _people_page(request, db, link=(user.name, join_link(request, secret)))


def _own(db: Session, who: Actor) -> User:
    if who.user_id is None:
        raise NotNow("This token has no account.")
    return accounts.user(db, who.user_id)


def _account_page(
    request: Request, db: Session, who: Actor, refusal: Refusal | None = None, token: str = ""
) -> Response:
    shown = {"tokens": credentials.tokens(db, who), "token": token, "shortest": accounts.MIN_PASSWORD_LENGTH}
    return form_page(request, "account.html", refusal, **shown)


@router.get("/account")
def account_page(request: Request, db: Db, who: Who) -> Response:
    return _account_page(request, db, who)


@router.post("/account/password")
def change_password(request: Request, db: Db, who: Who, old: Field = "", password: Field = "") -> Response:
    user = _own(db, who)
    try:
        require((accounts.authenticate(db, user.email, old, address_of(request)), "The present password is wrong."))
        accounts.set_password(db, user, password)
    except Refusal as refusal:
        return _account_page(request, db, who, refusal)
    return signed_in(request, db, user, "/")


@router.post("/account/sign-out")
def sign_out_everywhere(db: Db, who: Who) -> Response:
    credentials.revoke_all(db, _own(db, who).id, "session")
    db.commit()
    return redirect("/sign-in")


@router.post("/account/tokens")
def make_token(
    request: Request, db: Db, who: Who, days: Annotated[int, Form(ge=1, le=credentials.TOKEN_DAYS)], name: Field = ""
) -> Response:
    secret = accounts.make_token(db, who.name, name, who.user_id, days)
    db.commit()
    return _account_page(request, db, who, token=secret)


@router.post("/account/tokens/{token_id}/revoke")
def revoke_token(db: Db, who: Who, token_id: Id) -> Response:
    accounts.revoke_token(db, who, token_id)
    db.commit()
    return redirect("/account")


@router.get("/exams/{exam_id}/people")
def members_page(request: Request, db: Db, view: Shown, visitor: Guest) -> Response:
    others = [user for user in accounts.users(db) if user.active and user.kind != "administrator"]
    choices = {user.id: f"{user.name} ({user.email})" for user in others} if "administer" in visitor.rights else {}
    return exam_page(
        request, view, "people", "members.html", members=members.of_exam(db, view.revision.exam_id), users=choices
    )


@router.post("/exams/{exam_id}/people")
def set_role(
    db: Db,
    who: Who,
    last: Latest,
    user_id: Annotated[int, Form(ge=1, lt=2**31)],
    role: Annotated[Literal[Role, "none"], Form()],
    pseudonyms: Annotated[bool, Form()] = False,
) -> Response:
    if role == "none":
        members.take(db, who.name, last, accounts.user(db, user_id))
    else:
        members.give(db, who.name, last, accounts.user(db, user_id), role, pseudonyms)
    db.commit()
    return to_tab(last.exam_id, "people")
