"""Candidates' names as the sheets of marks give them, beside their numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd

from osce.exam.choices.settings import ListRole
from osce.exam.names import name_key, tidy
from osce.sheets.cells.values import is_absence
from osce.sheets.checks.entries import Entries
from osce.sheets.layout.columns import Column
from osce.sheets.layout.headings import role_of
from osce.sheets.lists.headings import list_role_of
from osce.sheets.lists.list_sheet import said, whole_name
from osce.sheets.lists.people import Facts, is_same_name

_MOSTLY = 0.8


def names_in_marks(entries: Entries) -> dict[str, Facts]:
    """By candidate. Someone who is given two different names has none."""
    given: dict[str, dict[str, Counter[str]]] = {"name": defaultdict(Counter), "email": defaultdict(Counter)}
    for number, table in enumerate(entries.tables):
        columns = {role: column for column in reversed(table.spare) if (role := _role(column))}
        if columns and table.columns.find("candidate"):
            rows = entries.frame.loc[entries.frame["table"] == number, ["candidate", "rater", "row"]]
            for fact, candidate, text in _given(rows.drop_duplicates("row"), columns):
                given[fact][candidate][text] += 1
    found: dict[str, Facts] = defaultdict(dict)
    for fact, by_candidate in given.items():
        for candidate, text in _one_each(by_candidate).items():
            found[candidate][fact] = text
    return {candidate: facts for candidate, facts in found.items() if "name" in facts}


def _role(column: Column) -> ListRole | None:
    role = list_role_of(column.heading) or ("name" if role_of(column.heading) == "candidate" else None)
    if role in (None, "attempt"):
        return None
    has_digits = column.values.share(lambda text: "@" not in text and any(map(str.isdigit, text))) > 0.5
    return None if has_digits else role


def _given(rows: pd.DataFrame, columns: dict[ListRole, Column]) -> Iterator[tuple[str, str, str]]:
    cells = {role: column.sheet.cells.loc[rows["row"], column.position] for role, column in columns.items()}
    distinct = pd.DataFrame({role: texts.to_numpy() for role, texts in cells.items()})
    distinct = distinct.assign(candidate=rows["candidate"].to_numpy(), rater=rows["rater"].to_numpy())
    for row in distinct.drop_duplicates().to_dict("records"):
        parts = {role: "" if is_absence(row[role]) else said(tidy(row[role])) for role in columns}
        # A form records the name and the address of whoever filled it in.
        if (name := whole_name(parts)) and not (row["rater"] and is_same_name(name, row["rater"])):
            yield "name", row["candidate"], name
        if "@" in parts.get("email", ""):
            yield "email", row["candidate"], parts["email"]


def _one_each(by_candidate: dict[str, Counter[str]]) -> dict[str, str]:
    """Empty if the texts are not the candidates' own: if many have several, or many share one."""
    single = {
        candidate: longest
        for candidate, texts in by_candidate.items()
        for longest in [max(sorted(texts), key=lambda text: (len(text), texts[text]))]
        if all(is_same_name(text, longest) for text in texts)
    }
    return single if len(set(map(name_key, single.values()))) >= _MOSTLY * len(by_candidate) else {}
