"""A form that could not be taken, kept in the page so that nobody has to type it again. Nothing is stored."""

import re
from contextlib import suppress

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException

MAX_BYTES = 2**17
_OF_AN_EXAM = r"(/exams/[0-9]+)(/[a-z0-9-]+)+(\?[\w.~=&%+-]*)?"


def is_prose(name: str) -> bool:
    """Whether a field is for a remark, a reason or a statement."""
    return name.endswith(("text", "reason", "statement"))


def address_asked(request: Request) -> str:
    """The path and the query, as the browser wrote them."""
    parts = request.scope["raw_path"], request.scope["query_string"]
    return b"?".join(filter(None, parts)).decode("latin-1")


class Unsent(BaseModel):
    path: str
    """With its query."""
    fields: list[tuple[str, str]]
    had_files: bool = False

    @classmethod
    def of(cls, request: Request, form: FormData) -> "Unsent":
        parts = [(name, value) for name, value in form.multi_items() if name not in ("csrf", "once")]
        fields = [(name, value) for name, value in parts if isinstance(value, str)]
        had_files = any(getattr(value, "filename", "") for _, value in parts)
        return cls(path=address_asked(request), fields=fields, had_files=had_files)

    @classmethod
    def parsed(cls, text: str) -> "Unsent | None":
        try:
            form = cls.model_validate_json(text)
        except ValidationError:
            return None
        return form if form.exam else None

    @property
    def exam(self) -> str:
        """The address of the exam that it is about. A form about none may hold a password, so is never written out."""
        return found[1] if (found := re.fullmatch(_OF_AN_EXAM, self.path, re.ASCII)) else ""

    @property
    def words(self) -> list[str]:
        return [value for name, value in self.fields if value.strip() and is_prose(name)]


async def small_form(request: Request) -> FormData:
    """The form of a request that the gate has turned away. It is empty unless it is small enough to read anyway."""
    if request.method == "POST" and 0 < int(request.headers.get("content-length", 0)) <= MAX_BYTES:
        with suppress(HTTPException, MultiPartException):
            async with request.form(max_fields=MAX_BYTES) as form:
                return form
    return FormData()
