"""Each file of `docs` as HTML. Its links are written for a git host, and are turned into the product's addresses."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from osce.runtime.shipped import shipped

CONTENTS, GLOSSARY, PAGES = "README.md", "glossary.md", "reference/pages.md"
_ADDRESSED_BY = {"link_open": "href", "image": "src"}


class Heading(NamedTuple):
    level: int
    text: str
    address: str
    opening: str
    """The plain text of the paragraph that follows it, if one does."""


@dataclass(frozen=True)
class Chapter:
    html: Markup
    headings: list[Heading]

    @property
    def title(self) -> str:
        return self.headings[0].text


def address_of(file: str) -> str:
    return "/manual" if file == CONTENTS else f"/manual/{file.removesuffix('.md')}"


@cache
def files() -> dict[str, str]:
    """By its address, each chapter's and picture's path within `docs`. Nothing else is served."""
    paths = (path for path in shipped("docs").rglob("*") if path.suffix in (".md", ".png"))
    return {address_of(file): file for file in sorted(path.relative_to(shipped("docs")).as_posix() for path in paths)}


def path_of(file: str) -> Path:
    return shipped("docs") / file


@cache
def chapter(file: str) -> Chapter:
    tokens = _parsed(file)
    headings = list(_anchored(tokens, address_of(file)))
    html = _markdown().renderer.render(tokens, _markdown().options, {})
    # What may be wider than a phone scrolls by itself, and the keyboard must be able to reach it to do so.
    html = html.replace("<table>", '<div class="scroll" tabindex="0"><table>').replace("</table>", "</table></div>")
    return Chapter(Markup(html.replace("<pre>", '<pre tabindex="0">')), headings)


@cache
def contents() -> dict[str, dict[str, str]]:
    """Under each heading of the contents page, the names of the chapters that its table lists, by address."""
    parts: dict[str, dict[str, str]] = {}
    for opener, inline in pairwise(_parsed(CONTENTS)):
        words = inline.children or []
        if opener.type == "heading_open" and opener.tag == "h2":
            listed = parts[_plain(inline)] = {}
        elif opener.type == "td_open" and words and words[0].type == "link_open":
            listed[str(words[0].attrs["href"])] = words[1].content
    return parts


def help_for(title: str) -> str:
    """The address of the manual's entry for the page with this title or, if it has none, of the contents."""
    entries = (heading.address for heading in chapter(PAGES).headings if (heading.level, heading.text) == (3, title))
    return next(entries, address_of(CONTENTS))


def anchor(heading: str) -> str:
    """As git hosts make it, so that one link serves both."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table")


def _parsed(file: str) -> list[Token]:
    tokens = _markdown().parse(path_of(file).read_text(encoding="utf-8"))
    for word in (word for token in tokens for word in token.children or () if word.type in _ADDRESSED_BY):
        attribute = _ADDRESSED_BY[word.type]
        word.attrs[attribute] = _served_at(str(word.attrs[attribute]), file)
    return tokens


def _served_at(link: str, within: str) -> str:
    target = urlsplit(link)
    if target.scheme or not target.path:
        return link
    file = posixpath.normpath(posixpath.join(posixpath.dirname(within), target.path))
    return target._replace(path=address_of(file)).geturl()


def _anchored(tokens: list[Token], address: str) -> Iterator[Heading]:
    """Gives each heading its anchor."""
    for n, token in enumerate(tokens):
        if token.type == "heading_open":
            _, words, _, *after = tokens[n : n + 5]
            token.attrs["id"] = name = anchor(_plain(words))
            opening = _plain(after[1]) if after and after[0].type == "paragraph_open" else ""
            yield Heading(int(token.tag[1]), _plain(words), f"{address}#{name}", opening)


def _plain(inline: Token) -> str:
    return "".join(" " if word.type == "softbreak" else word.content for word in inline.children or ())
