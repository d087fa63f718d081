"""A form acts once, however often it arrives. A double click or a reload gets the answer that the first one got.

Each showing of a form has a random `once` field. Two arrivals are the same if that and all else in them is, so
someone who goes back and changes a word is still heard.
"""

import hashlib
import hmac
from dataclasses import dataclass, field

import anyio
from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import FormData, UploadFile

from app.accounts import credentials
from app.store import submissions
from app.store.errors import NotNow

_PATIENCE_SECONDS = 120
_STILL_GOING = "This form was sent a moment ago, and has not been answered. Look whether it took effect."


class AlreadyDone(Exception):
    def __init__(self, location: str) -> None:
        self.location = location


@dataclass(frozen=True)
class Arrival:
    is_repeat: bool = False
    """Whether this form has already acted, so that its route need only show its page again."""
    secret: str = field(default_factory=credentials.new_secret)
    """For a link or a token. It is the same on a repeat, and so can be shown again without being stored."""


async def admit(request: Request, form: FormData, session: str) -> Arrival:
    """Raises `AlreadyDone` if the form has acted and led on to another page."""
    if not form.get("once"):
        return Arrival()
    contents = await run_in_threadpool(_fingerprint, request, form)
    digest, randomness = (hmac.digest(session.encode(), use + contents, "sha256") for use in (b"digest", b"secret"))
    secret = credentials.new_secret(randomness)
    with anyio.move_on_after(_PATIENCE_SECONDS):
        while True:
            is_first, location = await run_in_threadpool(_claim, request, digest.hex())
            if location:
                raise AlreadyDone(location)
            if is_first or location is not None:
                return Arrival(not is_first, secret)
            await anyio.sleep(0.1)
    raise NotNow(_STILL_GOING)


def _fingerprint(request: Request, form: FormData) -> bytes:
    fields = [(name, _contents(value)) for name, value in form.multi_items()]
    return hashlib.sha256(repr((request.scope["path"], fields)).encode()).digest()


def _contents(value: str | UploadFile) -> object:
    if isinstance(value, str):
        return value
    digest = hashlib.file_digest(value.file, "sha256")  # type: ignore[call-overload]
    value.file.seek(0)
    return value.filename, digest.digest()


def _claim(request: Request, digest: str) -> tuple[bool, str | None]:
    with request.app.state.sessions() as db:
        if submissions.claim(db, digest):
            request.state.submission = digest
            return True, None
        return False, submissions.outcome(db, digest)


def settle(request: Request, response: Response) -> None:
    """Record how the form that this request claimed was answered."""
    with request.app.state.sessions.begin() as db:
        if response.status_code < 400:
            submissions.finish(db, request.state.submission, response.headers.get("location", ""))
        else:
            submissions.release(db, request.state.submission)
