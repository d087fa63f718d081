"""Signing in and out, and the one-time links that create the administrator or set a password."""

import re
from typing import Annotated

from fastapi import Form, Request, Response
from sqlalchemy.orm import Session

from app.accounts import credentials, users
from app.store.errors import Missing, TooManyGuesses
from app.store.tables import Credential, CredentialKind, User
from app.web.dependencies import Db
from app.web.gate.rights import rights_of
from app.web.gate.routes import Router
from app.web.gate.unsent import Unsent
from app.web.gate.visitors import COOKIE, Visitor, form_token, is_secure
from app.web.rendering import form_page, page, redirect
from osce.exam.problems import Refusal

Field = Annotated[str, Form(max_length=1000)]
_SPENT = (
    "This link has been used or has expired. Sign in, or ask an administrator for a new one. "
    "If there is none yet, restart the server."
)
_OWN_ADDRESS = r"(/[\w-][\w.-]*)+(\?[\w.=&%+-]*)?"
router = Router()


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def signed_in(request: Request, db: Session, user: User, destination: str, unsent: Unsent | None = None) -> Response:
    """With an `unsent` form, they are offered it again in place of the destination."""
    secret = credentials.issue(db, "session", user.name, user.id)
    db.commit()
    response = redirect(destination)
    if unsent:
        actor = credentials.as_actor(user)
        request.state.visitor = Visitor(actor, rights_of(actor, None), None, form_token(secret))
        response = page(request, "unsent.html", unsent=unsent)
    response.set_cookie(COOKIE, secret, httponly=True, samesite="lax", secure=is_secure(request))
    return response


@router.get("/sign-in", needs="nothing")
def sign_in_form(request: Request, db: Db, next: str = "/") -> Response:
    return page(request, "sign_in.html", has_users=users.has_users(db), next=next, email="", errors=[], unsent=None)


@router.post("/sign-in", needs="nothing")
def sign_in(
    request: Request,
    db: Db,
    email: Field = "",
    password: Field = "",
    next: Field = "/",
    unsent: Annotated[str, Form()] = "",
) -> Response:
    form, status, error = Unsent.parsed(unsent), 401, "The email address or the password is wrong."
    try:
        if user := users.authenticate(db, email, password, address_of(request)):
            return signed_in(request, db, user, next if re.fullmatch(_OWN_ADDRESS, next, re.ASCII) else "/", form)
    except TooManyGuesses as refusal:
        status, error = 429, str(refusal)
    return page(request, "sign_in.html", status, has_users=True, next=next, email=email, errors=[error], unsent=form)


@router.post("/sign-out", needs="sign_in")
def sign_out(request: Request, db: Db) -> Response:
    credentials.spend(db, "session", request.cookies.get(COOKIE, ""))
    db.commit()
    response = redirect("/sign-in")
    response.delete_cookie(COOKIE)
    return response


def _link(db: Session, kind: CredentialKind, secret: str, spend: bool = False) -> Credential:
    link = credentials.find(db, kind, secret)
    if link is None or (spend and not credentials.spend(db, kind, secret)):
        raise Missing(_SPENT)
    return link


def _form(
    request: Request, user: User | None, refusal: Refusal | None = None, name: str = "", email: str = ""
) -> Response:
    return form_page(
        request, "setup.html", refusal, user=user, name=name, email=email, shortest=users.MIN_PASSWORD_LENGTH
    )


@router.get("/setup/{secret}", needs="nothing")
def setup_form(request: Request, db: Db, secret: str) -> Response:
    _link(db, "setup", secret)
    return _form(request, None)


@router.post("/setup/{secret}", needs="nothing")
def setup(request: Request, db: Db, secret: str, name: Field = "", email: Field = "", password: Field = "") -> Response:
    _link(db, "setup", secret, spend=True)
    try:
        users.set_password(db, user := users.add_user(db, name, email, "administrator"), password)
    except Refusal as refusal:
        return _form(request, None, refusal, name, email)
    return signed_in(request, db, user, "/")


@router.get("/join/{secret}", needs="nothing")
def join_form(request: Request, db: Db, secret: str) -> Response:
    return _form(request, _link(db, "link", secret).user)


@router.post("/join/{secret}", needs="nothing")
def join(request: Request, db: Db, secret: str, password: Field = "") -> Response:
    user = _link(db, "link", secret, spend=True).user
    assert user is not None
    try:
        users.set_password(db, user, password)
    except Refusal as refusal:
        return _form(request, user, refusal)
    return signed_in(request, db, user, "/")
