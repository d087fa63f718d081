"""The one gate that every request passes, before its body is read. `policy` says whom it lets through."""

import hmac
import logging
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.middleware.base import RequestResponseEndpoint

from app.accounts import credentials, roles
from app.accounts.credentials import Actor
from app.logs import logging_about
from app.store import exams
from app.web import once, policy, unsent
from app.web.errors import NOTHING_HERE, TOO_LARGE, error_response, fault_response, wants_json
from app.web.rendering import page, redirect
from osce.sheets.cells.files import MAX_UPLOAD_BYTES

COOKIE = "osce_session"
MAX_BODY_BYTES = MAX_UPLOAD_BYTES + 2**20
_MAX_PUBLIC_BODY_BYTES = 2**14
# It may carry a form that was sent too late, escaped twice over.
_MAX_SIGN_IN_BYTES = 8 * unsent.MAX_BYTES
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
log = logging.getLogger(__name__)


class _NotSignedIn(Exception):
    pass


@dataclass(frozen=True)
class Visitor:
    actor: Actor
    rights: set[policy.Right]
    exam_id: int | None
    """The exam that the rights are for."""
    form_token: str | None
    """What their forms must carry. There is none with an API token, which no other site can make a browser send."""

    @property
    def pseudonymous(self) -> bool:
        return "read_names" not in self.rights


async def gate(request: Request, call_next: RequestResponseEndpoint) -> Response:
    # This is the path that is routed. `request.url` is rebuilt from the Host header, which the client chooses.
    path, start, request_id = request.scope["path"], time.perf_counter(), secrets.token_hex(8)
    route = policy.route_of("GET" if request.method == "HEAD" else request.method, path)
    with logging_about(request_id=request_id):
        try:
            response = await _answer(request, route, call_next)
        except Exception as error:
            response = await run_in_threadpool(_fault, request, route, error)
        if hasattr(request.state, "submission"):
            # If the database is out of reach, a repeat of the form is told to look whether it took effect.
            with suppress(SQLAlchemyError):
                await run_in_threadpool(once.settle, request, response)
        seen = {"method": request.method, "route": route and route[0], "exam": route and route[2]}
        log.info(
            "Request.", extra=seen | {"status": response.status_code, "ms": round(1000 * (time.perf_counter() - start))}
        )
    response.headers.update(_HEADERS | {"X-Request-ID": request_id})
    response.headers.setdefault("Cache-Control", "no-cache" if path.startswith("/static/") else "no-store")
    if is_secure(request):
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


async def _answer(request: Request, route: policy.Route | None, call_next: RequestResponseEndpoint) -> Response:
    try:
        return await run_in_threadpool(_refusal, request, route) or await call_next(request)
    except _NotSignedIn:
        return await _ask_to_sign_in(request)


def _fault(request: Request, route: policy.Route | None, error: Exception) -> Response:
    """An exam that is deleted under a request can make it fail in many ways, and none is a fault."""
    with suppress(SQLAlchemyError):
        if route and route[2] and _is_gone(request, route[2]):
            return error_response(request, 404, exams.NO_SUCH_EXAM)
    return fault_response(request, error)


def _is_gone(request: Request, exam_id: int) -> bool:
    with request.app.state.sessions() as db:
        return not exams.exists(db, exam_id)


def form_token(session: str) -> str:
    return hmac.new(session.encode(), b"form", "sha256").hexdigest()


def is_secure(request: Request) -> bool:
    return bool(request.scope["scheme"] == "https" or request.app.state.config.address("").startswith("https:"))


def _refusal(request: Request, route: policy.Route | None) -> Response | None:
    if route is None:
        return _no_route(request)
    template, needed, exam_id = route
    if request.method not in ("GET", "HEAD") and _from_another_site(request):
        return error_response(request, 403, "This form was sent from another site, so nothing was changed.")
    if needed == "nothing":
        return _too_large(request, _MAX_SIGN_IN_BYTES if template == "/sign-in" else _MAX_PUBLIC_BODY_BYTES)
    request.state.visitor = visitor = _visitor(request, exam_id)
    if visitor is None:
        raise _NotSignedIn
    if exam_id and "read" not in visitor.rights:
        # The first click on Delete takes an officer's role away with the exam.
        is_second_click = request.method == "POST" and template.endswith("/delete") and _is_gone(request, exam_id)
        return redirect("/") if is_second_click else error_response(request, 404, exams.NO_SUCH_EXAM)
    if needed not in visitor.rights:
        return error_response(request, 403, "Your role does not allow this. An administrator can give you another.")
    return _too_large(request, MAX_BODY_BYTES)


def _no_route(request: Request) -> Response:
    if not (allowed := policy.methods_of(request.scope["path"])):
        return error_response(request, 404, NOTHING_HERE)
    response = error_response(
        request, 405, "This address is reached another way. Go back, and use the page's own button."
    )
    response.headers["Allow"] = ", ".join(allowed)
    return response


def _too_large(request: Request, most: int) -> Response | None:
    return error_response(request, 413, TOO_LARGE) if int(request.headers.get("content-length", 0)) > most else None


def _from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from. For one that does not, there is still the token in each form."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin, own = request.headers.get("origin"), request.app.state.config.address("")
    return origin not in (None, own) and urlsplit(origin or "").netloc != request.headers.get("host")


def _visitor(request: Request, exam_id: int | None) -> Visitor | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    bearer, cookie = scheme.lower() == "bearer", request.cookies.get(COOKIE, "")
    # The API has no forms to carry a token, so with a cookie it changes things only for this site's own pages.
    if not bearer and wants_json(request) and request.method != "GET" and "sec-fetch-site" not in request.headers:
        return None
    with request.app.state.sessions() as db:
        actor = credentials.actor(db, "token", token.strip()) if bearer else credentials.actor(db, "session", cookie)
        if actor is None:
            return None
        rights = policy.rights_of(actor, roles.of_user(db, actor.user_id).get(exam_id) if exam_id else None)
    return Visitor(actor, rights, exam_id, None if bearer else form_token(cookie))


async def _ask_to_sign_in(request: Request) -> Response:
    if wants_json(request):
        response = error_response(request, 401, "Send a valid token as `Authorization: Bearer TOKEN`.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    if form := await _form_sent_too_late(request):
        return page(request, "sign_in.html", 401, has_users=True, next="/", email="", errors=[], unsent=form)
    address = "?".join(filter(None, (request.scope["path"], request.scope["query_string"].decode("latin-1"))))
    return redirect(
        f"/sign-in?{urlencode({'next': address})}" if request.method == "GET" and address != "/" else "/sign-in"
    )


async def _form_sent_too_late(request: Request) -> unsent.Unsent | None:
    """A sign-in may run out while someone is typing."""
    if request.method != "POST" or not 0 < int(request.headers.get("content-length", 0)) <= unsent.MAX_BYTES:
        return None
    with suppress(HTTPException, MultiPartException):
        async with request.form(max_fields=unsent.MAX_BYTES) as form:
            return unsent.Unsent.of(request, form)
    return None
