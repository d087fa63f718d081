"""A change that was saved says so, on the page that its form leads to.

The sentence travels in a cookie, so that an address which is copied or reloaded never claims a change.
"""

from urllib.parse import quote, unquote, urlsplit

from fastapi import Request, Response

_COOKIE = "osce_saved"
_SECONDS = 60


def say(request: Request, sentence: str) -> None:
    """In place of the route's own `saved` sentence. It must name nobody, since a browser keeps it.

    The second click of a double click gets the route's own sentence, so that must be true whatever the route did.
    """
    request.state.saved = sentence


def pass_on(request: Request, response: Response, sentence: str, secure: bool) -> None:
    """A route that accepts a form answers 303, and the page at that address is the one to say so."""
    if response.status_code == 303 and (sentence := getattr(request.state, "saved", sentence)):
        value = quote(f"{urlsplit(response.headers['location']).path} {sentence}", safe="")
        response.set_cookie(_COOKIE, value, _SECONDS, httponly=True, secure=secure)


def waiting(request: Request) -> str:
    path, _, sentence = unquote(request.cookies.get(_COOKIE, "")).partition(" ")
    return sentence if request.method == "GET" and path == request.scope["path"] else ""


def said(response: Response) -> None:
    """A page that will reload itself when a job ends may be gone before it is read, so its successor says it too."""
    if b" data-reload" not in response.body:
        response.delete_cookie(_COOKIE)
