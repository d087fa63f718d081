"""A whole installation in one zip, which either database can be filled from.

It has `manifest.json`, with the schema's version, and for each table a line of JSON for each row.
Tables are read from the database itself, so an old backup is restored at its own schema and then migrated.
"""

import json
import os
import zipfile
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from sqlalchemy import Connection, MetaData, Table, func, select
from sqlalchemy.orm import Session

from app.config import Config
from app.store import audit, database
from app.store.errors import NotNow

_MANIFEST = "manifest.json"
_FROM_JSON: dict[type, Callable[[str], object]] = {
    bytes: b64decode,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
}


def back_up(config: Config, path: Path) -> None:
    """From one snapshot, so the server can run on. The file appears only once it is whole."""
    engine = database.connect(config)
    with engine.connect() as connection, NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.") as partial:
        sqlite = engine.dialect.name == "sqlite"
        connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        if (version := database.schema_version(connection)) is None:
            raise NotNow("There is nothing to back up. Check OSCE_DATA_DIR and OSCE_DATABASE_URL.")
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_MANIFEST, json.dumps({"schema": version}))
            for table in _tables(connection):
                with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                    for row in connection.execute(select(table).execution_options(yield_per=8)).mappings():
                        lines.write(json.dumps(dict(row), default=_to_json).encode() + b"\n")
        partial.flush()
        os.fsync(partial.fileno())
        path.hardlink_to(partial.name)
    engine.dispose()


def restore(config: Config, path: Path, replace: bool) -> None:
    """In one transaction: whoever is using the database sees the old contents, and then the new."""
    try:
        with zipfile.ZipFile(path) as archive, database.changing_schema(config) as connection:
            version = json.loads(archive.read(_MANIFEST))["schema"]
            database.refuse_newer(version)
            _clear(connection, replace)
            database.upgrade(connection, version)
            for table in _tables(connection):
                _fill(connection, table, archive)
            database.upgrade(connection)
            with Session(connection) as db:
                audit.record(db, "The command line", "restored", f"From {path.name}")
                db.flush()
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError):
        raise NotNow(f"{path} is damaged, or is not a backup of OSCE Board. Nothing was changed.") from None


def _to_json(value: bytes | date) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else value.isoformat()


def _reflected(connection: Connection) -> MetaData:
    metadata = MetaData()
    metadata.reflect(connection)
    return metadata


def _tables(connection: Connection) -> list[Table]:
    """Parents first."""
    return [table for table in _reflected(connection).sorted_tables if table.name != "alembic_version"]


def _clear(connection: Connection, replace: bool) -> None:
    metadata = _reflected(connection)
    if metadata.tables and database.schema_version(connection) is None:
        raise NotNow("This database has another program's tables. Give OSCE Board one of its own.")
    database.refuse_newer(database.schema_version(connection))
    in_use = (table for name, table in metadata.tables.items() if name in ("exams", "users"))
    if not replace and any(connection.scalar(select(func.count()).select_from(table)) for table in in_use):
        raise NotNow("This database already has users or exams. Back it up, and add --replace to overwrite them.")
    if metadata.tables and connection.dialect.name == "postgresql":
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(metadata.tables)}")
    metadata.drop_all(connection)


def _fill(connection: Connection, table: Table, archive: zipfile.ZipFile) -> None:
    readers = {
        column.name: _FROM_JSON[kind] for column in table.columns if (kind := column.type.python_type) in _FROM_JSON
    }
    with archive.open(f"{table.name}.jsonl") as lines:
        for line in lines:
            row: dict[str, Any] = json.loads(line)
            connection.execute(
                table.insert(), row | {n: read(row[n]) for n, read in readers.items() if row[n] is not None}
            )
    if connection.dialect.name == "postgresql" and "id" in table.columns:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id))))
