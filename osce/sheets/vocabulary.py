"""What the words and numbers in a mark sheet mean."""

import math
import re

from osce.names import name_key
from osce.settings import Role

_HEADINGS: dict[Role, str] = {
    "candidate": "candidate|student|examinee|id",
    "station": "station|case",
    "rater": "rater|examiner|assessor|marker",
    "item": "item|question|domain|criterion",
    "label": "label|description|item label|item description|item text|question text",
    "score": "score|mark|marks|checklist score|item score",
    "max": "max|maximum|out of|max score|max mark|max marks|maximum score|maximum mark|maximum marks",
    "global": "global|grade|global grade|global rating|global score|overall grade|overall global rating|classification",
    "circuit": "circuit",
    "total": "total|sum|total score|total mark|total marks|station total|station score|checklist total",
    "ignore": "%|percent|percentage|total %|score %|mean|average|comment|comments|note|notes|remark|remarks|feedback"
    "|timestamp|date|time|email|email address|name|first name|last name|surname|forename|result|rank",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split("|")}
_NAMED_ROLES = {"candidate", "station", "rater", "item", "circuit"}
_SUMMARIES = {
    "mean",
    "average",
    "median",
    "sd",
    "std dev",
    "stdev",
    "min",
    "minimum",
    "total",
    "totals",
    "sum",
    "count",
}
_ABSENT = {"abs", "absent", "dna"}
_NO_MARK = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "-1", "-1.0", "-1,0", *_ABSENT}
# "1,234" is a thousand to some and a fraction to others, so it is no number here.
_DIGITS = r"[+-]?(?:\d{1,9}(?:\.\d*|,(?!\d{3}\b)\d+)?|[.,]\d+)(?:e[+-]0\d)?"
_NUMBER = re.compile(rf"({_DIGITS})(?: [-\u2013\u2014] ([^\W\d].*))?", re.ASCII)


def heading_words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|%", name_key(spaced)))


def role_of(heading: str) -> Role | None:
    for words in (heading_words(heading), heading_words(heading.casefold())):
        if role := _ROLES.get(words):
            return role
        role = _ROLES.get(re.sub(r" ?(id|no|number|code|name)$", "", words))
        if role in _NAMED_ROLES:
            return role
    return None


def is_summary(label: str) -> bool:
    """Whether a row with this label sums up the rows above it."""
    return heading_words(label.casefold()) in _SUMMARIES


def is_no_mark(text: str) -> bool:
    return name_key(text) in _NO_MARK


def is_absence(text: str) -> bool:
    return name_key(text) in _ABSENT


def number(text: str) -> float:
    """The number in "3", "3,5" or a form's "2 - Done well"; NaN for anything else."""
    match = _NUMBER.fullmatch(name_key(text))
    return float(match[1].replace(",", ".")) if match else math.nan


def number_caption(text: str) -> str:
    """The "done well" of "2 - Done well"."""
    match = _NUMBER.fullmatch(name_key(text))
    return (match[2] or "") if match else ""
