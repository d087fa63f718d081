"""One sheet of a class list: what each column holds, and which rows are people."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from osce.exam.choices.settings import ListRole
from osce.exam.names import name_key, tidy
from osce.sheets.cells.sheet import Sheet
from osce.sheets.cells.values import is_error
from osce.sheets.layout.columns import Column
from osce.sheets.layout.headings import is_statistic, is_summary
from osce.sheets.layout.sheet_kinds import Source
from osce.sheets.lists.headings import is_an_address, list_role_of, names_the_candidate
from osce.sheets.log import Log

_NAMES: tuple[ListRole, ...] = ("name", "first_name", "surname")


def bare(identifier: str) -> str:
    """As a spreadsheet may leave a number: without its leading zeros, or with a decimal point."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0+$", "", name_key(identifier))


def whole_name(parts: dict[ListRole, str]) -> str:
    """Beside a surname, a bare Name may be the first name or the whole of it."""
    first, surname, name = (parts.get(role, "") for role in ("first_name", "surname", "name"))
    if first and surname:
        return f"{first} {surname}"
    if surname:
        return (
            name if f" {name_key(surname)} " in f" {name_key(name).replace(',', ' ')} " else tidy(f"{name} {surname}")
        )
    return name if name_key(first) in name_key(name) else tidy(f"{first} {name}")


@dataclass(eq=False)
class ListSheet:
    source: Source
    log: Log
    candidate: Column | None = None
    """Known once the marks have been read, and None if no column has any of their candidates."""
    is_in_doubt: bool = False
    matches_nobody: bool = False
    groups: list[Column] = field(default_factory=list)

    @property
    def sheet(self) -> Sheet:
        return self.source.sheet

    @property
    def columns(self) -> list[Column]:
        return self.source.header.columns

    def texts(self, column: Column) -> dict[int, str]:
        """By row, below the headings."""
        cells = self.sheet.cells.loc[self.source.header.row + 1 :, column.position]
        return dict(zip(cells.index.tolist(), map(tidy, cells), strict=True))

    @cached_property
    def stated(self) -> dict[Column, ListRole]:
        roles = {name_key(heading): role for heading, role in self.log.settings.sheets.list_columns.items()}
        return {c: role for c in self.columns if (role := roles.get(name_key(c.written)))}

    @cached_property
    def roles(self) -> dict[ListRole, Column]:
        """The column of each but the candidate. The settings come first, then the headings, and then the values."""
        free = [column for column in self.columns if column not in self.stated]
        found = [*self.stated.items(), *((column, list_role_of(column.written)) for column in free)]
        found += [
            (c, self._by_values(c)) for c in free if names_the_candidate(c.written) and not list_role_of(c.written)
        ]
        return {role: column for column, role in reversed(found) if role and role not in ("candidate", "other")}

    def _by_values(self, column: Column) -> ListRole | None:
        texts = list(filter(None, self.texts(column).values()))
        if is_an_address(column.written):
            return "email"
        has_a_name = any(list_role_of(other.written) in _NAMES for other in self.columns)
        return "name" if not has_a_name and 2 * sum(" " in text for text in texts) > len(texts) else None

    def named(self, heading: str) -> Column | None:
        return next((c for c in self.columns if name_key(heading) in map(name_key, (c.written, c.heading))), None)

    def choose_candidate(self, marked: Collection[str]) -> None:
        """A list may have a student number and an exam number, so it is the column that shares most with the marks."""
        wanted = set(map(bare, marked))
        stated = [column for column, role in self.stated.items() if role == "candidate"]
        free = [column for column in self.columns if column not in self.stated]
        headed = [column for column in free if column.role == "candidate"]
        # Small numbers under another heading, such as seats or years, would match by chance.
        others = [c for c in free if not headed or min(map(len, wanted), default=0) > 3]
        for nominees, least in ((stated, 1), (headed, 1), (others, len(wanted) // 10 + 2)):
            shared = {column: len(wanted & set(map(bare, self.texts(column).values()))) for column in nominees}
            best = max(shared, key=shared.__getitem__, default=None)
            if best and shared[best] >= min(least, len(wanted)) > 0:
                self.candidate = best
            if self.candidate or stated:
                break
        self.matches_nobody = self.candidate is None

    def role_of(self, column: Column) -> ListRole:
        found = (role for role, each in self.roles.items() if each is column)
        return "candidate" if column is self.candidate else next(found, "other")

    @cached_property
    def names(self) -> dict[int, str]:
        parts = {role: self.texts(self.roles[role]) for role in _NAMES if role in self.roles}
        rows = self.sheet.cells.loc[self.source.header.row + 1 :].index.tolist()
        return {row: whole_name({role: said(texts[row]) for role, texts in parts.items()}) for row in rows}

    @cached_property
    def emails(self) -> dict[int, str]:
        texts = self.texts(self.roles["email"]) if "email" in self.roles else {}
        return {row: text.removeprefix("mailto:") for row, text in texts.items() if "@" in text}

    def people(self, marked: Collection[str]) -> dict[int, str]:
        """By row, each person's identifier, which is empty where it was left out. Other rows are accounted for."""
        assert self.candidate is not None
        texts, heading, known = self.texts(self.candidate), name_key(self.candidate.written), set(map(bare, marked))
        are_numbers = 2 * sum(bool(re.search(r"\d", name)) for name in known) > len(known)

        def is_a_person(row: int, text: str) -> bool:
            name = self.names[row]
            if bare(text) in known:
                return True
            if name_key(text) == heading or is_summary(text) or is_statistic(text) or text.endswith(":"):
                return False
            is_a_footer = is_summary(name) or re.search(r"\d", name) or (are_numbers and text == name)
            is_named = row in self.emails or (name and not is_a_footer)
            return bool(is_named or (text and " " not in text and are_numbers and re.search(r"\d\d", text)))

        found = {row: text for row, text in texts.items() if is_a_person(row, text)}
        self.log.account_for(self.sheet, list(found), "used", "People on the class list")
        self.log.account_for(self.sheet, [row for row in texts if row not in found], "idle", "Names nobody")
        return found

    def every_name(self) -> Iterator[str]:
        """The candidates' names and addresses, whole and in their parts."""
        yield from (name for name in self.names.values() if _is_a_name(name) and not is_summary(name))
        for column in self.columns:
            is_named = names_the_candidate(column.written) and self.stated.get(column) != "other"
            if is_named or self.role_of(column) in (*_NAMES, "email"):
                texts = map(said, self.texts(column).values())
                yield from (text for text in texts if ("@" in text or _is_a_name(text)) and text != column.written)


def said(text: str) -> str:
    """Na, Nan and Null are names, so only a dash or a formula's error stands for none."""
    return "" if is_error(text) or name_key(text) == "n/a" or not re.search(r"\w", text) else text


def _is_a_name(text: str) -> bool:
    return bool(text) and not re.search(r"\d", text)
