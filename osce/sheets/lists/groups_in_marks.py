"""A candidate's group, such as their sex, where an export repeats it beside their marks."""

from collections import defaultdict

from osce.exam.names import name_key, tidy
from osce.sheets.checks.entries import Entries
from osce.sheets.layout.columns import Column
from osce.sheets.log import FEW


def group_in_marks(entries: Entries, heading: str) -> tuple[str, dict[str, str]] | None:
    """The heading as the marks spell it, and each candidate's text. None if no idle column has that heading."""
    given: dict[str, list[tuple[str, Column, int]]] = defaultdict(list)
    columns = [
        (number, column)
        for number, table in enumerate(entries.tables)
        for column in table.spare
        if table.columns.find("candidate") and name_key(heading) in map(name_key, (column.written, column.heading))
    ]
    for number, column in columns:
        column.is_a_group, column.why = True, "It is kept as a group."
        rows = entries.frame.loc[entries.frame["table"] == number, ["candidate", "row"]].drop_duplicates("row")
        rows["text"] = column.sheet.cells.loc[rows["row"], column.position].map(tidy).to_numpy()
        for candidate, row, text in rows[rows["text"] != ""].drop_duplicates(["candidate", "text"]).to_numpy():
            given[candidate].append((text, column, row))
    _refuse_disagreements(given, entries)
    return (columns[0][1].written, {who: cells[0][0] for who, cells in given.items()}) if columns else None


def _refuse_disagreements(given: dict[str, list[tuple[str, Column, int]]], entries: Entries) -> None:
    """The message names the column and never its values, which may be private."""
    differing = {who: cells for who, cells in given.items() if len({name_key(text) for text, _, _ in cells}) > 1}
    for candidate, cells in list(differing.items())[:FEW]:
        _, column, row = cells[-1]
        message = f"The rows of candidate {candidate} differ in {column.heading}, so it cannot be kept as a group."
        entries.log.problems.append(column.sheet.problem("two_groups", message, int(row), column.heading))
