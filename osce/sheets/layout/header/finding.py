"""Find a sheet's headings: below any titles, on one row or several."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from xlsxwriter.utility import xl_col_to_name

from osce.exam.choices.settings import ColumnRole, SheetChoice, SheetSettings
from osce.exam.names import name_key
from osce.sheets.cells.sheet import Sheet
from osce.sheets.cells.values import Glossary, number
from osce.sheets.layout.columns import Column
from osce.sheets.layout.exports import Cells, qualtrics_headings, undecorated
from osce.sheets.layout.header.amounts import split_headings
from osce.sheets.layout.header.blocks import (
    as_sections,
    by_repeated_grades,
    by_stems,
    find_bands,
    under_bands,
    under_domains,
)
from osce.sheets.layout.headings import (
    advice_of,
    gives_maxima,
    numbered_role,
    role_of,
)
from osce.sheets.layout.profile import Profile
from osce.sheets.layout.roles.headed import can_be
from osce.sheets.layout.roles.notes import sound_of

HEADER_WITHIN_ROWS = 30
_ROWS_TO_GLANCE_AT = 60
_STATED_ABOVE: tuple[ColumnRole, ...] = ("candidate", "station", "rater", "variant")


@dataclass
class Header:
    row: int
    """The last row of the headings."""
    columns: list[Column]
    above: dict[ColumnRole, str] = field(default_factory=dict)
    """What the titles state, such as "Station: History"."""
    number_rows: dict[int, str] = field(default_factory=dict)
    """The rows above it that give maxima or weights, and which."""

    @property
    def roles(self) -> set[ColumnRole | None]:
        return {column.role for column in self.columns} - {None, "ignore"}

    @property
    def is_known(self) -> bool:
        return bool(self.roles & {"candidate", "item"}) and len(self.columns) > 1


def find_header(sheet: Sheet, settings: SheetSettings, choice: SheetChoice) -> Header:
    """The row with the most known headings. Failing that, the one with the most words, for the user to map."""
    rows = [choice.header_row] if choice.header_row else list(sheet.cells.index[:HEADER_WITHIN_ROWS])
    filled = {row: sheet.filled(row) for row in sheet.cells.index[sheet.cells.index <= rows[-1]][-HEADER_WITHIN_ROWS:]}
    reader = _HeadingReader(sheet, settings, choice)
    if found := qualtrics_headings(filled):
        return reader.header(*found, above=[])
    # "Station: | History | Examiner: | Dr A" is a title, however many roles it names.
    rows = [row for row in rows if row in filled and (choice.header_row or not _is_labelled(filled[row]))]
    worded = {row: sum(math.isnan(number(text)) for text in filled[row].values()) for row in rows}
    likely = [row for row in rows if any(map(reader.role, [*filled[row].values(), *filled.get(row - 1, {}).values()]))]
    headers = [reader.header(row, filled[row], _just_above(filled, row)) for row in likely]
    if known := [header for header in headers if header.is_known]:
        header = max(known, key=lambda header: len(header.roles))
    elif rows:
        row = max(rows, key=worded.__getitem__)
        header = reader.header(row, filled[row], _just_above(filled, row))
    else:
        return Header(choice.header_row or 1, [])
    _read_titles(header, {row: cells for row, cells in filled.items() if row < header.row and cells})
    return header


def _read_titles(header: Header, titles: dict[int, Cells]) -> None:
    numeric = {c.position for c in header.columns if header.is_known and c.values.kind == "numbers" and not c.role}
    for row, cells in titles.items():
        header.above |= stated_names(cells)
        label, *rest = cells.values()
        what = "maximum" if gives_maxima(label) else "weight" if role_of(label) == "weight" else ""
        under = (
            [column for column in header.columns if column.position in cells and column.values.kind != "text"]
            if what and header.is_known
            else []
        )
        # One number beside its label is about the whole table, whichever column it happens to stand over.
        if what and (len(rest) > 1 or (len(numeric) < 2 and any(c.role in ("score", "total") for c in under))):
            header.number_rows[row] = what
            for column in header.columns:
                column.state_in_a_row(what, cells.get(column.position, ""))
        elif stated := re.search(
            r"(?:out of|max(?:imum)?(?: marks?| score)?)[ :=]+(\d+)\b", " ".join(cells.values()), re.I
        ):
            header.above["max"] = stated[1]
        elif what and rest:
            header.above["weight"] = rest[0]


def _just_above(filled: dict[int, Cells], row: int) -> list[Cells]:
    """Nearest first, as far as an empty row."""
    return [filled[above] for above in takewhile(filled.__contains__, range(row - 1, row - 4, -1))]


def _is_labelled(cells: Cells) -> bool:
    labels = [text.endswith(":") for text in cells.values()]
    return len(labels) > 1 and all(labels[::2]) and not any(labels[1::2])


def stated_names(cells: dict[int, str]) -> dict[ColumnRole, str]:
    """From "Station: History" in one cell, or in two."""
    found: dict[ColumnRole, str] = {}
    if len(cells) == 1 and numbered_role(title := next(iter(cells.values()))) == "station":
        found["station"] = title
    for position, text in cells.items():
        label, colon, value = text.partition(":")
        following = cells.get(position + 1, "")
        value = value.strip() or (following if colon or len(cells) == 2 else "")
        if (
            (role := "variant" if name_key(label) == "variant" else role_of(label)) in _STATED_ABOVE
            and value
            and not value.endswith(":")
        ):
            # A title's "Scenario:" tells the story, and a template's "Station: ____" was never filled in.
            found |= {} if name_key(label) == "scenario" or not re.search(r"[^\W_]", value) else {role: value}
    return found


class _HeadingReader:
    """Makes columns of a row, supposing that it holds the headings."""

    def __init__(self, sheet: Sheet, settings: SheetSettings, choice: SheetChoice) -> None:
        self.sheet, self.choice, self.glossary = sheet, choice, Glossary(settings.values)
        self.stated = {name_key(heading): role for heading, role in settings.columns.items()}

    def role(self, heading: str) -> ColumnRole | None:
        return self.stated.get(name_key(heading)) or role_of(heading)

    def header(self, row: int, cells: Cells, above: list[Cells]) -> Header:
        bands = find_bands(cells, above, self.role)
        # In a header of two rows, a heading with nothing under it may be on the upper one.
        is_upper = above and not _is_labelled(above[0]) and all(math.isnan(number(text)) for text in cells.values())
        upper = above[0] if is_upper else {}
        lifted = {at: text for at, text in upper.items() if at not in cells and (bands or self._stands_alone(text))}
        columns = [Column(self.sheet, at, undecorated(text), text) for at, text in sorted((cells | lifted).items())]
        if not any(self.role(column.heading) in ("candidate", "item", "station") for column in columns):
            self._give_roles(columns)
            return Header(row, columns)
        below = self.sheet.cells.loc[row + 1 :].head(_ROWS_TO_GLANCE_AT)
        for column in columns:
            column.values = Profile(below[column.position], self.glossary)
        if any(self.role(column.heading) == "candidate" for column in columns):
            _take_maxima(columns)
        if bands:
            under_bands(columns, bands, self.role)
        else:
            by_stems([column for column in columns if self._may_name_a_block(column)], can_be)
            by_repeated_grades(columns, self.role)
            under_domains(columns, {at: text for at, text in upper.items() if at not in lifted}, self.role)
        if self.choice.blocks == "sections":
            as_sections(columns, self.role)
        self._give_roles(columns)
        if self.choice.blocks != "sections":
            _find_score_columns(columns)
        _find_candidates_across(columns)
        return Header(row, columns)

    def _may_name_a_block(self, column: Column) -> bool:
        """As "Score (History)" does, though it has a role without its brackets."""
        is_bracketed = column.heading.endswith(")") and role_of(column.heading) in ("score", "global", "rater")
        return name_key(column.heading) not in self.stated and (self.role(column.heading) is None or is_bracketed)

    def _stands_alone(self, text: str) -> bool:
        is_known = self.role(text) in ("candidate", "rater", "global", "total") or sound_of(text) == "flag"
        return is_known or advice_of(text) in ("name", "words") or name_key(text) in ("concern", "red flag", "variant")

    def _give_roles(self, columns: list[Column]) -> None:
        seen: Counter[tuple[str | None, str | None, str]] = Counter()
        for column in columns:
            seen[place := (column.block, column.rater, name_key(column.heading))] += 1
            letter = xl_col_to_name(column.position)
            column.key = f"{column.heading} (column {letter})" if seen[place] > 1 else column.heading
            names = [column.own_key, column.key, *([column.written] if seen[place] == 1 else [])]
            role = next(filter(None, (self.stated.get(name_key(name)) for name in names)), None)
            column.role, column.stated = role or role_of(column.heading), role is not None


def _find_score_columns(columns: list[Column]) -> None:
    """A column such as "Station 3" or "Examiner 2" that holds marks or grades is a block by itself."""
    of_candidates = any(column.role == "candidate" for column in columns)
    has_one_grade = sum(column.role == "global" for column in columns) == 1
    for column in columns:
        of = numbered_role(column.heading) if of_candidates and not (column.role or column.block) else None
        is_plain = re.fullmatch(r"\D+\d+([ :–-]+\D+)?", column.heading) and advice_of(column.heading) != "words"
        # Two cases under one grade are parts of one station.
        is_plain = is_plain and not (
            of == "station" and has_one_grade and not column.heading.casefold().startswith("st")
        )
        if of and is_plain and (column.values.kind == "numbers" or (of == "station" and column.values.kind == "words")):
            column.role = "station_score" if of == "station" else "rater_score"
        if column.role in ("station_score", "rater_score"):
            as_block(column, column.role)


def _find_candidates_across(columns: list[Column]) -> None:
    """Where candidates' numbers follow the word Candidate along the row, the column under that word holds the items."""
    first, *rest = columns
    across = [column for column in rest if re.fullmatch(r"\D{0,3}\d{4,}", column.heading)]
    if first.role == "candidate" and not first.stated and len(across) >= max(5, 0.7 * len(rest)):
        first.role = "item"


def as_block(column: Column, of: ColumnRole) -> None:
    column.block, column.scores_of, column.role = column.heading, of, "score"


def _take_maxima(columns: list[Column]) -> None:
    """From "Q1 /2" or "Score (out of 20)". Not from "Item (1)" and "Item (2)", which would become one heading."""
    split = dict(zip(columns, split_headings([column.heading for column in columns]), strict=True))
    bracketed = {(each.name, each.maximum) for c, each in split.items() if c.heading.endswith(f"({each.maximum})")}
    forms = Counter(name for name, _ in bracketed)
    # Under stations side by side, a heading comes with several maxima only because it repeats.
    has_repeats = len({column.heading for column in columns}) < len(columns)
    for column, heading in split.items():
        if forms[heading.name] < 2 or has_repeats or role_of(heading.name) in ("score", "total"):
            column.heading, column.maximum, column.weight = heading
