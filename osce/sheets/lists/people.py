"""The people on the class lists, each once. Several rows or lists may tell of one person, as long as they agree."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from osce.exam.names import name_key, tidy
from osce.exam.problems import Place, Problem
from osce.findings import about_lists
from osce.sheets.lists.attempts import read_attempts
from osce.sheets.lists.list_sheet import ListSheet
from osce.sheets.log import MAX_PROBLEMS_OF_A_KIND, Log

Facts = dict[str, str | int]
"""By the column of `Ratings.class_list`, what is known of someone."""
ALWAYS_KEPT = ("name", "email", "attempt")


@dataclass
class Person:
    candidate: str
    cell: Place
    facts: Facts = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.facts.get("name", ""))


def read_people(lists: list[ListSheet], marked: Collection[str], groups: list[str], log: Log) -> dict[str, Person]:
    """By the `name_key` of their identifier."""
    people: dict[str, Person] = {}
    problems: list[Problem] = []
    for sheet in lists:
        repeats = []
        for person in _rows(sheet, marked, groups):
            if not person.candidate:
                problems.append(_at(sheet, person, "no_candidate", f"{person.name or 'Someone'} has no number."))
            elif (first := people.setdefault(name_key(person.candidate), person)) is not person:
                problems += _joined(first, person, sheet)
                repeats += [person.candidate] * ((first.cell.file, first.cell.sheet) == sheet.sheet.key)
        if repeats and not problems:
            log.note(about_lists.listed_twice(sheet.sheet.title, list(dict.fromkeys(repeats))))
    log.problems += problems[:MAX_PROBLEMS_OF_A_KIND]
    return people


def _rows(sheet: ListSheet, marked: Collection[str], groups: list[str]) -> Iterator[Person]:
    assert sheet.candidate is not None
    rows = sheet.people(marked)
    columns: dict[str, dict[int, str] | dict[int, int]] = {
        heading: sheet.texts(column) for heading in groups if (column := sheet.named(heading))
    }
    columns |= {"name": sheet.names, "email": sheet.emails, "attempt": read_attempts(sheet, list(rows))}
    for row, candidate in rows.items():
        facts = {heading: fact for heading, by_row in columns.items() if (fact := by_row.get(row))}
        yield Person(candidate, sheet.sheet.place(row, sheet.candidate.position), facts)


def _joined(first: Person, again: Person, sheet: ListSheet) -> Iterator[Problem]:
    """Adds what the later row says. A disagreement names the column and never its values, which may be private."""
    differing = [key for key, fact in again.facts.items() if not _agree(key, first.facts.get(key, fact), fact)]
    name = max(first.name, again.name, key=len)
    first.facts = again.facts | first.facts | ({"name": name} if name else {})
    if differing:
        message = f"Candidate {again.candidate} is also at {first.cell.place}, and the rows differ in {differing[0]}."
        yield _at(sheet, again, "listed_twice", f"{message} Keep one.").model_copy(update={"rival": first.cell})


def _agree(column: str, one: str | int, other: str | int) -> bool:
    return is_same_name(str(one), str(other)) if column == "name" else name_key(str(one)) == name_key(str(other))


def is_same_name(one: str, other: str) -> bool:
    """The words may come in any order, and one may have more of them."""
    first, second = (set(re.findall(r"\w+", name_key(name))) for name in (one, other))
    return first <= second or second <= first


def _at(sheet: ListSheet, person: Person, code: str, message: str) -> Problem:
    assert sheet.candidate is not None
    return sheet.sheet.problem_in_cell(
        code, message, person.cell.row, sheet.candidate.position, sheet.candidate.heading
    )


def as_table(known: dict[str, Facts], candidates: list[str], groups: Iterable[str] = ()) -> pd.DataFrame:
    """A `Ratings.class_list`, in the order of the candidates."""
    listed = [candidate for candidate in candidates if candidate in known]
    table = pd.DataFrame({"candidate": pd.Categorical(listed, candidates)})
    for column in dict.fromkeys([*ALWAYS_KEPT, *groups]):
        facts = pd.Series([known[candidate].get(column) for candidate in listed], dtype=object)
        table[column] = facts.astype("Int64" if column == "attempt" else "str")
        if column not in ALWAYS_KEPT:
            table[column] = _spelt_one_way(table[column])
    return table


def _spelt_one_way(texts: pd.Series) -> pd.Series:
    """Letter case makes no second group."""
    commonest: dict[str, str] = {}
    for text in texts.value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
        commonest.setdefault(name_key(text), tidy(text))
    return texts.map(lambda text: commonest[name_key(text)], na_action="ignore").astype("str")
