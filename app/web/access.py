"""The one gate that every request passes, before its body is read. What is not listed as public is closed."""

from urllib.parse import urlencode, urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.middleware.base import RequestResponseEndpoint

from app.store import accounts
from app.web.errors import TOO_LARGE, error_response, wants_json
from osce.sheets.cells import MAX_UPLOAD_BYTES

COOKIE = "osce_session"
MAX_BODY_BYTES = MAX_UPLOAD_BYTES + 2**20
_PUBLIC_PATHS = ("/healthz", "/sign-in")
_PUBLIC_PREFIXES = ("/static/", "/setup/")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


async def gate(request: Request, call_next: RequestResponseEndpoint) -> Response:
    response = await run_in_threadpool(_refusal, request) or await call_next(request)
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-cache" if _path(request).startswith("/static/") else "no-store")
    return response


def _path(request: Request) -> str:
    """The path that is routed. `request.url` is rebuilt from the Host header, which the client chooses."""
    return str(request.scope["path"])


def _refusal(request: Request) -> Response | None:
    if request.method not in ("GET", "HEAD") and _from_another_site(request):
        return error_response(request, 403, "This form was sent from another site, so nothing was changed.")
    if _path(request) in _PUBLIC_PATHS or _path(request).startswith(_PUBLIC_PREFIXES):
        return None
    request.state.visitor = _visitor(request)
    if request.state.visitor is None:
        return _ask_to_sign_in(request)
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return error_response(request, 413, TOO_LARGE)
    return None


def _from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from. A client that does not is no browser, and has no cookie to abuse."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != request.headers.get("host")


def _visitor(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    with request.app.state.sessions() as db:
        if scheme.lower() == "bearer":
            return accounts.holder(db, "token", token.strip())
        return accounts.holder(db, "session", request.cookies.get(COOKIE, ""))


def _ask_to_sign_in(request: Request) -> Response:
    if wants_json(request):
        response = error_response(request, 401, "Send a valid token as `Authorization: Bearer TOKEN`.")
        response.headers["WWW-Authenticate"] = "Bearer"
        return response
    wanted = request.method == "GET" and _path(request) != "/"
    return RedirectResponse(f"/sign-in?{urlencode({'next': _path(request)})}" if wanted else "/sign-in", 303)
