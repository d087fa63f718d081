"""What the words and numbers in a mark sheet mean."""

import math
import re
from functools import lru_cache

from osce.names import name_key
from osce.settings import Role

_HEADINGS: dict[Role, str] = {
    "candidate": "candidate|student|examinee|id",
    "station": "station|case",
    "rater": "rater|examiner|assessor|marker",
    "item": "item|question|domain|criterion",
    "label": "label|description|item label|item description|item text|question text",
    "score": "score|mark|marks|checklist score|item score",
    "max": "marks available|available|possible|max"
    "|maximum|out of|max score|max mark|max marks|maximum score|maximum mark|maximum marks",
    "global": "grs|global rating scale"
    "|global|grade|global grade|global rating|global score|overall grade|overall global rating|classification",
    "circuit": "circuit",
    "linking": "linking|linking only|link only",
    "total": "total|sum|total score|total mark|total marks|station total|station score|checklist total",
    "ignore": "%|percent|percentage|total %|score %|mean|average|comment|comments|note|notes|remark|remarks|feedback"
    "|start time|completion time|last modified time|submitted"
    "|timestamp|date|time|email|email address|name|first name|last name|surname|forename|result|rank",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split("|")}
UNSAVED = "#UNSAVED!"
"""Stands in a cell whose formula has no saved value."""
UNKNOWN = "?"
"""Stands for an item's maximum where the file has one for the whole station that the items' marks do not explain."""
_MAXIMUM = re.compile(
    r"(.+?) ?"
    r"(?:[(\[]\s*(?:/|out of|max(?:imum)?[.:]?|0 ?[-–])?\s*(\d+(?:[.,]\d+)?)(?: (?:marks?|points?|pts))?\s*[)\]]"
    r"|(?:/|\bout of)\s*(\d+(?:[.,]\d+)?))",
    re.IGNORECASE,
)
_NAMED_ROLES = {"candidate", "station", "rater", "item", "circuit"}
_SUMMARY = re.compile(
    r"(sub ?|grand )?totals?|sum|((class|item|station|overall) )?(mean|average|median)( score| mark)?"
)
_STATISTIC = re.compile(
    r"sd|std( dev(iation)?)?|stdev|standard deviation|n|min(imum)?|count|highest|lowest|pass (mark|rate)"
    r"|cut( score)?|weight(ing)?"
)
_OUT_OF = re.compile(r"(max(imum)?|full|total|marks?|points)( (possible|available|marks?|points|score))+")
_ABSENT = {"abs", "absent", "dna"}
_NO_MARK = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "na", "n/a", "#n/a", "-1", "-1.0", "-1,0", *_ABSENT}
# "1,234" is a thousand to some and a fraction to others, so it is no number here.
_DIGITS = r"[+-]?(?:\d{1,9}(?:\.\d*|,(?!\d{3}\b)\d+)?|[.,]\d+)(?:e[+-]0\d)?"
_NUMBER = re.compile(rf"({_DIGITS})(?: [-\u2013\u2014] ([^\W\d].*))?", re.ASCII)


@lru_cache(4096)
def heading_words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|%", name_key(spaced)))


@lru_cache(4096)
def role_of(heading: str) -> Role | None:
    for words in (heading_words(heading), heading_words(heading.casefold())):
        if role := _ROLES.get(words):
            return role
        role = _ROLES.get(re.sub(r" ?(id|no|number|code|name)$", "", words))
        if role in _NAMED_ROLES:
            return role
        # A form numbers all its questions, the global grade among them.
        if (
            _ROLES.get(re.sub(r"^\d+\.? (?=global|overall grade)", "", heading.casefold())) == "global"
            and "." in heading
        ):
            return "global"
    return None


def split_maximum(heading: str) -> tuple[str, str]:
    """("Q1", "2") from "Q1 /2", "Q1 (2 marks)" or "Q1 (0-2)". With no maximum, the second is empty."""
    match = _MAXIMUM.fullmatch(heading) if len(heading) < 500 else None
    # "Pain 7/10" is part of what the item says.
    if not match or not re.search(r"[^\W\d_]", match[1]) or re.search(r" \d+/\d+$", heading):
        return heading, ""
    return match[1], match[2] or match[3]


def is_error(text: str) -> bool:
    """Whether it is what a spreadsheet shows for a formula that failed."""
    return bool(re.fullmatch(r"#([A-Z/0]+[!?]|N/A)", text))


def is_summary(label: str) -> bool:
    """Whether a row with this label sums up the rows above it."""
    return bool(_SUMMARY.fullmatch(heading_words(label.casefold())))


def is_statistic(label: str) -> bool:
    """Whether it labels a footer, if it is one. Weight may be an item, N a station, and Min a candidate."""
    return bool(_STATISTIC.fullmatch(heading_words(label.casefold())))


def gives_maxima(label: str) -> bool:
    """Whether a row with this label says what the marks are out of."""
    return role_of(label) == "max" or bool(_OUT_OF.fullmatch(heading_words(label.casefold())))


def numbered_role(heading: str) -> Role | None:
    """The role in "Station 3" or "Examiner 2"."""
    match = re.match(r"(\D+?) ?\d+\b", heading_words(heading))
    return role if match and (role := role_of(match[1])) in ("station", "rater") else None


def is_rater_name(text: str) -> bool:
    return bool(re.match(r"(dr|prof|mr|mrs|ms|rater|examiner|assessor|marker)\b", text, re.IGNORECASE))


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
