"""Identifiers are text: how two are told apart, and in what order they are shown."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad\x00"))


def tidy(text: str) -> str:
    """The text without stray or invisible spaces, and with each accent spelt one way."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


def name_key(name: str) -> str:
    """Equal for two spellings of one name. Word processors curl apostrophes as they please."""
    return tidy(name).casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Q2 before Q10. Digits are compared as text, so no length of identifier can overflow."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(24), name.casefold()), name

    return sorted(names, key=key)
