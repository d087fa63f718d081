"""A form that could not be taken, kept in the page so that nobody has to type it again. Nothing is stored."""

import re

from fastapi import Request
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData

MAX_BYTES = 2**17
_OF_AN_EXAM = r"^/exams/[0-9]+/[a-z-]+$"


class Unsent(BaseModel):
    path: str = Field(pattern=_OF_AN_EXAM)
    fields: list[tuple[str, str]]
    had_files: bool = False

    @classmethod
    def of(cls, request: Request, form: FormData) -> "Unsent | None":
        """Only an exam's forms are kept: the others may hold a password."""
        if not re.fullmatch(_OF_AN_EXAM, path := request.scope["path"]) or "csrf" not in form:
            return None
        parts = [(name, value) for name, value in form.multi_items() if name not in ("csrf", "once")]
        fields = [(name, value) for name, value in parts if isinstance(value, str)]
        return cls(path=path, fields=fields, had_files=any(getattr(value, "filename", "") for _, value in parts))

    @classmethod
    def parsed(cls, text: str) -> "Unsent | None":
        try:
            return cls.model_validate_json(text)
        except ValidationError:
            return None

    @property
    def exam(self) -> str:
        """The address of the exam that it is about."""
        return self.path.rpartition("/")[0]

    @property
    def words(self) -> list[str]:
        """What was written in its boxes for a remark, a reason or a statement."""
        return [
            value for name, value in self.fields if value.strip() and name.endswith(("text", "reason", "statement"))
        ]
