"""The rights that each kind of account and each role has. A route names the one that it needs."""

from typing import Literal, get_args

from app.accounts.credentials import Actor
from app.store.tables import ExamRole, Member

Right = Literal[
    "nothing", "sign_in", "upload", "administer", "read", "read_names", "comment", "confirm", "change", "decide"
]
"""What a route needs. From `read` on, these are rights on one exam."""

_READER: set[Right] = {"read", "read_names", "comment"}
_ROLES: dict[ExamRole, set[Right]] = {
    "officer": {*_READER, "confirm", "change"},
    "member": {*_READER, "confirm", "decide"},
    "examiner": _READER,
}
_NEED_NAMES: set[Right] = {"read_names", "confirm", "change"}


def rights_of(actor: Actor, member: Member | None) -> set[Right]:
    if actor.is_administrator:
        return set(get_args(Right))
    rights: set[Right] = {"nothing", "sign_in", "upload"} if actor.may_upload else {"nothing", "sign_in"}
    if member:
        rights |= _ROLES[member.role] - (_NEED_NAMES if member.pseudonyms else set())
    return rights
