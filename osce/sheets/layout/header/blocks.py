"""Stations or raters side by side: which block each column belongs to."""

import math
import re
from collections import Counter
from collections.abc import Callable

from osce.exam.choices.settings import ColumnRole
from osce.exam.names import name_key
from osce.sheets.cells.values import is_time, number
from osce.sheets.layout.columns import Column
from osce.sheets.layout.exports import Cells
from osce.sheets.layout.header.amounts import split_heading
from osce.sheets.layout.headings import advice_of, is_rater_name, numbered_role, role_of, says_global

RoleOf = Callable[[str], ColumnRole | None]
_OF_A_BLOCK = ("score", "total", "global", "rater", "max")


def find_bands(headings: Cells, above: list[Cells], role: RoleOf) -> list[Cells]:
    """The rows above that name blocks, nearest first. Names over distinct items are a checklist's domains instead."""
    worded = [cells for cells in above if sum(math.isnan(number(text)) for text in cells.values()) > 1]
    repeats = (text for text, count in Counter(map(name_key, headings.values())).items() if count > 1)
    numbered = bool(worded) and sum(numbered_role(text) is not None for text in worded[0].values()) > 1
    if not worded or not (numbered or any(_marks_a_block(text, role) for text in repeats)):
        return []
    return worded[:2] if len(worded) > 1 and _names_raters(worded[0]) and not _names_raters(worded[1]) else worded[:1]


def _marks_a_block(repeated: str, role: RoleOf) -> bool:
    """Each section of one checklist may well have its own total, maximum or comments."""
    return role(repeated) not in ("ignore", "total", "max") and advice_of(repeated) not in ("summary", "words")


def _names_raters(band: Cells) -> bool:
    first, *rest = band.values()
    return role_of(first) == "rater" or all(map(is_rater_name, rest))


def under_bands(columns: list[Column], bands: list[Cells], role: RoleOf) -> None:
    """A name covers the columns from its own up to the next name."""
    for column, name in _covered(columns, _moved_to_their_starts(bands[-1], columns, role), role):
        column.block, maximum, _ = split_heading(name)
        # Bands of Scores and Grades stand over the stations' names, and not the other way round.
        if role(column.heading) is None and role(what := name.removesuffix("s")) in ("score", "global"):
            column.block, column.heading = column.heading, what
        if role(column.heading) in ("score", "total"):
            column.maximum = column.maximum or maximum
    for column, name in _covered(columns, bands[0], role) if len(bands) > 1 else ():
        column.rater = name


def _moved_to_their_starts(band: Cells, columns: list[Column], role: RoleOf) -> Cells:
    """A name may be centred over its block. Where each block ends in a grade, the next starts just after it."""
    ends = [column.position for column in columns if role(column.heading) == "global"]
    own = [c.position for c in columns if role(c.heading) != "candidate" and not advice_of(c.heading)]
    names = {at: text for at, text in band.items() if role(text) != "candidate"}
    if not own or len(ends) != len(names) or own[-1] != ends[-1]:
        return band
    starts = [next(at for at in own if at > end) for end in (-1, *ends[:-1])]
    # Columns before the first name belong to it only if its block would then be as wide as the others.
    is_even = len({end - start for start, end in zip(starts, ends, strict=True)}) == 1
    is_inside = all(start <= at <= end for start, at, end in zip(starts, names, ends, strict=True))
    return dict(zip(starts, names.values(), strict=True)) if is_even and is_inside else band


def _covered(columns: list[Column], band: Cells, role: RoleOf) -> list[tuple[Column, str]]:
    covered, name = [], None
    for column in columns:
        if text := band.get(column.position):
            is_label = name_key(text) == name_key(column.heading) or role(column.heading) == "candidate"
            name = None if is_label else text
        if name and role(column.heading) != "candidate":
            covered.append((column, name))
    return covered


