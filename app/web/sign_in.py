"""Signing in and out, and the link that creates the administrator."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from app.store import accounts
from app.store.tables import User
from app.web.access import COOKIE
from app.web.dependencies import Db
from app.web.rendering import page
from osce.names import tidy

MIN_PASSWORD_LENGTH = 12
Field = Annotated[str, Form(max_length=1000)]
router = APIRouter()


@router.get("/sign-in")
def sign_in_form(request: Request, db: Db, next: str = "/") -> Response:
    return page(request, "sign_in.html", has_users=accounts.has_users(db), next=next, email="", errors=[])


@router.post("/sign-in")
def sign_in(request: Request, db: Db, email: Field = "", password: Field = "", next: Field = "/") -> Response:
    if user := accounts.authenticate(db, email, password):
        return _signed_in(request, db, user, next if re.fullmatch(r"(/[\w-]+)+", next, re.ASCII) else "/")
    errors = ["The email address or the password is wrong."]
    return page(request, "sign_in.html", 401, has_users=True, next=next, email=email, errors=errors)


@router.post("/sign-out")
def sign_out(request: Request, db: Db) -> Response:
    accounts.revoke(db, "session", request.cookies.get(COOKIE, ""))
    db.commit()
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(COOKIE)
    return response


@router.get("/setup/{secret}")
def setup_form(request: Request, db: Db, secret: str) -> Response:
    if accounts.holder(db, "setup", secret) is None:
        raise _spent_link()
    return page(request, "setup.html", name="", email="", errors=[], shortest=MIN_PASSWORD_LENGTH)


@router.post("/setup/{secret}")
def setup(request: Request, db: Db, secret: str, name: Field = "", email: Field = "", password: Field = "") -> Response:
    if accounts.holder(db, "setup", secret) is None:
        raise _spent_link()
    checks = (
        (tidy(name), "Give your name."),
        (re.fullmatch(r"[^@\s]+@[^@\s]+", tidy(email)), "Give an email address, such as name@example.org."),
        (len(password) >= MIN_PASSWORD_LENGTH, f"The password needs at least {MIN_PASSWORD_LENGTH} characters."),
    )
    if errors := [message for passed, message in checks if not passed]:
        return page(request, "setup.html", 422, name=name, email=email, errors=errors, shortest=MIN_PASSWORD_LENGTH)
    if user := accounts.create_administrator(db, secret, tidy(name), email, password):
        return _signed_in(request, db, user, "/")
    raise _spent_link()


def _spent_link() -> HTTPException:
    advice = "If there is an administrator, sign in. If not, restart the server for a new link."
    return HTTPException(404, f"This link has been used or has expired. {advice}")


def _signed_in(request: Request, db: Db, user: User, destination: str) -> Response:
    secret = accounts.issue(db, "session", user.name, user)
    db.commit()
    response = RedirectResponse(destination, 303)
    response.set_cookie(COOKIE, secret, httponly=True, samesite="lax", secure=request.scope["scheme"] == "https")
    return response
