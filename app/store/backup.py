"""A whole installation in one zip, which either database can be filled from.

It has `manifest.json`, with the schema's version and the highest id that each table has given out, and for each table a
line of JSON for each row.
Tables are read from the database itself, so an old backup is restored at its own schema and then migrated.
"""

import errno
import json
import os
import zipfile
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from tempfile import mkstemp
from typing import Any, BinaryIO

from pydantic import BaseModel, Field
from sqlalchemy import Connection, MetaData, Table, func, select
from sqlalchemy.orm import Session

from app.config import Config
from app.store import audit, database, outbox, sequences
from app.store.errors import NotNow

_MANIFEST = "manifest.json"
_FROM_JSON: dict[type, Callable[[str], object]] = {
    bytes: b64decode,
    datetime: datetime.fromisoformat,
    date: date.fromisoformat,
}


class _Manifest(BaseModel):
    version: str = Field(alias="schema")
    highest_ids: dict[str, int] = {}
    """Backups from version 0.2 and before have none."""


def back_up(config: Config, path: Path) -> None:
    """From one snapshot, so the server can run on. The file appears only once it is whole."""
    engine = database.connect(config)
    try:
        with _new_file(path) as file, engine.connect() as connection:
            sqlite = engine.dialect.name == "sqlite"
            connection.exec_driver_sql("BEGIN" if sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            _write(connection, file)
    finally:
        engine.dispose()


def _write(connection: Connection, file: BinaryIO) -> None:
    if (version := database.schema_version(connection)) is None:
        raise NotNow("There is nothing to back up. Check OSCE_DATA_DIR and OSCE_DATABASE_URL.")
    tables = _tables(connection)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(
            _MANIFEST, json.dumps({"schema": version, "highest_ids": sequences.highest_ids(connection, tables)})
        )
        for table in tables:
            # In the order of their ids, a row comes after any in the same table that it refers to.
            rows = select(table).order_by(*table.primary_key).execution_options(yield_per=8)
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                for row in connection.execute(rows).mappings():
                    lines.write(json.dumps(dict(row), default=_to_json).encode() + b"\n")


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    """It has another name until it is whole, and only its owner can read it."""
    descriptor, partial = mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        _give_name(Path(partial), path)
    except FileExistsError as error:
        raise NotNow(f"{error.filename2 or error.filename} exists. Choose another name.") from None
    finally:
        Path(partial).unlink(missing_ok=True)


def _give_name(partial: Path, path: Path) -> None:
    """A hard link refuses a name that is taken, but FAT, exFAT and many network drives have no links."""
    try:
        os.link(partial, path)
    except FileExistsError:
        raise
    except OSError:
        _rename_unless_taken(partial, path)


def _rename_unless_taken(partial: Path, path: Path) -> None:
    """A rename would overwrite. Making a folder is atomic on every drive, so two backups cannot both pass the check."""
    (claim := path.with_name(f".{path.name}.claim")).mkdir()
    try:
        if os.path.lexists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
        partial.rename(path)
    finally:
        claim.rmdir()


def restore(config: Config, path: Path, replace: bool) -> None:
    """In one transaction: whoever is using the database sees the old contents, and then the new."""
    try:
        with zipfile.ZipFile(path) as archive, database.changing_schema(config) as connection:
            manifest = _Manifest.model_validate_json(archive.read(_MANIFEST))
            database.refuse_newer(manifest.version)
            withdrawn = outbox.withdrawn_links(connection)
            given_out = _clear(connection, replace) | Counter(manifest.highest_ids)
            database.upgrade(connection, manifest.version)
            for table in (tables := _tables(connection)):
                _fill(connection, table, archive)
            given_out |= sequences.highest_ids(connection, tables)
            # Before the migrations, which may add rows, and again after, since they may give a table a new sequence.
            sequences.continue_after(connection, tables, given_out)
            database.upgrade(connection)
            sequences.continue_after(connection, _tables(connection), given_out)
            with Session(connection) as db:
                outbox.settle_after_restore(db, withdrawn)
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
    """The tables, each after those that it refers to."""
    return [table for table in _reflected(connection).sorted_tables if table.name != "alembic_version"]


def _clear(connection: Connection, replace: bool) -> Counter[str]:
    """Drop every table, and give the highest id that each had given out."""
    metadata = _reflected(connection)
    if metadata.tables and database.schema_version(connection) is None:
        raise NotNow("This database has another program's tables. Give OSCE Board one of its own.")
    database.refuse_newer(database.schema_version(connection))
    in_use = (table for name, table in metadata.tables.items() if name in ("exams", "users"))
    if not replace and any(connection.scalar(select(func.count()).select_from(table)) for table in in_use):
        raise NotNow("This database already has users or exams. Back it up, and add --replace to overwrite them.")
    if metadata.tables and connection.dialect.name == "postgresql":
        names = map(connection.dialect.identifier_preparer.format_table, metadata.tables.values())
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(names)}")
    given_out = sequences.highest_ids(connection, metadata.sorted_tables)
    metadata.drop_all(connection)
    return given_out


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
