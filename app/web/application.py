"""Put the web application together."""

from importlib.metadata import version
from importlib.resources import files
from typing import Any

from celery import Celery
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from sqlalchemy import text
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.gzip import GZipMiddleware

from app.config import Config
from app.store.database import Sessions
from app.web import errors
from app.web.api import anchors, changes, exams, export, feedback, people, plan, review, sending, series
from app.web.api.schemas import Error, Refused
from app.web.dependencies import Db, admit_form
from app.web.files import downloads, exports
from app.web.files.printer import Printer
from app.web.gate import access, middleware
from app.web.gate.routes import Router, RouteTable
from app.web.pages import board, fairness, jobs, manual, menu, removal, what_if
from app.web.pages import export as export_page
from app.web.pages import plan as plan_pages
from app.web.pages.accounts import forgotten, roles, sign_in, sign_on
from app.web.pages.accounts import people as people_pages
from app.web.pages.feedback import choices as feedback_choices
from app.web.pages.feedback import comments as feedback_comments
from app.web.pages.sending import addresses, mailing, outbox, sheet
from app.web.pages.series import names, years
from app.web.pages.series import reports as series_pages
from app.web.pages.set_up import check, settings, uploads
from osce.runtime.shipped import shipped

_DESCRIPTION = (
    "Send `Authorization: Bearer TOKEN`. Make a token on your account's page, or with `osce token create NAME`."
)
_ERRORS = {
    400: "The body cannot be read.",
    401: "No valid token.",
    403: "Your role does not allow it.",
    404: "There is no such thing, or you have no role on it.",
    409: "Not possible as things stand.",
    413: "The upload is too large.",
    503: "The server cannot do it just now.",
}
_PAGES = (
    menu,
    manual,
    sign_in,
    forgotten,
    sign_on,
    people_pages,
    roles,
    uploads,
    check,
    settings,
    jobs,
    what_if,
    fairness,
    plan_pages,
    board,
    removal,
    export_page,
    feedback_choices,
    feedback_comments,
    outbox,
    mailing,
    addresses,
    sheet,
    downloads,
    exports,
    series_pages,
    years,
    names,
)
_health = Router(tags=["health"])


@_health.get("/healthz", needs="nothing")
def healthz(db: Db) -> dict[str, str]:
    """Answers 200 once uploads can be taken. Needs no token."""
    db.execute(text("SELECT 1"))
    return {"status": "ok"}


def _api() -> APIRouter:
    responses: dict[int | str, dict[str, Any]] = {
        code: {"model": Error, "description": why} for code, why in _ERRORS.items()
    }
    responses[422] = {"model": Refused, "description": "Every problem found. An upload is kept as a draft."}
    # HTTPBearer only documents the token. `access.gate` checks it.
    api = APIRouter(
        prefix="/api/v1",
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses=responses,
        generate_unique_id_function=lambda route: route.name,
    )
    # A series' name may have a slash in it, so its own address would swallow those of its plans.
    for part in (exams, changes, review, export, feedback, sending, people, plan, anchors, series):
        api.include_router(part.router.plain)
    for files_part in (downloads, exports):
        api.include_router(files_part.router.plain, tags=["documents"])
    return api


def create_app(config: Config, sessions: Sessions, queue: Celery, address: str = "http://127.0.0.1:8000") -> FastAPI:
    """`address` is where the server listens. Without OSCE_PUBLIC_URL, the links that it sends out start with that."""
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="OSCE Board", version=version("osce-board"), description=_DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.state.config, app.state.sessions, app.state.queue = config, sessions, queue
    app.state.address = address
    app.state.printer = Printer(config.cache_dir, config.documents_at_once)
    app.include_router(_api())
    for pages in _PAGES:
        app.include_router(pages.router.plain, include_in_schema=False, dependencies=[Depends(admit_form)])
    _serve_static_files(app)
    app.include_router(_health.plain)
    # The pages import their frame, so the frame cannot import the menu.
    app.state.menu = menu.MENU
    app.state.routes = RouteTable(app, {("GET", "/static/{path:path}"): "nothing", ("GET", "/openapi.json"): "sign_in"})
    errors.install(app)
    # Documents are compressed already.
    app.add_middleware(GZipMiddleware, compresslevel=3, exclude_content_types=("application/octet-stream",))
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=access.MAX_BODY_BYTES)
    app.middleware("http")(middleware.handle)
    return app


def _serve_static_files(app: FastAPI) -> None:
    """Exam offices are often offline, so the libraries come from their Python packages."""

    of_plotly = StaticFiles(directory=str(files("plotly") / "package_data"))

    @app.get("/static/plotly.min.js", include_in_schema=False)
    async def plotly(request: Request) -> Response:
        # After a day the browser asks again, and is told to keep its copy, with the code that it compiled from it.
        response = await of_plotly.get_response("plotly.min.js", request.scope)
        response.headers["Cache-Control"] = "max-age=86400"
        return response

    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=shipped("templates") / "static"))
