"""Signing in and out, and the one-time links that create the administrator or set a password."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy.orm import Session

from app.store import accounts, credentials
from app.store.errors import Missing
from app.store.tables import Credential, CredentialKind, User
from app.web.access import COOKIE, is_secure
from app.web.dependencies import Db
from app.web.rendering import form_page, page, redirect
from osce.problems import Refusal

Field = Annotated[str, Form(max_length=1000)]
_SPENT = (
    "This link has been used or has expired. Sign in, or ask an administrator for a new one. "
    "If there is none yet, restart the server."
)
router = APIRouter()


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def signed_in(request: Request, db: Session, user: User, destination: str) -> Response:
    secret = credentials.issue(db, "session", user.name, user.id)
    db.commit()
    response = redirect(destination)
    response.set_cookie(COOKIE, secret, httponly=True, samesite="lax", secure=is_secure(request))
    return response


@router.get("/sign-in")
def sign_in_form(request: Request, db: Db, next: str = "/") -> Response:
    return page(request, "sign_in.html", has_users=accounts.has_users(db), next=next, email="", errors=[])


@router.post("/sign-in")
def sign_in(request: Request, db: Db, email: Field = "", password: Field = "", next: Field = "/") -> Response:
    if user := accounts.authenticate(db, email, password, address_of(request)):
        return signed_in(request, db, user, next if re.fullmatch(r"(/[\w-]+)+", next, re.ASCII) else "/")
    errors = ["The email address or the password is wrong."]
    return page(request, "sign_in.html", 401, has_users=True, next=next, email=email, errors=errors)


@router.post("/sign-out")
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
        request, "setup.html", refusal, user=user, name=name, email=email, shortest=accounts.MIN_PASSWORD_LENGTH
    )


@router.get("/setup/{secret}")
def setup_form(request: Request, db: Db, secret: str) -> Response:
    _link(db, "setup", secret)
    return _form(request, None)


@router.post("/setup/{secret}")
def setup(request: Request, db: Db, secret: str, name: Field = "", email: Field = "", password: Field = "") -> Response:
    _link(db, "setup", secret, spend=True)
    try:
        accounts.set_password(db, user := accounts.add_user(db, name, email, "administrator"), password)
    except Refusal as refusal:
        return _form(request, None, refusal, name, email)
    return signed_in(request, db, user, "/")


@router.get("/join/{secret}")
def join_form(request: Request, db: Db, secret: str) -> Response:
    return _form(request, _link(db, "link", secret).user)


@router.post("/join/{secret}")
def join(request: Request, db: Db, secret: str, password: Field = "") -> Response:
    user = _link(db, "link", secret, spend=True).user
    assert user is not None
    try:
        accounts.set_password(db, user, password)
    except Refusal as refusal:
        return _form(request, user, refusal)
    return signed_in(request, db, user, "/")
