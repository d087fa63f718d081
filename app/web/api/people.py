"""Users, their roles and their tokens."""

from datetime import datetime

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from app.accounts import credentials, roles, users
from app.accounts.mail import account_mail
from app.accounts.sign_on import identities
from app.store import tables, workers
from app.store.tables import ExamRole, Queue, UserKind
from app.web.api.schemas import Body, Event
from app.web.dependencies import Db, Id, Latest, Who
from app.web.gate.routes import Router
from app.web.rendering import join_link

router = Router(tags=["people"])


class _Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class User(_Stored):
    id: int
    name: str
    email: str
    kind: UserKind
    active: bool


class NewUser(Body):
    name: str = Field(max_length=200)
    email: str = Field(max_length=200)
    kind: UserKind = Field(default="reviewer", description="`office` may also upload new exams.")


class Account(Body):
    kind: UserKind
    active: bool = Field(description="Switching an account off ends its sign-ins, tokens and links.")
    name: str | None = Field(default=None, max_length=200, description="By default, it stays as it is.")
    email: str | None = Field(default=None, max_length=200, description="By default, it stays as it is.")


class Invitation(BaseModel):
    user: User
    link: str = Field(description="It works once, within a week.")
    mailed: bool = Field(description="Whether a link like it is going to them by mail, as it does if mail is set up.")


class SignOn(_Stored):
    issuer: str
    subject: str
    known_as: str = Field(description="What the provider called them when they joined. It may be empty.")
    created_at: datetime


class NewRole(Body):
    role: ExamRole
    pseudonyms: bool | None = Field(default=None, description="By default, as before. A new member sees names.")


class Member(BaseModel):
    role: ExamRole
    pseudonyms: bool
    user_id: int
    name: str


class Token(_Stored):
    id: int
    name: str
    user_id: int | None
    expires_at: datetime


class NewToken(Body):
    name: str = Field(max_length=200)
    days: int = Field(default=90, ge=1, le=credentials.TOKEN_DAYS)


class Secret(BaseModel):
    token: str = Field(description="It is shown only once.")


@router.get("/users", needs="administer")
def list_users(db: Db) -> list[User]:
    return [User.model_validate(user) for user in users.users(db)]


@router.post("/users", needs="administer", status_code=201)
def invite_user(request: Request, db: Db, who: Who, new: NewUser) -> Invitation:
    user = users.invite(db, who.name, new.name, new.email, new.kind, secret := credentials.new_secret())
    return _invitation(request, db, user, secret)


@router.put("/users/{user_id}", needs="administer")
def change_user(db: Db, who: Who, user_id: Id, account: Account) -> User:
    users.change(db, who.name, user := users.user(db, user_id), account.kind, account.active)
    users.correct(db, who.name, user, account.name or user.name, account.email or user.email)
    db.commit()
    return User.model_validate(user)


@router.post("/users/{user_id}/link", needs="administer", status_code=201)
def issue_link(request: Request, db: Db, who: Who, user_id: Id) -> Invitation:
    """For a lost password or a lapsed invitation."""
    secret = users.new_link(db, who.name, user := users.user(db, user_id))
    return _invitation(request, db, user, secret)


def _invitation(request: Request, db: Session, user: tables.User, secret: str) -> Invitation:
    mailed = account_mail.invite(db, request.app.state.config, user)
    db.commit()
    return Invitation(user=User.model_validate(user), link=join_link(request, secret), mailed=mailed)


@router.get("/users/{user_id}/sign-ons", needs="administer")
def list_sign_ons(db: Db, user_id: Id) -> list[SignOn]:
    """Who the account is at each single sign-on provider to which it is joined."""
    return [SignOn.model_validate(each) for each in identities.of_user(db, users.user(db, user_id).id)]


@router.delete("/users/{user_id}/sign-ons", needs="administer", status_code=204)
def undo_sign_ons(db: Db, who: Who, user_id: Id) -> None:
    """It also ends the account's sign-ins, tokens and links."""
    identities.undo(db, who.name, users.user(db, user_id))
    db.commit()


@router.get("/exams/{exam_id}/members", needs="read")
def list_members(db: Db, last: Latest) -> list[Member]:
    return [
        Member(user_id=row.user_id, name=row.user.name, role=row.role, pseudonyms=roles.sees_pseudonyms(row))
        for row in roles.of_exam(db, last.exam_id)
    ]


@router.put("/exams/{exam_id}/members/{user_id}", needs="administer", status_code=204)
def give_role(db: Db, who: Who, last: Latest, user_id: Id, role: NewRole) -> None:
    roles.give(db, who.name, last, users.user(db, user_id), role.role, role.pseudonyms)
    db.commit()


@router.delete("/exams/{exam_id}/members/{user_id}", needs="administer", status_code=204)
def take_role(db: Db, who: Who, last: Latest, user_id: Id) -> None:
    roles.take(db, who.name, last, users.user(db, user_id))
    db.commit()


@router.get("/tokens", needs="sign_in")
def list_tokens(db: Db, who: Who) -> list[Token]:
    """Your own or, for an administrator, everyone's."""
    return [Token.model_validate(token) for token in credentials.tokens(db, who)]


@router.post("/tokens", needs="sign_in", status_code=201)
def make_token(db: Db, who: Who, new: NewToken) -> Secret:
    """It can do what you can."""
    secret = users.make_token(db, who.name, new.name, who.user_id, new.days)
    db.commit()
    return Secret(token=secret)


@router.delete("/tokens/{token_id}", needs="sign_in", status_code=204)
def revoke_token(db: Db, who: Who, token_id: Id) -> None:
    users.revoke_token(db, who, token_id)
    db.commit()


@router.get("/history", needs="administer")
def get_site_history(db: Db) -> list[Event]:
    """Of accounts, tokens, and exams that were deleted or erased."""
    return Event.all_of(db, None)


@router.get("/workers", needs="sign_in", tags=["health"])
def count_workers(db: Db) -> dict[Queue, int]:
    """How many are alive, by queue."""
    return workers.alive(db)
