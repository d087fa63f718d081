"""Put the web application together."""

from importlib.metadata import version
from importlib.resources import files

from celery import Celery
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy import text
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.gzip import GZipMiddleware

from app.store.database import Sessions
from app.web import access, api, errors, exam_pages, revision_pages, sign_in, upload_pages
from app.web.dependencies import Db
from osce.shipped import shipped

_DESCRIPTION = "Send `Authorization: Bearer TOKEN`. `osce token create NAME` makes a token."


def create_app(sessions: Sessions, queue: Celery) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="OSCE Board", version=version("osce-board"), description=_DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.state.sessions, app.state.queue = sessions, queue
    app.include_router(api.router)
    for pages in (sign_in, upload_pages, revision_pages, exam_pages):
        app.include_router(pages.router, include_in_schema=False)
    _serve_static_files(app)

    @app.get("/healthz", tags=["health"])
    def healthz(db: Db) -> dict[str, str]:
        """Answers 200 once uploads can be taken. Needs no token."""
        db.execute(text("SELECT 1"))
        return {"status": "ok"}

    errors.install(app)
    app.add_middleware(GZipMiddleware, compresslevel=3)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=access.MAX_BODY_BYTES)
    app.middleware("http")(access.gate)
    return app


def _serve_static_files(app: FastAPI) -> None:
    """Exam offices are often offline, so the libraries come from their Python packages."""

    @app.get("/static/plotly.min.js", include_in_schema=False)
    def plotly() -> FileResponse:
        path = files("plotly") / "package_data" / "plotly.min.js"
        return FileResponse(str(path), headers={"Cache-Control": "max-age=86400"})

    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(directory=shipped("templates") / "static"))
