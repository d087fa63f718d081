"""The manual, served by the product so that it works with no internet."""

from fastapi import Request, Response
from fastapi.responses import FileResponse

from app.store.errors import Missing
from app.web.gate.routes import Router
from app.web.manual import chapters
from app.web.rendering import page

router = Router()


@router.get("/manual", needs="sign_in")
def contents_page(request: Request) -> Response:
    return _chapter_page(request, chapters.CONTENTS)


@router.get("/manual/{name:path}", needs="sign_in")
def chapter_or_picture(request: Request, name: str) -> Response:
    if (file := chapters.files().get(f"/manual/{name}".rstrip("/"))) is None:
        raise Missing("The manual has no such page.")
    return _chapter_page(request, file) if file.endswith(".md") else FileResponse(chapters.path_of(file))


def _chapter_page(request: Request, file: str) -> Response:
    shown = {"chapter": chapters.chapter(file), "here": chapters.address_of(file), "contents": chapters.contents()}
    return page(request, "manual.html", 200, **shown)
