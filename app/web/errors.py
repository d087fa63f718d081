"""Errors as a page for a browser and as JSON for a program, and never as a traceback."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, OperationalError
from starlette.exceptions import HTTPException

from app.store.errors import Declined, Missing, NotAllowed, NotNow, TooManyGuesses, Unavailable
from app.web.api.schemas import Refused
from app.web.gate.once import AlreadyDone
from app.web.gate.unsent import Unsent
from app.web.rendering import page, redirect
from osce.exam.problems import Problem, Refusal
from osce.runtime.conda import InstallError
from osce.sheets.cells.files import MAX_UPLOAD_BYTES

TOO_LARGE = f"An upload may be at most {MAX_UPLOAD_BYTES // 2**20} MB. Nothing was stored."
NOTHING_HERE = "There is nothing at this address."
_OLD_FORM = "This form is from before you signed in, so nothing was changed. Check it, and send it again."
_TITLES = {
    403: "Not allowed",
    404: "Not found",
    409: "Nothing was changed",
    413: "Too large",
    422: "Nothing was changed",
    429: "Wait a while",
    503: "Unavailable",
}
_STATUSES: dict[type[Declined], int] = {
    NotAllowed: 403,
    Missing: 404,
    NotNow: 409,
    TooManyGuesses: 429,
    Unavailable: 503,
}
log = logging.getLogger(__name__)


class OldSignIn(Exception):
    """A form lacks the token of the present sign-in."""


def wants_json(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/openapi.json", "/healthz")))


def error_response(request: Request, status: int, *messages: str) -> Response:
    """If the request was a form, `returning` shows the messages on that form's page in place of this one."""
    if wants_json(request):
        return JSONResponse({"detail": " ".join(messages)}, status)
    request.state.errors = list(messages)
    title = _TITLES.get(status, "Something went wrong")
    return page(request, "error.html", status, title=title, message=" ".join(messages), unsent=_of_an_exam(request))


def _of_an_exam(request: Request) -> Unsent | None:
    sent: Unsent | None = getattr(request.state, "sent", None)
    return sent if sent and sent.exam else None


def fault_response(request: Request, error: Exception) -> Response:
    """The answer to an error that no route has dealt with."""
    if isinstance(error, IntegrityError):
        return error_response(request, 409, "Someone else changed this at the same moment. Look again, and retry.")
    log.error("A request failed.", exc_info=error)
    if isinstance(error, OperationalError):
        return error_response(request, 503, "The database cannot be reached, or its disk is full. Nothing was changed.")
    if isinstance(error, InstallError | OSError):
        return error_response(request, 503, f"The server reported: {getattr(error, 'strerror', None) or error}")
    return error_response(request, 500, "OSCE Board met a fault of its own. The server's log has the details.")


def _refused(request: Request, problems: list[Problem]) -> Response:
    if wants_json(request):
        return JSONResponse(Refused(id=None, problems=problems).model_dump(mode="json"), 422)
    return error_response(request, 422, *(problem.message for problem in problems))


def install(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        response = error_response(
            request, error.status_code, NOTHING_HERE if error.detail == "Not Found" else error.detail
        )
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        if any(fault["loc"][0] == "path" for fault in error.errors()):
            return error_response(request, 404, NOTHING_HERE)
        messages = [f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}." for fault in error.errors()]
        return _refused(
            request, [Problem(code="bad_request", message=text.encode(errors="replace").decode()) for text in messages]
        )

    @app.exception_handler(Refusal)
    def refused(request: Request, refusal: Refusal) -> Response:
        return _refused(request, refusal.problems)

    @app.exception_handler(AlreadyDone)
    def already_done(_: Request, done: AlreadyDone) -> Response:
        return redirect(done.location)

    @app.exception_handler(OldSignIn)
    def old_sign_in(request: Request, _: OldSignIn) -> Response:
        if unsent := _of_an_exam(request):
            return page(request, "unsent.html", 403, unsent=unsent)
        return error_response(request, 403, _OLD_FORM)

    @app.exception_handler(Declined)
    def declined(request: Request, error: Declined) -> Response:
        return error_response(
            request, next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error)
        )
