"""A form that is refused comes back on its own page, with the reasons and with what was typed.

A route only raises. Each form says which page it is `from`, and that page is asked for again as the same visitor,
through the gate, so it shows nothing that they could not have opened.
"""

from urllib.parse import unquote

import anyio
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from starlette.datastructures import Headers
from starlette.types import Message

from app.web.forms.refilling import Summary, refilled
from app.web.gate.unsent import Unsent
from app.web.rendering import address_of_page, is_own_address, part

_MOST_REDIRECTS = 2
_OF_THE_BODY = (b"accept-encoding", b"content-length", b"content-type", b"transfer-encoding")


async def back_to_form(request: Request, refusal: Response) -> Response:
    """The refusal is left as it is where there is no page to go back to, as when the exam has been deleted."""
    sent: Unsent | None = getattr(request.state, "sent", None)
    errors: list[str] = getattr(request.state, "errors", [])
    if not (sent and errors) or (found := await _opened(request, address_of_page(request))) is None:
        return refusal
    return HTMLResponse(await run_in_threadpool(refilled, *found, sent, errors, _draw), refusal.status_code)


def _draw(summary: Summary) -> str:
    return part("error_summary", **vars(summary))


async def _opened(request: Request, address: str) -> tuple[str, str] | None:
    """The page's HTML, and the address at which it was found."""
    for _ in range(1 + _MOST_REDIRECTS):
        if not is_own_address(address):
            break
        start, *body = await _get(request, address)
        headers = Headers(raw=start["headers"])
        if start["status"] == 200 and headers.get("content-type", "").startswith("text/html"):
            return b"".join(each.get("body", b"") for each in body).decode(), address
        address = headers.get("location", "").partition("#")[0]
    return None


async def _get(request: Request, address: str) -> list[Message]:
    path, _, query = address.partition("?")
    scope = {key: request.scope.get(key) for key in ("type", "asgi", "http_version", "scheme", "server", "client")}
    scope |= {"method": "GET", "path": unquote(path), "raw_path": path.encode(), "query_string": query.encode()}
    scope["headers"] = [(name, value) for name, value in request.scope["headers"] if name not in _OF_THE_BODY]
    answer: list[Message] = []

    async def receive() -> Message:
        """A page reads no body, so this is only asked whether the browser has left."""
        await anyio.sleep_forever()
        return {"type": "http.disconnect"}

    async def send(message: Message) -> None:
        answer.append(message)

    await request.app(scope, receive, send)
    return answer
