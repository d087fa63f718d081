"""The maximum and the weight that a heading may carry."""

import re
from typing import NamedTuple

_AMOUNT = r"(\d+(?:[.,]\d+)?)"
_UNIT = r"(?: ?(?:marks?|points?|pts?)(?: possible| available)?)"
_OUT_OF = r"(?:/|out of|max(?:imum)?(?: score| marks?)?[.:= ]*|total pts: ?)"
_AT_THE_END = [
    re.compile(rf"(.+?)[ ,:–-]*{pattern}", re.IGNORECASE)
    for pattern in (
        rf"[(\[]\s*(?:{_OUT_OF}|[01] ?(?:[-–]|to)|0[/,] ?(?:\d[/,] ?)*)?\s*{_AMOUNT}{_UNIT}?(?: max)?\s*[)\]]",
        rf"(?:/|\bout of|\bmax[.:]?)\s*{_AMOUNT}{_UNIT}?",
        rf"\s{_AMOUNT} (?:marks?|pts)",
    )
]
_IN_BRACKETS = re.compile(rf" ?[(\[]\s*(?:{_OUT_OF}\s*{_AMOUNT}(?:{_UNIT}| score)?|{_AMOUNT}{_UNIT})\s*[)\]]", re.I)
_WEIGHT = re.compile(
    rf" ?[(\[] ?(?:w ?=|weight(?:ing)?[ :=]*) ?{_AMOUNT} ?[)\]]|[,;] ?weight(?:ing)?[ :=]*{_AMOUNT}(?=[)\]])", re.I
)
_MULTIPLE = re.compile(rf" ?[(\[] ?(?:[x×] ?{_AMOUNT}|{_AMOUNT} ?%) ?[)\]]|(?<=\d) ?× ?{_AMOUNT}$")


class Heading(NamedTuple):
    name: str
    maximum: str = ""
    weight: str = ""


def split_headings(headings: list[str]) -> list[Heading]:
    """Alone among worded headings, "Washes hands (x2)" says how often. Several such, or "Q1 (x2)", give weights."""
    found = [heading for heading in headings if _MULTIPLE.search(heading[:500])]
    are_weights = len(found) > 1 or any(not re.search(r"[^\W\d_]{4}", heading) for heading in found)
    return [split_heading(heading, _MULTIPLE if are_weights else _WEIGHT) for heading in headings]


def split_heading(heading: str, weight_form: re.Pattern[str] = _WEIGHT) -> Heading:
    """The name, maximum and weight in "Q1 /2", "Q1 (2 marks)", "Q1 (0-2)" or "Q1 /3 (weight 2)"."""
    if len(heading) > 500:
        return Heading(heading)
    if (weight := _WEIGHT.search(heading) or weight_form.search(heading)) and weight.start():
        return split_heading(_without(weight))._replace(weight=_amount(weight))
    # A form's grid puts the item, with its maximum, in square brackets.
    if (grid := re.fullmatch(r"(.+\[)(.+)\]", heading)) and (inner := split_heading(grid[2])).maximum:
        return inner._replace(name=f"{grid[1]}{inner.name}]")
    match = next(filter(None, (pattern.fullmatch(heading) for pattern in _AT_THE_END)), None)
    # "Pain 7/10" is part of what the item says, and 48211 is a gradebook's own number for it.
    if match and re.search(r"[^\W\d_]", match[1]) and not re.search(r" \d+/\d+$", heading):
        return Heading(match[1], "" if re.search(r"\(\d{4,}\)$", heading) else match[2])
    if (inside := _IN_BRACKETS.search(heading)) and _without(inside):
        return Heading(_without(inside), _amount(inside))
    return Heading(heading)


def _without(match: re.Match[str]) -> str:
    return (match.string[: match.start()] + match.string[match.end() :]).strip()


def _amount(match: re.Match[str]) -> str:
    return next(filter(None, match.groups()))
