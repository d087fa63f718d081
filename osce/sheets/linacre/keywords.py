"""The keywords of a specification. People cut them short, spell them out, and use either case."""

import re

from osce.sheets.linacre.lines import Line

_READ = {
    "data": "data",
    "delements": "delements",
    "dvalues": "dvalues",
    "entered": "entered",
    "entry": "entered",
    "facets": "facets",
    "glabels": "groups",
    "interrater": "inter-rater",
    "keepasnull": "null",
    "labels": "labels",
    "missing": "missing",
    "models": "models",
    "null": "null",
    "ratingscale": "scale",
    "replication": "replication",
    "responsemodel": "scale",
    "title": "title",
}
# They steer Facets's estimates and reports, and cannot change a mark.
_IDLE = """anchorfile arrange ascii barchart batch beep bias boxshow center centre convergence csv fairaverage graphfile
    gstats hardware headinglines iterations juxtapose lefthand negative newton noncenter omitunobserved output
    positive ptbiserial pbiserial qmquotes query residualfile scorefile se showunobserved simulated standarderrors
    subsets t3onscreen t4maximum t8nbc tables totalscore uchars udecimals umean unexpected uscale usort utf8
    vertical whexact winstepsfile write xtreme yardstick zscore"""
_KEYWORDS = _READ | dict.fromkeys(_IDLE.split(), "idle")
_ENOUGH_LETTERS = 3
_TELLING = re.compile(r"(?m)(?:^|\r)[ \t\xef\xbb\xbf\xff\xfe]{0,40}([fmld][a-z]*)[a-z ]{0,40}([=,\t])")
_MAIN = ("facets", "models", "labels", "data")


def is_a_specification(content: bytes) -> bool:
    """Whether several of the main keywords start lines. It looks at bytes, so that other files are not held up."""
    starts = set(_TELLING.findall(content[:50_000].replace(b"\0", b"").lower().decode("latin-1")))
    found = [(main, word, separator) for word, separator in starts for main in _MAIN if main.startswith(word)]
    with_equals = {main for main, _, separator in found if separator == "="}
    in_full = {main for main, word, _ in found if main in (word, f"{word}s")}
    return len(with_equals) >= 2 or len(in_full) >= 3


def keyword_of(line: Line) -> str:
    """What the line's keyword is for, or "idle"."""
    written = line.fields[0]
    letters = re.sub(r"[\W_]", "", written[:40].casefold())
    shared = {name: sum(name.startswith(letters[: n + 1]) for n in range(len(letters))) for name in _KEYWORDS}
    best = max(shared.values())
    if not re.match(r"\w", written) or written[0].isdigit():
        raise line.fault(f"“{line.text[:40]}” is in no list, and has no keyword. Is Data= or Labels= missing above it?")
    if not best or best < min(len(letters), _ENOUGH_LETTERS):
        raise line.unsupported(f"The keyword “{written[:40]}=”", "If it cannot change the marks, put a ; before it.")
    meanings = {_KEYWORDS[name] for name in _KEYWORDS if shared[name] == best}
    if len(meanings - {"title"} or meanings) > 1:
        raise line.fault(f"“{written}=” could be several keywords. Spell it out.")
    return min(meanings)
