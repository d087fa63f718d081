"""The people named in an exam's files, and where a piece of text seems to name one of them.

A match is only ever a warning to an author, or a reason to number a short label. Prose is never passed as safe.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

Words = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})  # noqa: RUF001
TITLES = {"dr", "prof", "professor", "mr", "mrs", "ms", "miss", "mx"}
_ROLES = {"rater", "examiner", "assessor", "marker", "candidate", "student"}
_JOBS = {"consultant", "registrar", "external", "internal", "gp", "nurse", "lay", "lead", "reserve", "simulated", "sp"}
# An address's domain is nobody's name, and nor is a speciality in brackets.
_NOT_THE_NAME = re.compile(r"@\S*|(?<=\w) *\(.*?\)")
_EPONYM = re.compile(
    r"\w+(?:['’]s?)? (?:sign|test|catheter|manoeuvre|maneuver|reflex|score|scale|criteria|syndrome|disease|triad|"  # noqa: RUF001
    r"point|tube|needle|forceps|speculum|position|palsy|fracture|node|chart)s?\b"
)
_BETWEEN_PARTS = re.compile(r"[()\[\],:;/|]|\s[-–]\s")
_TITLE_RUN_IN = re.compile(r"(?<![a-zA-Z])(Dr|Prof|Mrs?|Ms)(?=[A-Z])")
# These are surnames or first names too, but a station or an exam may well have them in its title.
_ORDINARY_WORDS = """
    a an and as at be by do go he in is it me my no of on or so the to up us we
    april august june march may summer spring winter autumn day night week year
    long short small little young old new low high best good strong sharp early late final main major minor
    back blood bone chest child foot hand head heart knee leg arm neck pain skin eye ear hip lung man woman baby
    case ward hall room house home call care drug chart page book list mark marks plan test wash check read reading
    nurse doctor patient station history exam will hope grant rose bill price story bell field hill park wood
    black brown green grey gray white blue red north south east west royal king queen city general
"""
_ORDINARY = set(_ORDINARY_WORDS.split())
_SHORTEST_TELLING_NUMBER, _SHORTEST_TELLING_CODE = 5, 4


def _folded(word: str) -> str:
    """Without case or accents, which people leave out when they type."""
    letters = unicodedata.normalize("NFKD", word.casefold().translate(_UNACCENTED))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _typed_words(text: str) -> list[str]:
    return _WORD.findall(_TITLE_RUN_IN.sub(r"\1 ", unicodedata.normalize("NFC", text)))


def words_of(text: str) -> Words:
    return tuple(map(_folded, _typed_words(text)))


def _names(typed: Iterable[str]) -> set[Words]:
    return set(filter(None, (words_of(_NOT_THE_NAME.sub("", name)) for name in typed)))


def _name_words(name: Words) -> set[str]:
    """The words that could stand for this person alone. In "Cardiology examiner 2", there are none."""
    if _ROLES & set(name[1:]):
        return set()
    return {word for word in name if len(word) > 1 and word.isalpha()} - TITLES - _ROLES - _JOBS


class KnownNames:
    def __init__(self, raters: Iterable[str], others: Iterable[str]) -> None:
        """`others` are the candidates, and anyone in a column of names."""
        self._raters = _names(raters)
        everyone = self._raters | _names(others)
        self._full_names = {name for name in everyone if len(name) > 1 and not all(map(str.isdigit, name))}
        self._of_raters, self._of_anyone = (set().union(*map(_name_words, some)) for some in (self._raters, everyone))
        self._identifiers = {word.lstrip("0") for name in everyone for word in name if not word.isalpha()}
        # Scripts with no spaces run a name into the words around it.
        self._unspaced = [word for word in self._of_anyone if word[0] >= "\u0e00"]

    def found_in(self, text: str) -> list[str]:
        """The words of the text that are, or may be, someone's name or number."""
        pairs = pairwise(["", *_typed_words(text)])
        found = [word for before, word in pairs if self._may_be_a_name(word, _folded(before))]
        return list(dict.fromkeys([*found, *self._run_in(text)]))

    def _may_be_a_name(self, typed: str, before: str) -> bool:
        word, is_titled = _folded(typed), before.removesuffix("s") in _ROLES or before in TITLES
        if not word.isalpha():
            return word.lstrip("0") in self._identifiers and (is_titled or len(word) > 2)
        return word in self._of_anyone and (is_titled or word not in _ORDINARY or typed[0].isupper())

    def _run_in(self, text: str) -> Iterator[str]:
        folded = _folded(text)
        return (unicodedata.normalize("NFC", word) for word in self._unspaced if word in folded)

    def is_in_label(self, label: str) -> bool:
        """Whether a station or an item is named after someone, as a sheet may be after its rater."""
        words = words_of(label)
        runs = {words[start:end] for start in range(len(words)) for end in range(start + 1, start + 6)}
        if runs & self._full_names or any(run in self._raters and _is_a_code(run) for run in runs):
            return True
        if any(title in TITLES and word in self._of_anyone for title, word in pairwise(words)):
            return True
        return any(self._run_in(label)) or any(map(self._is_in_part, _BETWEEN_PARTS.split(_EPONYM.sub("", label))))

    def _is_in_part(self, part: str) -> bool:
        """A word that is also ordinary counts only if it stands alone, as in "Chest (Brown)", or has an initial."""
        typed, words = _typed_words(part), words_of(part)
        unusual = {word for word in words if word.isalpha()} - TITLES - _ORDINARY
        # Where other words are in lower case, a capital after the first word marks a name.
        proper = {_folded(word) for word in typed[1:] if word.istitle()} if any(map(str.islower, typed)) else set()
        return bool(
            unusual & (self._of_raters | (proper & self._of_anyone))
            or (unusual and unusual <= self._of_anyone and len(words) < 4)
            or (len(words) == 1 and words[0] in self._of_raters)
            or any(_folded(name) in self._of_raters for name in re.findall(r"\b[A-Z]\. ?(\w+)", part))
            or any(word.lstrip("0") in self._identifiers and _is_telling(word) for word in words)
        )

    def is_in_title(self, title: str) -> bool:
        """An exam's title is held to more than a label, since a resit may be named after its one candidate."""
        telling = (word for word in map(_folded, self.found_in(title)) if word not in _ORDINARY)
        return self.is_in_label(title) or any(not w.isdigit() or len(w) >= _SHORTEST_TELLING_NUMBER for w in telling)


def _is_a_code(name: Words) -> bool:
    """Such as R12. A bare number or letter is as likely to be the station's own."""
    return len(name) == 1 and not name[0].isalpha() and not name[0].isdigit()


def _is_telling(identifier: str) -> bool:
    """A short one, such as Q1 or 2027, may well be an item's own, or a year."""
    return len(identifier) >= (_SHORTEST_TELLING_NUMBER if identifier.isdigit() else _SHORTEST_TELLING_CODE)
