"""Finding a name however it is typed. `templates/static/searching.js` does the same in the browser."""

import re
import unicodedata

# These have no accent to take off, but people type the plain letters for them.
_LETTERS = str.maketrans(dict(zip("æœøłđðþħ\u0131", ("ae", "oe", "o", "l", "d", "d", "th", "h", "i"), strict=True)))
_APOSTROPHES = re.compile("['`\u00b4\u2018\u2019\u201b\u2032\u02b9-\u02bf]")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]")
_MARKS = ("Mn", "Mc", "Me", "Cf")
"""Unicode's categories for accents, and for characters that take no space."""


def search_key(text: str) -> str:
    """Its words, without case, accents or apostrophes. A dash or any other punctuation parts two words."""
    letters = unicodedata.normalize("NFKD", _APOSTROPHES.sub("", text)).casefold().translate(_LETTERS)
    bare = _BEYOND_ASCII.sub(lambda each: "" if unicodedata.category(each[0]) in _MARKS else each[0], letters)
    return " ".join(re.findall(r"[^\W_]+", bare))


def is_found(wanted: str, *texts: str) -> bool:
    """Whether each word that is wanted is somewhere in the texts, so that "jones smith" finds Smith-Jones."""
    words = search_key(wanted).split()
    keys = [search_key(text).replace(" ", "") for text in texts] if words else []
    return all(any(word in key for key in keys) for word in words)
