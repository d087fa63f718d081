"""Who sent a request, and asking someone unknown to sign in."""

import hmac
from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import Request, Response

from app.accounts import credentials, roles
from app.accounts.credentials import Actor
from app.web.errors import error_response, wants_json
from app.web.gate import unsent
from app.web.gate.rights import Right, rights_of
from app.web.rendering import page, redirect

COOKIE = "osce_session"


@dataclass(frozen=True)
class Visitor:
    actor: Actor
    rights: set[Right]
    exam_id: int | None
    """The exam that the rights are for."""
    form_token: str | None
    """What their forms must carry. There is none with an API token, which no other site can make a browser send."""

    @property
    def pseudonymous(self) -> bool:
        return "read_names" not in self.rights


def form_token(session: str) -> str:
    return hmac.new(session.encode(), b"form", "sha256").hexdigest()


def is_secure(request: Request) -> bool:
    return bool(request.scope["scheme"] == "https" or request.app.state.config.address("").startswith("https:"))


def identify(request: Request, exam_id: int | None) -> Visitor | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    bearer, cookie = scheme.lower() == "bearer", request.cookies.get(COOKIE, "")
    # The API has no forms to carry a token, so with a cookie it changes things only for this site's own pages.
    if not bearer and wants_json(request) and request.method != "GET" and "sec-fetch-site" not in request.headers:
        return None
    with request.app.state.sessions() as db:
        actor = credentials.actor(db, "token", token.strip()) if bearer else credentials.actor(db, "session", cookie)
        if actor is None:
            return None
        rights = rights_of(actor, roles.of_user(db, actor.user_id).get(exam_id) if exam_id else None)
    return Visitor(actor, rights, exam_id, None if bearer else form_token(cookie))


async def ask_to_sign_in(request: Request) -> Response:
    if wants_json(request):
        response = error_response(request, 401, "Send a valid token as `Authorization: Bearer TOKEN`.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    # If their sign-in ran out while they were typing, the form is offered again.
    if "csrf" in (fields := await unsent.small_form(request)) and (form := unsent.Unsent.of(request, fields)).exam:
        return page(request, "sign_in.html", 401, has_users=True, next="/", email="", errors=[], unsent=form)
    address = unsent.address_asked(request) if request.method == "GET" else str(fields.get("from", "/"))
    return redirect("/sign-in" if address == "/" else f"/sign-in?{urlencode({'next': address})}")
