"""Who may do what. `access.gate` holds every request to this, and turns away any that is not listed."""

import re
from typing import Literal

from starlette.routing import compile_path

from app.accounts.credentials import Actor
from app.store.tables import ExamRole, Member

Right = Literal[
    "nothing", "sign_in", "upload", "administer", "read", "read_names", "comment", "confirm", "change", "decide"
]
"""What a route needs. From `read` on, these are rights on one exam."""
Route = tuple[str, Right, int | None]
"""Its template, what it needs, and its exam."""

_READER: set[Right] = {"read", "read_names", "comment"}
_ROLES: dict[ExamRole, set[Right]] = {
    "officer": {*_READER, "confirm", "change"},
    "member": {*_READER, "confirm", "decide"},
    "examiner": _READER,
}
_NEED_NAMES: set[Right] = {"read_names", "confirm", "change"}

_PAGE, _API = "/exams/{exam_id}", "/api/v1/exams/{exam_id}"
_REPORTS = (
    "findings standard quality candidates candidates/{number} borderline raters raters/{number} linking items "
    "curves measurement comparison"
)


def _routes(method: str, prefix: str, paths: str) -> list[tuple[str, str]]:
    """A full stop stands for the prefix alone."""
    return [(method, (prefix or "/") if path == "." else f"{prefix}/{path}") for path in paths.split()]


_NEEDS: dict[Right, list[tuple[str, str]]] = {
    "nothing": [
        *_routes("GET", "", "healthz sign-in setup/{secret} join/{secret} static/{path:path}"),
        *_routes("POST", "", "sign-in setup/{secret} join/{secret}"),
    ],
    "sign_in": [
        *_routes("GET", "", ". account docs openapi.json"),
        *_routes(
            "POST", "", "sign-out account/password account/sign-out account/tokens account/tokens/{token_id}/revoke"
        ),
        *_routes("GET", "/api/v1", "exams tokens workers"),
        *_routes("POST", "/api/v1", "tokens"),
        *_routes("DELETE", "/api/v1", "tokens/{token_id}"),
    ],
    "upload": [
        *_routes("GET", "", "upload template.csv template.xlsx"),
        *_routes("POST", "", "upload example api/v1/exams"),
    ],
    "administer": [
        *_routes("GET", "", "people people/{user_id} api/v1/users api/v1/history"),
        *_routes("POST", "", "people people/{user_id} people/{user_id}/link people/{user_id}/details"),
        *_routes("POST", "/api/v1", "users users/{user_id}/link"),
        *_routes("PUT", "", "api/v1/users/{user_id}"),
        *_routes("POST", _PAGE, "people erase"),
        *_routes("POST", _API, "erasure"),
        *_routes("PUT", _API, "members/{user_id}"),
        *_routes("DELETE", _API, "members/{user_id}"),
    ],
    "read": [
        *_routes(
            "GET", _PAGE, f". {_REPORTS} what-if agenda sign-off documents documents/{{name}} history difference people"
        ),
        *_routes("GET", _API, ". result scores revisions difference cuts agenda sign-offs history members"),
        *_routes("GET", _API, "documents documents/{name}"),
        *_routes("POST", _PAGE, "what-if"),
        *_routes("POST", _API, "what-if"),
    ],
    "read_names": [
        *_routes("GET", _PAGE, "files/{file_id} feedback.zip pseudonyms.csv layout.toml rule.toml sharing"),
        *_routes("POST", _PAGE, "sharing"),
        *_routes("PUT", _API, "texts/{text_id}"),
        *_routes("GET", _API, "files/{file_id} feedback.zip pseudonyms.csv reading verification texts"),
    ],
    "comment": [*_routes("POST", _PAGE, "comments"), *_routes("POST", _API, "comments")],
    "confirm": [*_routes("POST", _PAGE, "confirmations"), *_routes("POST", _API, "confirmations")],
    "change": [
        *_routes("GET", _PAGE, "check settings delete"),
        *_routes("POST", _PAGE, "check discard settings name changes compare cancel retry delete"),
        *_routes("POST", _API, "revisions changes compare cancel retry"),
        *_routes("PUT", _API, "name"),
        *_routes("DELETE", _API, ". draft"),
    ],
    "decide": [*_routes("POST", _PAGE, "outcomes sign-off"), *_routes("POST", _API, "outcomes sign-offs")],
}
ROUTES: dict[tuple[str, str], Right] = {route: right for right, routes in _NEEDS.items() for route in routes}
_PATTERNS = {route: compile_path(route[1])[0] for route in ROUTES}


def route_of(method: str, path: str) -> Route | None:
    """An exam's number is taken only in its plain form."""
    for (listed, template), pattern in _PATTERNS.items():
        if listed == method and (found := pattern.fullmatch(path)):
            exam = found.groupdict().get("exam_id")
            if exam is None or re.fullmatch(r"[1-9][0-9]{0,8}", exam):
                return template, ROUTES[listed, template], int(exam) if exam else None
    return None


def methods_of(path: str) -> list[str]:
    return [method for method in ("GET", "POST", "PUT", "DELETE") if route_of(method, path)]


def rights_of(actor: Actor, member: Member | None) -> set[Right]:
    if actor.is_administrator:
        return set(_NEEDS)
    rights: set[Right] = {"nothing", "sign_in", "upload"} if actor.may_upload else {"nothing", "sign_in"}
    if member:
        rights |= _ROLES[member.role] - (_NEED_NAMES if member.pseudonyms else set())
    return rights
