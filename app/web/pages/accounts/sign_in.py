"""Signing in and out, and the one-time links that create the administrator or set a password."""

from typing import Annotated, Any

from fastapi import Form, Request, Response
from sqlalchemy.orm import Session

from app.accounts import credentials, users
from app.store import audit
from app.store.errors import Missing, NotAllowed, TooManyGuesses
from app.store.tables import Credential, CredentialKind, User
from app.web.dependencies import Configured, Db
from app.web.gate.rights import rights_of
from app.web.gate.routes import Router
from app.web.gate.unsent import Unsent
from app.web.gate.visitors import COOKIE, Visitor, form_token, is_secure
from app.web.rendering import is_own_address, page, redirect

Field = Annotated[str, Form(max_length=1000)]
_SPENT = (
    "This link has been used or has expired. Sign in, or ask an administrator for a new one. "
    "If there is none yet, restart the server."
)
router = Router()


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def own_address(wanted: str) -> str:
    """The page that they asked for, if it is one of this site's."""
    return wanted if len(wanted) <= 1000 and is_own_address(wanted) else "/"


def require_passwords(request: Request) -> None:
    if not request.app.state.config.passwords:
        raise NotAllowed("Passwords are switched off here. Sign in with your institution.")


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
    require_passwords(request)
    form, status, error = Unsent.parsed(unsent), 401, "The email address or the password is wrong."
    try:
        if user := users.authenticate(db, email, password, address_of(request)):
            return signed_in(request, db, user, own_address(next), form)
    except TooManyGuesses as refusal:
        status, error = 429, str(refusal)
    return page(request, "sign_in.html", status, has_users=True, next=next, email=email, errors=[error], unsent=form)


@router.post("/sign-out", needs="sign_in", saved="You are signed out.")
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


def personal_link(db: Session, secret: str, spend: bool = False) -> Credential:
    """An invitation, a link for a lost password, or one from `osce recover`."""
    return _link(db, "recovery" if credentials.find(db, "recovery", secret) else "link", secret, spend)


def _form(request: Request, link: Credential | None) -> Response:
    shown: dict[str, Any] = {"user": link and link.user, "is_recovery": link and link.kind == "recovery"}
    secret = request.path_params["secret"]
    return page(request, "setup.html", secret=secret, shortest=users.MIN_PASSWORD_LENGTH, **shown)


@router.get("/setup/{secret}", needs="nothing")
def setup_form(request: Request, db: Db, secret: str) -> Response:
    _link(db, "setup", secret)
    return _form(request, None)


@router.post("/setup/{secret}", needs="nothing", saved="Your account is ready.")
def setup(
    request: Request, db: Db, config: Configured, secret: str, name: Field = "", email: Field = "", password: Field = ""
) -> Response:
    _link(db, "setup", secret, spend=True)
    user = users.add_user(db, name, email, "administrator")
    if config.passwords:
        users.set_password(db, user, password)
    # With no password, they need their sign-on joined to the account before this first sign-in runs out.
    onward = "/" if config.passwords else f"/join/{users.new_link(db, user.name, user, kind='recovery')}"
    return signed_in(request, db, user, onward)


@router.get("/join/{secret}", needs="nothing")
def join_form(request: Request, db: Db, secret: str) -> Response:
    return _form(request, personal_link(db, secret))


@router.post("/join/{secret}", needs="nothing", saved="Your account is ready.")
def join(request: Request, db: Db, config: Configured, secret: str, password: Field = "") -> Response:
    link = personal_link(db, secret, spend=True)
    user = link.user
    assert user is not None
    if link.kind == "recovery" and not config.passwords:
        users.shut_out(db, user)
        audit.record(db, user.name, "used recovery link")
        return signed_in(request, db, user, "/")
    require_passwords(request)
    users.set_password(db, user, password)
    return signed_in(request, db, user, "/")
