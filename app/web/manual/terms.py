"""Links from the terms on a page to the glossary."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, takewhile

from markupsafe import Markup, escape

from app.web.manual.chapters import GLOSSARY, Heading, chapter
from osce.results import Result
from osce.results.series import Series

_EVERYDAY = "Everyday words"
"""The glossary's last part. Its words are on every page, so links to them would be noise."""
_LINK = Markup('<a class="term" href="{}" title="{}">{}</a>')


class Explainer:
    """Links each term where one page first uses it.

    It is given only the product's own sentences, and never a remark, a reason or a comment. Those sentences may still
    hold `names`, as of a station called "Cut hand", and a name is passed over whole.
    """

    def __init__(self, *names: Iterable[str]) -> None:
        self._seen: set[str] = set()
        in_the_way = sorted(filter(_any_term().search, set(chain(*names))), key=len, reverse=True)
        self._found = re.compile("|".join([*map(re.escape, in_the_way), _any_term().pattern]))

    def __call__(self, text: str) -> Markup:
        parts, done = [], 0
        for found in self._found.finditer(text):
            if (term := (found["term"] or "").lower().replace("'s ", " ")) and term not in self._seen:
                self._seen.add(term)
                entry = entries()[term]
                parts += [escape(text[done : found.start()]), _LINK.format(entry.address, _gist(entry), found[0])]
                done = found.end()
        return Markup().join([*parts, text[done:]])


@cache
def entries() -> dict[str, Heading]:
    """Those that pages link to, by their term in lower case."""
    headings = takewhile(lambda heading: heading.text != _EVERYDAY, chapter(GLOSSARY).headings)
    return {heading.text.lower(): heading for heading in headings if heading.level == 3}


@cache
def _any_term() -> re.Pattern[str]:
    """The longest comes first, so that a "standard error" or "standard's error" is not the "standard"."""
    terms = "|".join("(?:'s)? ".join(map(re.escape, term.split())) for term in sorted(entries(), key=len, reverse=True))
    return re.compile(rf"(?<![\w-])(?i:(?P<term>{terms}))s?(?![\w-])")


def _gist(entry: Heading) -> str:
    return f"{entry.opening.partition('. ')[0].removesuffix('.')}."


def names_in(result: Result) -> Iterator[str]:
    """All that the exam's files and settings have named."""
    yield from result.stations
    yield from (name for row in result.candidates for name in (row.candidate, row.name) if name)
    yield from (row.rater for rows in (result.raters, result.set_aside) for row in rows)
    yield from (name for row in result.quality.items for name in (row.station, row.item))
    yield from (row.label for row in result.labels)
    yield from (name for row in result.blueprint.variants for name in (row.label, row.station, row.variant))
    yield from result.blueprint.domain_names
    yield from (name for row in result.effects for name in (row.facet, row.level))
    yield from (grade.label for grade in (result.regressions.scale.grades if result.regressions else ()))
    yield from result.settings.reporting.bands
    yield from (result.settings.anchors.scale,) if result.settings.anchors else ()
    for change in result.settings.changes:
        yield from (value for field, value in change if field != "action" and isinstance(value, str))


def names_in_series(series: Series) -> Iterator[str]:
    yield from (sitting.name for sitting in series.sittings)
    yield from (name for row in series.stations for name in (row.station, *(use.label for use in row.uses)))
    yield from (name for row in series.raters for visit in row.sittings for name in (row.rater, *visit.names))
