"""The ids that a database has given out. A copy of its rows does not show those of the rows that were deleted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, String, Table, func, select, text


def highest_ids(connection: Connection, tables: Sequence[Table]) -> Counter[str]:
    """By table, the highest id that is known to have been used."""
    highest: Counter[str] = Counter()
    for table in tables:
        if (column := table.autoincrement_column) is not None:
            highest[table.name] = max(connection.scalar(select(func.max(column))) or 0, _last_given(connection, table))
    return highest | Counter(exams=max(_removed_exams(connection, tables), default=0))


def continue_after(connection: Connection, tables: Sequence[Table], given_out: Counter[str]) -> None:
    """Make each sequence give only ids above these, and above any that it has given itself."""
    highest = given_out | highest_ids(connection, tables)
    for table in tables:
        if highest[table.name] and (sequence := _sequence(connection, table)):
            _set(connection, sequence, highest[table.name])


def _sequence(connection: Connection, table: Table) -> str | None:
    """The name of a table's sequence. SQLite has one only with AUTOINCREMENT, which SQLAlchemy does not reflect."""
    if (column := table.autoincrement_column) is None:
        return None
    if connection.dialect.name == "postgresql":
        name = connection.dialect.identifier_preparer.format_table(table)
        return connection.scalar(select(func.pg_get_serial_sequence(name, column.name, type_=String)))
    query = text("SELECT sql FROM sqlite_master WHERE type = 'table' AND name = :name")
    definition = connection.scalar(query, {"name": table.name})
    return table.name if re.search(r"\bAUTOINCREMENT\b", definition, re.IGNORECASE) else None


def _last_given(connection: Connection, table: Table) -> int:
    if (sequence := _sequence(connection, table)) is None:
        return 0
    if connection.dialect.name == "postgresql":
        return connection.scalar(text(f"SELECT last_value FROM {sequence} WHERE is_called")) or 0
    return connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = :name"), {"name": sequence}) or 0


def _set(connection: Connection, sequence: str, last: int) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.setval(sequence, last)))
    else:
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), {"name": sequence})
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), {"name": sequence, "last": last})


def _removed_exams(connection: Connection, tables: Sequence[Table]) -> Iterator[int]:
    """Where a backup kept no sequences, only the installation's history still has these numbers."""
    for events in (table for table in tables if table.name == "events"):
        details = select(events.c.detail).where(events.c.action.in_(["deleted exam", "erased exam"]))
        found = (re.match(r"Exam (\d+)", detail) for detail in connection.scalars(details))
        yield from (int(match[1]) for match in found if match)
