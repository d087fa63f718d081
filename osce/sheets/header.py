"""Find a sheet's headings: below any titles, on one row or two, and perhaps for several stations side by side."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field

from xlsxwriter.utility import xl_col_to_name

from osce.names import name_key
from osce.settings import Role, SheetSettings
from osce.sheets.columns import Column
from osce.sheets.grid import Sheet
from osce.sheets.vocabulary import heading_words, is_summary, number, role_of, split_maximum

HEADER_WITHIN_ROWS = 30
_OF_A_BLOCK = ("score", "total", "global", "rater", "max")
_STATED_ABOVE: tuple[Role, ...] = ("candidate", "station", "rater")


@dataclass
class Header:
    row: int
    columns: list[Column]
    above: dict[Role, str] = field(default_factory=dict)
    """What the titles state, such as "Station: History"."""

    @property
    def roles(self) -> set[Role | None]:
        return {column.role for column in self.columns} - {None, "ignore"}

    @property
    def is_known(self) -> bool:
        return bool(self.roles & {"candidate", "item"}) and len(self.columns) > 1


def find_header(sheet: Sheet, settings: SheetSettings, stated_row: int | None) -> Header:
    """The row with the most known headings. Failing that, the one with the most words, for the user to map."""
    rows = [row for row in sheet.cells.index[:HEADER_WITHIN_ROWS] if stated_row is None] or [stated_row]
    filled = {row: sheet.filled(row) for row in sheet.cells.index[sheet.cells.index <= rows[-1]][-HEADER_WITHIN_ROWS:]}
    stated = {name_key(heading): role for heading, role in settings.columns.items()}
    headers = [Header(row, _columns(filled[row], filled.get(row - 1, {}), stated)) for row in rows if row in filled]
    if not headers:
        return Header(rows[-1], [])
    if known := [header for header in headers if header.is_known]:
        header = max(known, key=lambda header: len(header.roles))
    else:
        header = max(headers, key=lambda header: sum(math.isnan(number(c.heading)) for c in header.columns))
    for cells in (cells for row, cells in filled.items() if row < header.row):
        header.above |= stated_names(cells)
        if cells and role_of(next(iter(cells.values()))) == "max":
            for column in header.columns:
                if number(cells.get(column.position, "")) > 0:
                    column.maximum = cells[column.position]
    return header


def stated_names(cells: dict[int, str]) -> dict[Role, str]:
    """From "Station: History" in one cell, or in two."""
    found = {}
    for position, text in cells.items():
        label, colon, value = text.partition(":")
        following = cells.get(position + 1, "")
        value = value.strip() or (following if colon or len(cells) == 2 else "")
        if (role := role_of(label)) in _STATED_ABOVE and value and not value.endswith(":"):
            found[role] = value
    return found


def _columns(cells: dict[int, str], above: dict[int, str], stated: dict[str, Role]) -> list[Column]:
    def role(heading: str) -> Role | None:
        return stated.get(name_key(heading)) or role_of(heading)

    repeated = [text for text, n in Counter(map(name_key, cells.values())).items() if n > 1 and role(text) != "ignore"]
    banded = bool(repeated) and len(above) > 1
    # In a header of two rows, a heading with nothing under it may be on the upper one.
    lifted = {at: text for at, text in above.items() if at not in cells and (banded or role(text) == "candidate")}
    columns = [Column(position, heading) for position, heading in sorted((cells | lifted).items())]
    if any(role(column.heading) == "candidate" for column in columns):
        _take_maxima(columns)
    if banded:
        _under_bands(columns, above, lifted)
    else:
        _by_stems(columns, [column for column in columns if role(column.heading) is None])
    seen: Counter[tuple[str | None, str]] = Counter()
    for column in columns:
        seen[column.block, name_key(column.heading)] += 1
        again = seen[column.block, name_key(column.heading)] > 1
        column.key = f"{column.heading} (column {xl_col_to_name(column.position)})" if again else column.heading
        column.stated = name_key(column.key) in stated
        column.role = stated.get(name_key(column.key)) or role_of(column.heading)
        if column.block and (is_summary(column.block) or heading_words(column.block) in ("overall", "result")):
            column.block, column.role = None, "ignore"
    return columns


def _take_maxima(columns: list[Column]) -> None:
    """From "Q1 /2" or "Score (out of 20)". Not from "Item (1)" and "Item (2)", which would become one heading."""
    split = [split_maximum(column.heading) for column in columns]
    if len({heading for heading, _ in split}) == len({column.heading for column in columns}) or _only_scores(split):
        for column, (heading, maximum) in zip(columns, split, strict=True):
            column.heading, column.maximum = heading, maximum


def _only_scores(split: list[tuple[str, str]]) -> bool:
    """Whether, as under stations side by side, a heading comes with several maxima only because it repeats."""
    bare = Counter(heading for heading, maximum in split if not maximum)
    return max(bare.values(), default=0) > 1 or all(role_of(heading) for heading, maximum in split if maximum)


def _under_bands(columns: list[Column], above: dict[int, str], lifted: dict[int, str]) -> None:
    """A name in the row above covers the columns from its own up to the next name."""
    block = None
    for column in columns:
        if text := above.get(column.position):
            own = column.position in lifted or name_key(text) == name_key(column.heading)
            block = None if own else text
        if block and role_of(column.heading) != "candidate":
            column.block, maximum = split_maximum(block)
            if role_of(column.heading) in ("score", "total"):
                column.maximum = column.maximum or maximum


def _by_stems(columns: list[Column], unknown: list[Column]) -> None:
    """From headings such as "History score" and "History global", or "Score 1" and "Global 1"."""
    words = {column.position: re.findall(r"[^\s_:()\[\]–—-]+", column.heading)[:20] for column in unknown}
    # Only a grade or a rater of its own makes a station: "Empathy score" by itself is an item.
    stems = {stem for parts in words.values() for stem, rest in _splits(parts) if role_of(rest) in ("global", "rater")}
    stems = {stem for stem in stems if role_of(stem) is None}
    found = {
        column.position: max(
            options, key=lambda option: (role_of(option[1]) in _OF_A_BLOCK and len(option[1]), len(option[0]))
        )
        for column in unknown
        if (options := [(stem, rest) for stem, rest in _splits(words[column.position]) if stem in stems])
    }
    blocks = [stem for stem, count in Counter(stem for stem, _ in found.values()).items() if count > 1]
    for column in columns if len(blocks) > 1 else ():
        if column.position in found and found[column.position][0] in blocks:
            column.block, column.heading = found[column.position]


def _splits(words: list[str]) -> list[tuple[str, str]]:
    """Each way of parting the words in two, either way round."""
    halves = [(" ".join(words[:at]), " ".join(words[at:])) for at in range(1, len(words))]
    return halves + [(second, first) for first, second in halves]
