"""What the format has no place for. OSCE Board writes it in comments, which Facets passes over."""

import re
from typing import Literal
from urllib.parse import parse_qsl, quote

from pydantic import BaseModel, Field

_LEAD = "OSCE Board: "
_NO_NAME = "None"
# A separator is escaped too, so that a spreadsheet which opens the file finds no formula after one.
_ESCAPED = re.compile(r'[%&+=,;"|]|[^\S ]|[\x00-\x1f]')


class Answers(BaseModel, frozen=True, extra="forbid"):
    """What the exam office had said of these marks, so that nobody is asked twice."""

    zeros: Literal["marks"] | None = None
    every_station_due: bool = False
    confirmed: list[str] = Field(default=[], max_length=1000)


def aside(**values: str | None) -> str:
    """A comment for the end of a line. It is empty if every value is None."""
    pairs = [f"{key}={_ESCAPED.sub(lambda c: quote(c[0]), text)}" for key, text in values.items() if text is not None]
    return f" ; {_LEAD}{'&'.join(pairs)}" if pairs else ""


def asides_in(comment: str) -> dict[str, str]:
    # A spreadsheet that saves the file pads its lines with separators.
    said = comment.strip(" ,\t")
    return dict(parse_qsl(said.removeprefix(_LEAD), keep_blank_values=True)) if said.startswith(_LEAD) else {}


def as_label(name: str) -> str:
    """The name without what Facets would take for syntax, or a spreadsheet for a formula."""
    return " ".join(re.sub(r'[,;=*"|\x00-\x1f]', " ", name).split()).lstrip("+-@% ") or _NO_NAME


def exact_name(label: str, asides: dict[str, str]) -> str | None:
    """The name that a label stands for. Someone who has edited the label since then means the new one."""
    name = asides.get("name")
    return name if not name or label.endswith(as_label(name)) else None


def mark_of(category: int, top: int, out_of: float) -> str:
    """Facets takes only whole numbers, so half marks out of 4 are written as categories from 0 to 8."""
    return f"{category * out_of / top:.12g}"
