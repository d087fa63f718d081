"""Find a sheet's headings: below any titles, on one row or two."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from xlsxwriter.utility import xl_col_to_name

from osce.names import name_key
from osce.settings import Role, SheetSettings
from osce.sheets.blocks import Cells, by_stems, find_bands, sums_up, under_bands
from osce.sheets.columns import Column, numbers
from osce.sheets.grid import Sheet
from osce.sheets.vocabulary import gives_maxima, number, numbered_role, role_of, split_maximum

HEADER_WITHIN_ROWS = 30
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
    headers = [
        Header(row, _columns(sheet, filled[row], _just_above(filled, row), stated))
        for row in rows
        # "Station: | History | Examiner: | Dr A" is a title, however many roles it names.
        if row in filled and (stated_row or not _is_labelled(filled[row]))
    ]
    if not headers:
        return Header(rows[-1], [])
    if known := [header for header in headers if header.is_known]:
        header = max(known, key=lambda header: len(header.roles))
    else:
        header = max(headers, key=lambda header: sum(math.isnan(number(c.heading)) for c in header.columns))
    for cells in (cells for row, cells in filled.items() if row < header.row):
        header.above |= stated_names(cells)
        if cells and gives_maxima(next(iter(cells.values()))):
            for column in header.columns:
                if number(cells.get(column.position, "")) > 0:
                    column.maximum = cells[column.position]
    _find_score_columns(sheet, header)
    return header


def _just_above(filled: dict[int, Cells], row: int) -> list[Cells]:
    """Nearest first, as far as an empty row."""
    return [filled[above] for above in takewhile(filled.__contains__, range(row - 1, row - 4, -1))]


def _is_labelled(cells: Cells) -> bool:
    labels = [text.endswith(":") for text in cells.values()]
    return len(labels) > 1 and all(labels[::2]) and not any(labels[1::2])


def stated_names(cells: dict[int, str]) -> dict[Role, str]:
    """From "Station: History" in one cell, or in two."""
    found: dict[Role, str] = {}
    if len(cells) == 1 and numbered_role(title := next(iter(cells.values()))) == "station":
        found["station"] = title
    for position, text in cells.items():
        label, colon, value = text.partition(":")
        following = cells.get(position + 1, "")
        value = value.strip() or (following if colon or len(cells) == 2 else "")
        if (role := role_of(label)) in _STATED_ABOVE and value and not value.endswith(":"):
            found[role] = value
    return found


def _columns(sheet: Sheet, cells: Cells, above: list[Cells], stated: dict[str, Role]) -> list[Column]:
    def role(heading: str) -> Role | None:
        return stated.get(name_key(heading)) or role_of(heading)

    bands = find_bands(cells, above, role)
    # In a header of two rows, a heading with nothing under it may be on the upper one.
    upper = (
        above[0]
        if above and not _is_labelled(above[0]) and all(math.isnan(number(text)) for text in cells.values())
        else {}
    )
    lifted = {at: text for at, text in upper.items() if at not in cells and (bands or role(text) == "candidate")}
    columns = [Column(position, heading) for position, heading in sorted((cells | lifted).items())]
    if any(role(column.heading) == "candidate" for column in columns):
        _take_maxima(columns)
    if bands:
        under_bands(columns, bands, role)
    else:
        by_stems([column for column in columns if role(column.heading) is None])
    _give_roles(sheet, columns, stated)
    return columns


def _give_roles(sheet: Sheet, columns: list[Column], stated: dict[str, Role]) -> None:
    seen: Counter[tuple[str | None, str | None, str]] = Counter()
    for column in columns:
        seen[place := (column.block, column.rater, name_key(column.heading))] += 1
        column.key = (
            f"{column.heading} (column {xl_col_to_name(column.position)})" if seen[place] > 1 else column.heading
        )
        role = stated.get(name_key(column.own_key(sheet))) or stated.get(name_key(column.key))
        column.role, column.stated = role or role_of(column.heading), role is not None
        if column.block and sums_up(column.block):
            column.block, column.role = None, "ignore"


def _find_score_columns(sheet: Sheet, header: Header) -> None:
    """A column such as "Station 3" or "Examiner 2" that holds numbers is a block by itself."""
    below = sheet.cells.loc[header.row + 1 :].head(50)
    for column in header.columns:
        of = None if column.role or column.block or "item" in header.roles else numbered_role(column.heading)
        if of and re.fullmatch(r"\D+\d+([ :–-]+\D+)?", column.heading) and numbers(below[column.position]).count():
            column.role = "station_score" if of == "station" else "rater_score"
        if column.role in ("station_score", "rater_score"):
            column.block, column.scores_of, column.role = column.heading, column.role, "score"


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
