"""What is done around every request: its log line, its security headers, and the answer to a fault."""

import logging
import secrets
import time
from contextlib import suppress

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.exc import SQLAlchemyError
from starlette.middleware.base import RequestResponseEndpoint

from app.logs import logging_about
from app.store import exams
from app.web.errors import error_response, fault_response
from app.web.gate import access, once, returning, saved
from app.web.gate.routes import Route
from app.web.gate.visitors import is_secure

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
# The name is in every line of the log, where a host may filter by it.
log = logging.getLogger("app.web.gate.access")


async def handle(request: Request, call_next: RequestResponseEndpoint) -> Response:
    # This is the path that is routed. `request.url` is rebuilt from the Host header, which the client chooses.
    path, start, request_id = request.scope["path"], time.perf_counter(), secrets.token_hex(8)
    request.state.route = route = request.app.state.routes.find(
        "GET" if request.method == "HEAD" else request.method, path
    )
    with logging_about(request_id=request_id):
        try:
            response = await access.gate(request, route) or await _routed(request, route, call_next)
        except Exception as error:
            # Starlette raises this when the browser has gone, as it does on leaving a page that is still loading.
            has_left = str(error) == "No response returned."
            response = Response(status_code=499) if has_left else await run_in_threadpool(_fault, request, route, error)
        if hasattr(request.state, "submission"):
            # If the database is out of reach, a repeat of the form is told to look whether it took effect.
            with suppress(SQLAlchemyError):
                await run_in_threadpool(once.settle, request, response)
        response = await returning.back_to_form(request, response)
        seen = {"method": request.method, "route": route and route.template, "exam": route and route.exam_id}
        log.info(
            "Request.", extra=seen | {"status": response.status_code, "ms": round(1000 * (time.perf_counter() - start))}
        )
    response.headers.update(_HEADERS | {"X-Request-ID": request_id})
    if route and "{secret}" in route.template:
        # With no referrer at all, a browser would not say which site a form came from either.
        policy = "no-referrer" if path.startswith("/sheet/") else "strict-origin"
        response.headers.update({"Referrer-Policy": policy, "X-Robots-Tag": "noindex, nofollow, noarchive"})
    response.headers.setdefault("Cache-Control", "no-cache" if path.startswith("/static/") else "no-store")
    if is_secure(request):
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    return response


async def _routed(request: Request, route: Route | None, call_next: RequestResponseEndpoint) -> Response:
    response = await call_next(request)
    if route and request.method == "POST":
        saved.pass_on(request, response, request.app.state.routes.saved.get(route.template, ""), is_secure(request))
    return response


def _fault(request: Request, route: Route | None, error: Exception) -> Response:
    """An exam that is deleted under a request can make it fail in many ways, and none is a fault."""
    with suppress(SQLAlchemyError):
        if route and route.exam_id and access.is_gone(request, route.exam_id):
            return error_response(request, 404, exams.NO_SUCH_EXAM)
    return fault_response(request, error)
