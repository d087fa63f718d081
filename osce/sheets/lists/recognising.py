"""Which sheets list people and have no marks. Where a column could be either, the exam office is asked."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Literal

from osce.exam.names import name_key
from osce.exam.problems import Question
from osce.exam.words import listed
from osce.sheets.cells.values import Glossary
from osce.sheets.layout.columns import Column
from osce.sheets.layout.headings import advice_of, heading_words, says_global
from osce.sheets.layout.profile import Profile
from osce.sheets.layout.roles.notes import unread_flags
from osce.sheets.layout.sheet_kinds import Source
from osce.sheets.lists.headings import describes_a_person, is_an_address, is_personal, list_role_of, says_class_list
from osce.sheets.log import Log, setting
from osce.sheets.scales import place_of_grade_word, place_of_mark_word

Verdict = Literal["class list", "raters", "in doubt"]
_OF_MARKS = ("score", "total", "global", "marks", "item", "max", "station_score", "rater_score")
_AN_ITEM = re.compile(r"(q|item|question|task|step) ?\d+\b.*|\d+")
_YES_OR_NO = {"yes", "y", "no", "n", "x", "none", "true", "false"}
_A_CHECKLIST = 3
_TOO_LARGE_FOR_A_MARK = 1000


def names_given(role: Literal["candidate", "station"], sources: Iterable[Source]) -> set[str]:
    """What these sheets seem to call their candidates or stations, before any of them has been read."""
    found: set[str] = set()
    for source in sources:
        header, body = source.header, source.sheet.cells.loc[source.header.row + 1 :]
        found.update(*(body[c.position].unique()[:5000] for c in header.columns if c.role == role))
        found.add(header.above.get(role, ""))
        if role == "station":
            found.update([source.sheet.own_name, source.choice.station or ""], (c.block or "" for c in header.columns))
    return set(map(name_key, found)) - {""}


def titles_of(source: Source) -> list[str]:
    """The sheet's name, and what is written above its headings."""
    sheet = source.sheet
    above = sheet.cells.index[sheet.cells.index < source.header.row][:5]
    return [sheet.own_name, *(text for row in above for text in sheet.filled(row).values())]


def verdict_on(source: Source, others: list[Source]) -> Verdict | None:
    """None for a sheet that is no list of people."""
    if source.choice.holds:
        return "class list" if source.choice.holds == "class_list" else None
    sheet = _Suspect(source)
    if "candidate" in source.header.above or any(column.block for column in source.header.columns):
        return None
    if sheet.lists_raters():
        return "raters"
    if not sheet.has_names or sheet.has_ratings():
        return None
    if not sheet.doubtful:
        return "class list"
    return "in doubt" if others and sheet.may_be_a_list(others) else None


def ask_what_it_is(source: Source, log: Log) -> None:
    sheet, headings = source.sheet, listed((column.heading for column in _Suspect(source).doubtful), 4)
    answers = (
        setting("It is a class list, with no marks", by_sheet={sheet.title: {"holds": "class_list"}}),
        setting("It has marks, which count", by_sheet={sheet.title: {"holds": "marks"}}),
        setting("Set it aside", by_sheet={sheet.title: {"skip": True}}),
    )
    message = f"This looks like a class list, but there could be marks under {headings}. Which is it?"
    question = Question(setting="sheet", answers=answers, ranked=_Suspect(source).is_called_a_list)
    log.problems.append(sheet.problem("list_or_marks", message, source.header.row, ask=question))


