"""Identifiers are text: how two are told apart, and in what order they are shown."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u2060\ufeff\u00ad\x00"))
# Word processors curl apostrophes as they please, and East Asian keyboards type letters at full width.
_LOOKALIKES = {ord("\N{RIGHT SINGLE QUOTATION MARK}"): ord("'")} | {code + 0xFEE0: code for code in range(0x21, 0x7F)}


def tidy(text: str) -> str:
    """The text without stray or invisible spaces, and with each accent spelt one way."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_INVISIBLE).split())


@lru_cache(2**15)
def name_key(name: str) -> str:
    """Equal for two spellings of one name. A phone adds a full stop unasked."""
    key = tidy(name).translate(_LOOKALIKES).casefold()
    return key.removesuffix(".") or key


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Q2 before Q10. Digits are compared as text, so no length of identifier can overflow."""

    def key(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(24), name.casefold()), name

    return sorted(names, key=key)
