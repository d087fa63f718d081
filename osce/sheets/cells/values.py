"""What the text of one cell means: a number, a mark, a time, or that no mark was given."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from osce.exam.choices.settings import NO_MARK, Worth
from osce.exam.names import name_key

UNSAVED = "#UNSAVED!"
"""Stands in a cell whose formula was never calculated."""

_ABSENT = re.compile(
    r"ab|abs|absent|absence|dna|dns|ex|exc|excused|withdrawn|withdrew|no[ -]show|(no|non)[ -]attendance"
    r"|(did not|didn't|not) (attend(ed)?|sit|present)"
)
_NO_MARK = re.compile(r"-{0,3}|[\u2013\u2014]|#?n/?a|n\.a|nan|null|not applicable|-1([.,]0+)?|-+ ?/ ?[\d.]+")
_TICKS = {"true": 1, "checked": 1, "✓": 1, "✔": 1, "☑": 1, "false": 0, "unchecked": 0, "✗": 0, "✘": 0, "☐": 0}
# "1,234" is a thousand to some and a fraction to others, so it is no number here.
_DIGITS = r"[+-]?(?:0,[0-9]+|[0-9]{1,9}(?:\.[0-9]*|,(?![0-9]{3}\b)[0-9]+)?|[.,][0-9]+)(?:e[+-]0[0-9])?"
_UNIT = r"(?: ?(?:marks?|points?|pts?))?"
_WORDS = r"(?P<words>[^\W\d].*?)"
_CAPTIONED = [
    re.compile(pattern.format(number=f"(?P<number>{_DIGITS}){_UNIT}", words=_WORDS))
    for pattern in (
        r"{number}(?P<words>)",
        r"{number} ?[-\u2013\u2014=:.,)] ?{words}",
        r"{number} ?\({words}\)",
        r"[(\[]{number}[)\]] ?{words}",
        r"{words} ?[(\[]{number}[)\]]",
        r"{words}(?: ?[=:] ?| [-\u2013\u2014] ){number}",
    )
]
_FRACTION = re.compile(rf"({_DIGITS}) ?(?:/|out of) ?({_DIGITS})")
_PERCENT = re.compile(rf"({_DIGITS}|[0-9]{{1,2}},[0-9]{{3}}) ?%")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_TIME = re.compile(
    rf"\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}\b.*|.*\b\d{{1,2}}:\d\d\b.*|(\w+,? )?\d{{1,2}}[- ]({_MONTH})[a-z]*([- ,].*)?"
    rf"|(?:\d+ (?:days?|hours?|mins?|secs?) ?)+"
)
_LONGEST_MARK = 300


class Mark(NamedTuple):
    """What a cell says. The value is NaN if it holds no mark."""

    value: float = math.nan
    out_of: float = math.nan
    """The maximum, where the cell itself gives one."""
    is_share: bool = False
    """True for a percentage or a tick, which is that share of whatever the item is out of."""


def number(text: str) -> float:
    """The number in "3" or "3,5", and NaN for anything else."""
    key = name_key(text)
    return _as_float(key) if re.fullmatch(_DIGITS, key) else math.nan


def _as_float(digits: str) -> float:
    return float(digits.replace(",", "."))


def captioned(text: str) -> tuple[float, str]:
    """The number and the words of "2 - Done", "2 = Done" or "Done (2)". A plain number has no words."""
    key = name_key(text)
    # A spreadsheet turns 1/2 into 01-Feb, which is not a mark of 1.
    if len(key) <= _LONGEST_MARK and not is_time(key):
        for pattern in _CAPTIONED:
            if match := pattern.fullmatch(key):
                return _as_float(match["number"]), match["words"]
    return math.nan, ""


@lru_cache(4096)
def _written_mark(text: str) -> Mark:
    key = name_key(text)
    if is_no_mark(key):
        return Mark()
    if vulgar := re.fullmatch(r"([0-9]*) ?([¼½¾])", key):
        return Mark(int(vulgar[1] or 0) + unicodedata.numeric(vulgar[2]))
    if key in _TICKS:
        return Mark(_TICKS[key], 1, is_share=True)
    if match := _PERCENT.fullmatch(key):
        return Mark(_as_float(match[1]), 100, is_share=True)
    if match := _FRACTION.fullmatch(key):
        return Mark(_as_float(match[1]), _as_float(match[2]))
    value, words = captioned(key)
    # "0 - Absent" and "9 - Not applicable" may be marks or codes, so what they are worth is asked.
    return Mark() if words and is_no_mark(words) else Mark(value)


class Glossary:
    """Reads marks, with the help of what the settings say that each word is worth."""

    def __init__(self, values: Mapping[str, Worth]) -> None:
        stated = {name_key(text): worth for text, worth in values.items()}
        self.codes = {number(text) for text, worth in stated.items() if worth == NO_MARK and number(text) >= 0}
        """Numbers that stand for no mark. Where one could be a mark, only the item's scale can tell."""
        self._worth = {text: worth for text, worth in stated.items() if number(text) not in self.codes}

    def mark(self, text: str) -> Mark:
        if self._worth and (worth := self._worth.get(name_key(text))) is not None:
            return Mark() if worth == NO_MARK else Mark(worth)
        return _written_mark(text)

    def is_no_mark(self, text: str) -> bool:
        worth = self._worth.get(name_key(text))
        return is_no_mark(text) if worth is None else worth == NO_MARK


def is_no_mark(text: str) -> bool:
    return bool(_NO_MARK.fullmatch(name_key(text))) or is_absence(text)


def is_absence(text: str) -> bool:
    return bool(_ABSENT.fullmatch(name_key(text)))


def mentions_absence(text: str) -> bool:
    """As a comment such as "Did not attend: unwell" does."""
    return is_absence(text) or bool(re.search(rf"\b(?!ab\b|exc?\b)({_ABSENT.pattern})\b", name_key(text[:300])))


def is_time(text: str) -> bool:
    """Whether it is a date, a time of day or a length of time."""
    return len(text) < 60 and bool(_TIME.fullmatch(name_key(text)))


def day_of(text: str) -> str:
    """A timestamp without its time of day."""
    return re.sub(r"[ ,Tt]*\d{1,2}:\d\d.*", "", text)


def is_error(text: str) -> bool:
    """Whether it is what a spreadsheet shows for a formula that failed."""
    return bool(re.fullmatch(r"#([A-Z/0]+[!?]|N/A)", text))