class _Suspect:
    """A sheet that may be a list. Its headings are judged first, so most sheets of marks cost nothing."""

    def __init__(self, source: Source) -> None:
        self.source, self.columns, self.roles = source, source.header.columns, source.header.roles
        self.has_names = any(list_role_of(c.written) not in (None, "attempt") for c in self.columns)

    def _values(self, column: Column) -> Profile:
        return Profile(self.source.sheet.cells.loc[self.source.header.row + 1 :, column.position], Glossary({}))

    def _has_a_row_for_each(self, role: str) -> bool:
        values = [self._values(column) for column in self.columns if column.role == role]
        return any(len(each.common) >= 0.8 * sum(each.common.values()) for each in values)

    @cached_property
    def _headed_as_marks(self) -> list[Column]:
        """The columns whose heading says so outright, whatever is under it."""
        return [
            column
            for column in self.columns
            if (column.maximum and not (describes_a_person(column.heading) and "(1" in column.written))
            or says_global(column.heading)
            or (column.role in _OF_MARKS and (column.stated or column.role != "global"))
            or _AN_ITEM.fullmatch(heading_words(column.heading))
        ]

    def has_ratings(self) -> bool:
        """A timetable counts too, as does a sheet of comments or one that lists only those who were flagged."""
        flags = unread_flags(self.columns, self.source.header.row).values()
        lists_flags = self.source.is_named_for_flags or any(raised.share > 0.5 for raised in flags)
        if lists_flags and not self.is_called_a_list:
            return True
        if marks := self._headed_as_marks:
            # Student records hold the scores of other exams, but no station, rater or global grade.
            is_rated = self.roles & {"station", "rater", "item", "global"} or "station" in self.source.header.above
            return bool(is_rated) or not self.is_called_a_list or any(column.stated for column in marks)
        return bool(self.roles & {"station", "rater"}) and not (
            self.is_called_a_list and self._has_a_row_for_each("candidate")
        )

    def lists_raters(self) -> bool:
        if (
            "rater" not in self.roles
            or not any(is_an_address(c.heading) for c in self.columns)
            or self._headed_as_marks
        ):
            return False
        # A bare ID is the rater's own.
        if any(c.role == "candidate" and not re.match(r"id\b", heading_words(c.heading)) for c in self.columns):
            return False
        is_plain = not self.doubtful and "candidate" not in self.roles
        return is_plain or (len(self.doubtful) < _A_CHECKLIST and self._has_a_row_for_each("rater"))

    @cached_property
    def is_called_a_list(self) -> bool:
        is_titled = any(map(says_class_list, titles_of(self.source)))
        return is_titled or any(is_personal(column.heading) for column in self.columns)

    @cached_property
    def doubtful(self) -> list[Column]:
        """The columns that are headed as marks, or that say nothing of a person and could hold marks or grades."""
        if self._headed_as_marks:
            return self._headed_as_marks
        unknown = {c: self._values(c) for c in self.columns if c.role in (None, "global", "weight")}
        unknown = {column: values for column, values in unknown.items() if not describes_a_person(column.heading)}
        worded = {column: values for column, values in unknown.items() if values.kind == "words"}
        shared = Counter(word for values in worded.values() for word in values.words)
        return [
            column
            for column, values in unknown.items()
            if self._are_small_numbers(values)
            or (advice_of(column.heading) == "summary" and values.kind != "text")
            or (column in worded and self._are_marks_in_words(values, shared))
        ]

    def _are_small_numbers(self, values: Profile) -> bool:
        if values.kind != "numbers" or (values.is_counter and values.highest > 10):
            return False
        is_the_candidate = "candidate" not in self.roles and values.looks_like_identifiers
        return values.lowest < _TOO_LARGE_FOR_A_MARK and not is_the_candidate

    def _are_marks_in_words(self, values: Profile, shared: Counter[str]) -> bool:
        """Student records have a few columns of Yes and No too."""
        if values.share(lambda text: shared[name_key(text)] >= _A_CHECKLIST) > 0.5:
            return True
        if self.is_called_a_list and values.share(lambda text: name_key(text) in _YES_OR_NO) > 0.5:
            return False
        return values.share(lambda text: {place_of_mark_word(text), place_of_grade_word(text)} != {None}) > 0.5

    def may_be_a_list(self, others: list[Source]) -> bool:
        """Not if its columns are other sheets' stations or items, or the exam has no better sheet of marks."""
        headings = {name_key(column.heading) for column in self.doubtful}
        if len(headings & names_given("station", others)) > 1:
            return False
        has_better = any(other.header.roles & {"global", "rater", "item"} for other in others)
        if self.is_called_a_list:
            return has_better or not self._headed_as_marks
        elsewhere = {name_key(column.heading) for other in others for column in other.header.columns}
        has_totals = any(advice_of(column.heading) == "summary" for column in self.doubtful)
        if headings & elsewhere or has_totals or "candidate" not in self.roles or "global" in self.roles:
            return False
        return has_better
