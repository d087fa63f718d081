"""Errors as a page for a browser and as JSON for a program, and never as a traceback."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import IntegrityError, OperationalError
from starlette.exceptions import HTTPException

from app.web.rendering import page
from app.web.schemas import Refused
from osce.problems import Problem
from osce.sheets.cells import MAX_UPLOAD_BYTES

TOO_LARGE = f"An upload may be at most {MAX_UPLOAD_BYTES // 2**20} MB. Nothing was stored."
_TITLES = {403: "Not allowed", 404: "Not found", 409: "Nothing was changed", 413: "Too large", 503: "Unavailable"}
log = logging.getLogger(__name__)


def wants_json(request: Request) -> bool:
    return bool(request.scope["path"].startswith(("/api/", "/openapi.json", "/healthz")))


def error_response(request: Request, status: int, message: str) -> Response:
    if wants_json(request):
        return JSONResponse({"detail": message}, status)
    return page(request, "error.html", status, title=_TITLES.get(status, "Something went wrong"), message=message)


def install(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def http_error(request: Request, error: HTTPException) -> Response:
        message = "There is nothing at this address." if error.detail == "Not Found" else error.detail
        response = error_response(request, error.status_code, message)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        if any(fault["loc"][0] == "path" for fault in error.errors()):
            return error_response(request, 404, "There is nothing at this address.")
        messages = [f"{'.'.join(map(str, fault['loc'][1:]))}: {fault['msg']}." for fault in error.errors()]
        if not wants_json(request):
            return error_response(request, 422, " ".join(messages))
        problems = [Problem(code="bad_request", message=message) for message in messages]
        return JSONResponse(Refused(id=None, problems=problems).model_dump(mode="json"), 422)

    @app.exception_handler(IntegrityError)
    def clash(request: Request, _: IntegrityError) -> Response:
        return error_response(request, 409, "Someone else changed this at the same moment. Look again, and retry.")

    @app.exception_handler(OperationalError)
    def no_database(request: Request, error: OperationalError) -> Response:
        log.error("The database could not be used.", exc_info=error)
        return error_response(request, 503, "The database cannot be reached or written to. Nothing was changed.")

    @app.exception_handler(Exception)
    def fault(request: Request, _: Exception) -> Response:
        return error_response(request, 500, "OSCE Board met a fault of its own. The server's log has the details.")
