"""Accounts: everyone's for an administrator, and one's own."""

from typing import Annotated, Any, Literal

from fastapi import Form, Request, Response
from sqlalchemy.orm import Session

from app.accounts import credentials, roles, users
from app.accounts.credentials import Actor
from app.accounts.mail import account_mail
from app.accounts.sign_on import identities
from app.store.errors import NotNow
from app.store.tables import User, UserKind
from app.web.api.schemas import Event
from app.web.dependencies import Arrived, Db, Id, Was, Who, check_unchanged
from app.web.gate.routes import Router
from app.web.pages.accounts.sign_in import Field, address_of, require_passwords, signed_in
from app.web.rendering import join_link, page, redirect
from osce.exam.problems import require

Kind = Annotated[UserKind, Form()]
router = Router()


def _people_page(request: Request, db: Session, link: tuple[str, str] | None = None, mailed: object = None) -> Response:
    return page(
        request,
        "people.html",
        users=users.users(db),
        events=Event.all_of(db, None),
        joined=identities.joined_user_ids(db, request.app.state.config.oidc_issuer),
        mail=account_mail.latest(db),
        link=link,
        mailed=mailed,
    )


@router.get("/people", needs="administer")
def people_page(request: Request, db: Db) -> Response:
    return _people_page(request, db)


@router.post("/people", needs="administer")
def invite(
    request: Request, db: Db, who: Who, arrival: Arrived, kind: Kind, name: Field = "", email: Field = ""
) -> Response:
    if not arrival.is_repeat:
        invited = users.invite(db, who.name, name, email, kind, arrival.secret)
        account_mail.invite(db, request.app.state.config, invited)
    return _with_link(request, db, arrival.secret)


@router.post("/people/{user_id}/link", needs="administer")
def issue_link(request: Request, db: Db, who: Who, arrival: Arrived, user_id: Id) -> Response:
    """Reloading the page shows the same link again, and does not end it."""
    if not arrival.is_repeat:
        users.new_link(db, who.name, user := users.user(db, user_id), arrival.secret)
        account_mail.invite(db, request.app.state.config, user)
    return _with_link(request, db, arrival.secret)


def _with_link(request: Request, db: Session, secret: str) -> Response:
    db.commit()
    if (link := credentials.find(db, "link", secret)) is None:
        return redirect("/people")
    mailed = link.user and account_mail.address_for(request.app.state.config, link.user)
    return _people_page(request, db, link=(link.name, join_link(request, secret)), mailed=mailed)


@router.get("/people/{user_id}", needs="administer")
def person_page(request: Request, db: Db, user_id: Id) -> Response:
    user = users.user(db, user_id)
    masked = sum(member.pseudonyms for member in roles.of_user(db, user.id).values())
    shown: dict[str, Any] = {"under_pseudonyms": masked, "identities": identities.of_user(db, user.id)}
    return page(request, "person.html", user=user, **shown)


@router.post("/people/{user_id}/undo-sign-on", needs="administer", saved="The sign-on is undone.")
def undo_sign_on(db: Db, who: Who, user_id: Id, was: Was = None) -> Response:
    user = users.user(db, user_id)
    subjects = " ".join(identity.subject for identity in identities.of_user(db, user_id))
    check_unchanged(was, subjects, f"{user.name}'s sign-on")
    identities.undo(db, who.name, user)
    db.commit()
    return redirect(f"/people/{user_id}")


@router.post("/people/{user_id}/details", needs="administer", saved="The name and the address are saved.")
def correct_account(db: Db, who: Who, user_id: Id, name: Field = "", email: Field = "", was: Was = None) -> Response:
    user = users.user(db, user_id)
    check_unchanged(was, f"{user.name} {user.email}", f"{user.name}'s account")
    users.correct(db, who.name, user, name, email)
    db.commit()
    return redirect("/people")


@router.post("/people/{user_id}", needs="administer", saved="The kind of account is saved.")
def change_account(
    db: Db, who: Who, user_id: Id, kind: Annotated[Literal[UserKind, "off"], Form()], was: Was = None
) -> Response:
    user = users.user(db, user_id)
    check_unchanged(was, user.kind if user.active else "off", f"{user.name}'s account")
    users.change(db, who.name, user, user.kind if kind == "off" else kind, active=kind != "off")
    db.commit()
    return redirect("/people")


def _own(db: Session, who: Actor) -> User:
    if who.user_id is None:
        raise NotNow("This token has no account.")
    return users.user(db, who.user_id)


def _account_page(request: Request, db: Session, who: Actor, token: str = "") -> Response:
    shown: dict[str, Any] = {
        "tokens": credentials.tokens(db, who),
        "token": token,
        "shortest": users.MIN_PASSWORD_LENGTH,
    }
    has_password = who.user_id is not None and users.user(db, who.user_id).password_hash is not None
    return page(request, "account.html", has_password=has_password, **shown)


@router.get("/account", needs="sign_in")
def account_page(request: Request, db: Db, who: Who) -> Response:
    return _account_page(request, db, who)


@router.post("/account/password", needs="sign_in", saved="Your password is changed.")
def change_password(request: Request, db: Db, who: Who, old: Field = "", password: Field = "") -> Response:
    require_passwords(request)
    user = _own(db, who)
    require((users.authenticate(db, user.email, old, address_of(request)), "The present password is wrong."))
    users.set_password(db, user, password)
    return signed_in(request, db, user, "/")


@router.post("/account/sign-out", needs="sign_in", saved="You are signed out everywhere.")
def sign_out_everywhere(db: Db, who: Who) -> Response:
    users.shut_out(db, _own(db, who))
    db.commit()
    return redirect("/sign-in")


@router.post("/account/tokens", needs="sign_in")
def make_token(
    request: Request,
    db: Db,
    who: Who,
    arrival: Arrived,
    days: Annotated[int, Form(ge=1, le=credentials.TOKEN_DAYS)],
    name: Field = "",
) -> Response:
    if not arrival.is_repeat:
        users.make_token(db, who.name, name, who.user_id, days, arrival.secret)
        db.commit()
    return _account_page(
        request, db, who, token=arrival.secret if credentials.find(db, "token", arrival.secret) else ""
    )


@router.post("/account/tokens/{token_id}/revoke", needs="sign_in", saved="The token is revoked.")
def revoke_token(db: Db, who: Who, token_id: Id) -> Response:
    users.revoke_token(db, who, token_id)
    db.commit()
    return redirect("/account")
