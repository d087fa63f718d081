"""Finding a name however it is typed. `templates/static/searching.js` does the same in the browser."""

import re
import unicodedata
from functools import lru_cache

# These have no accent to take off, but people type the plain letters for them.
_LETTERS = str.maketrans(dict(zip("æœøłđðþħ\u0131", ("ae", "oe", "o", "l", "d", "d", "th", "h", "i"), strict=True)))
_APOSTROPHES = re.compile("['`\u00b4\u2018\u2019\u201b\u2032\u02b9-\u02bf]")


@lru_cache(2**15)
def search_key(text: str) -> str:
    """Its words, without case, accents or apostrophes. A dash or any other punctuation parts two words."""
    letters = unicodedata.normalize("NFKD", _APOSTROPHES.sub("", text)).casefold().translate(_LETTERS)
    bare = "".join(each for each in letters if unicodedata.category(each) not in ("Mn", "Mc", "Me", "Cf"))
    return " ".join(re.findall(r"[^\W_]+", bare))


def is_found(wanted: str, *texts: str) -> bool:
    """Whether each word that is wanted is somewhere in the texts, so that "jones smith" finds Smith-Jones."""
    return all(any(word in search_key(text).replace(" ", "") for text in texts) for word in search_key(wanted).split())