def under_domains(columns: list[Column], band: Cells, role: RoleOf) -> None:
    """Names over runs of items. A title does not start at the first item, and the items' wording has no runs."""
    items = [c for c in columns if role(c.heading) in (None, "marks") and not c.block and c.values.kind != "text"]
    items = [column for column in items if column.maximum or not column.sounds_like_no_mark]
    names = {column.position: band[column.position] for column in items if column.position in band}
    is_labelled = any(re.fullmatch(r"domains?:?", name_key(text)) for text in band.values())
    if not (names and items[0].position in names) or any(":" in text or is_time(text) for text in names.values()):
        return
    if is_labelled or 1 < len(set(names.values())) < len(items):
        for column, name in _covered(columns, band, role):
            column.band = split_heading(name).name if column in items else ""


def as_sections(columns: list[Column], role: RoleOf) -> None:
    """The blocks are parts of one checklist, so each item's name starts with its section's."""
    for column in columns:
        if column.block and role(column.heading) not in ("global", "rater", "station"):
            column.heading, column.band = f"{column.block} {column.heading}", column.block
        column.block = None


def by_stems(unknown: list[Column], can_be: Callable[[Column, ColumnRole], bool]) -> None:
    """From headings such as "History score" and "History global", or "S1" and "Global S1"."""
    splits = {column: _splits(column.heading) for column in unknown}

    def stems(*roles: ColumnRole) -> dict[str, str]:
        found = (
            stem
            for column, options in splits.items()
            for stem, rest in options
            if (role := role_of(rest)) in roles and _holds(column, rest, role, can_be)
        )
        return {name_key(stem): stem for stem in found if role_of(stem) is None and advice_of(stem) != "words"}

    def parted(known: dict[str, str]) -> list[tuple[Column, str, str]]:
        return [
            (column, known[name_key(stem)], rest)
            for column in unknown
            if (options := [o for o in [*splits[column], (column.heading, "Score")] if name_key(o[0]) in known])
            for stem, rest in [max(options, key=lambda o: (role_of(o[1]) in _OF_A_BLOCK and len(o[1]), len(o[0])))]
        ]

    # Only a grade or a rater of its own makes a station: "Empathy score" by itself is an item.
    sizes = Counter(stem for _, stem, _ in parted(stems("global", "rater")))
    blocks = {name_key(stem): stem for stem, size in sizes.items() if size > 1}
    if len(blocks) > 1:
        found = parted(blocks)
        taken = {column for column, _, _ in found}
        for column, stem, rest in [*found, *(part for part in parted(stems("score")) if part[0] not in taken)]:
            if column not in taken and advice_of(column.heading) == "summary":
                continue
            column.block, column.heading = stem, rest


def by_repeated_grades(columns: list[Column], role: RoleOf) -> None:
    """From "History, Global, Suturing, Global": each station's score, followed by its own grade."""
    grades = [n for n, column in enumerate(columns) if role(column.heading) == "global" and not column.block]
    scores = [columns[n - 1] for n in grades if n]
    is_alike = len({name_key(columns[n].heading) for n in grades}) == 1 < len(grades) == len(scores)
    unknown = [column for column in columns if role(column.heading) is None and not advice_of(column.heading)]
    if is_alike and scores == [column for column in unknown if column.values.kind == "numbers"]:
        for score, n in zip(scores, grades, strict=True):
            score.block = columns[n].block = score.heading
            score.heading = "Score"


def _holds(column: Column, rest: str, role: ColumnRole, can_be: Callable[[Column, ColumnRole], bool]) -> bool:
    """The items "Murmur grade /2" and "Thanks examiner /1" only sound like a station's grade and rater."""
    if role == "score" or advice_of(column.heading) == "summary":
        return role == "score"
    if says_global(rest):
        return not (column.values.lowest == 0 and number(column.maximum) < 4)
    return not column.maximum and can_be(column, role)


def _splits(heading: str) -> list[tuple[str, str]]:
    """Each way of parting its words in two, either way round."""
    words = re.findall(r"[^\s_:()\[\]–—-]+", heading)[:20]
    halves = [(" ".join(words[:at]), " ".join(words[at:])) for at in range(1, len(words))]
    return halves + [(second, first) for first, second in halves]
