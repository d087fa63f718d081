"""Who can open an exam, and what readers under pseudonyms are shown of others' words."""

from typing import Annotated, Any, Literal

from fastapi import Form, Request, Response

from app.accounts import roles, users
from app.exams.privacy import sharing
from app.exams.view import View
from app.store.tables import ExamRole, Member
from app.web.dependencies import Db, Guest, InForce, Latest, Shown, Was, Who, check_unchanged
from app.web.gate import saved
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab

Chosen = Annotated[int, Form(ge=1, lt=2**31)]
router = Router(prefix="/exams/{exam_id}")


def members_page(request: Request, db: Db, view: Shown, visitor: Guest) -> Response:
    with_roles = [each for each in roles.of_exam(db, view.revision.exam_id) if each.user.kind != "administrator"]
    active, taken = [user for user in users.users(db) if user.active], {each.user_id for each in with_roles}
    others = [user for user in active if user.kind != "administrator" and user.id not in taken]
    shown: dict[str, Any] = {
        "administrators": [user for user in active if user.kind == "administrator"],
        "members": with_roles,
        "standing": _standing,
        "users": {user.id: f"{user.name} ({user.email})" for user in others if "administer" in visitor.rights},
        "masked_name": View(view.revision, pseudonymous=True).name,
    }
    return exam_page(request, view, "members.html", **shown)


def _standing(member: Member | None) -> str:
    """What a form says that it was opened on, so that an old page cannot turn someone's pseudonyms off."""
    return f"{member.role} {member.pseudonyms}" if member else "none"


@router.post("/people", needs="administer", saved="The role is saved.")
def set_role(
    db: Db,
    who: Who,
    last: Latest,
    user_id: Chosen,
    role: Annotated[Literal[ExamRole, "none"], Form()],
    pseudonyms: Annotated[bool | None, Form()] = None,
    was: Was = None,
) -> Response:
    user = users.user(db, user_id)
    check_unchanged(was, _standing(roles.of_user(db, user_id).get(last.exam_id)), f"{user.name}'s role")
    if role == "none":
        roles.take(db, who.name, last, user)
    else:
        roles.give(db, who.name, last, user, role, pseudonyms)
    db.commit()
    return to_tab(last.exam_id, "people")


def sharing_page(request: Request, db: Db, visitor: Guest, view: Shown) -> Response:
    texts = sharing.own_texts(db, view.revision.exam, visitor.actor, "change" in visitor.rights)
    return exam_page(
        request, view, "sharing.html", texts=texts, readers=roles.under_pseudonyms(db, view.revision.exam_id)
    )


@router.post("/sharing", needs="read_names", saved="Your choice is saved.")
def share(
    request: Request,
    db: Db,
    visitor: Guest,
    last: InForce,
    shared: Annotated[bool, Form()],
    text_id: Annotated[list[int] | None, Form()] = None,
    names: Annotated[list[str] | None, Form()] = None,
    flags: Annotated[bool, Form()] = False,
) -> Response:
    """Flags are shared many at a time, and anything else one at a time."""
    sharing.share(db, last, visitor.actor, "change" in visitor.rights, ids := text_id or [], shared, names or ())
    saved.say(request, f"Readers under pseudonyms {'can now' if shared else 'can no longer'} see those words.")
    db.commit()
    return to_tab(last.exam_id, "sharing#flags" if flags else f"sharing#text-{ids[0]}")
