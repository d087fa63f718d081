"""The one gate that every request passes, before its body is read."""

from urllib.parse import unquote, urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from app.store import exams
from app.web.errors import NOTHING_HERE, TOO_LARGE, error_response
from app.web.gate import unsent
from app.web.gate.routes import Route
from app.web.gate.visitors import ask_to_sign_in, identify
from app.web.rendering import redirect
from osce.sheets.cells.files import MAX_UPLOAD_BYTES

MAX_BODY_BYTES = MAX_UPLOAD_BYTES + 2**20
_MAX_PUBLIC_BODY_BYTES = 2**14
# It may carry a form that was sent too late, escaped twice over.
_MAX_SIGN_IN_BYTES = 8 * unsent.MAX_BYTES


class _NotSignedIn(Exception):
    pass


class _TurnedAway(Exception):
    """Raised with a status and a message. If the request is a form, what was typed in it is given back."""


async def gate(request: Request, route: Route | None) -> Response | None:
    """The answer that turns the request away, or None if it may go on."""
    if address := _without_final_slash(request):
        return RedirectResponse(address, 308)
    try:
        return await run_in_threadpool(_refusal, request, route)
    except _NotSignedIn:
        return await ask_to_sign_in(request)
    except _TurnedAway as why:
        if request.method == "POST" and hasattr(request.state, "visitor"):
            request.state.sent = unsent.Unsent.of(request, await unsent.small_form(request))
        return await run_in_threadpool(error_response, request, *why.args)


def _without_final_slash(request: Request) -> str | None:
    """A slash that belongs to a series' name is escaped, so the path is looked at as it was written."""
    path, mark, query = unsent.address_asked(request).partition("?")
    shorter = path.rstrip("/")
    return f"{shorter}{mark}{query}" if shorter != path and request.app.state.routes.methods(unquote(shorter)) else None


def _refusal(request: Request, route: Route | None) -> Response | None:
    if route is None:
        return _no_route(request)
    template, needed, exam_id = route
    if request.method not in ("GET", "HEAD") and _from_another_site(request):
        return error_response(request, 403, "This form was sent from another site, so nothing was changed.")
    if needed == "nothing":
        _check_size(request, _MAX_SIGN_IN_BYTES if template == "/sign-in" else _MAX_PUBLIC_BODY_BYTES)
        return None
    request.state.visitor = visitor = identify(request, exam_id)
    if visitor is None:
        raise _NotSignedIn
    if exam_id and "read" not in visitor.rights:
        # The first click on Delete takes an officer's role away with the exam.
        if request.method == "POST" and template.endswith("/delete") and is_gone(request, exam_id):
            return redirect("/")
        raise _TurnedAway(404, exams.NO_SUCH_EXAM)
    if needed not in visitor.rights:
        raise _TurnedAway(403, "Your role does not allow this. An administrator can give you another.")
    _check_size(request, MAX_BODY_BYTES)
    return None


def _no_route(request: Request) -> Response:
    if not (allowed := request.app.state.routes.methods(request.scope["path"])):
        return error_response(request, 404, NOTHING_HERE)
    response = error_response(
        request, 405, "This address is reached another way. Go back, and use the page's own button."
    )
    response.headers["Allow"] = ", ".join(allowed)
    return response


def _check_size(request: Request, most: int) -> None:
    if int(request.headers.get("content-length", 0)) > most:
        raise _TurnedAway(413, TOO_LARGE)


def _from_another_site(request: Request) -> bool:
    """Browsers say where a request comes from. For one that does not, there is still the token in each form."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin, own = request.headers.get("origin"), request.app.state.config.address("")
    return origin not in (None, own) and urlsplit(origin or "").netloc != request.headers.get("host")


def is_gone(request: Request, exam_id: int) -> bool:
    with request.app.state.sessions() as db:
        return not exams.exists(db, exam_id)
