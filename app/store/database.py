"""Connect to the database, and bring its schema up to date."""

import atexit
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url, text
from sqlalchemy.orm import Session, sessionmaker

from app.config import Config
from app.store.errors import NotNow
from osce.runtime.shipped import shipped

Sessions = sessionmaker[Session]


def connect(config: Config) -> Engine:
    url = make_url(config.database_url or _private_sqlite(config))
    patience = {"connect_timeout": 10} if url.get_backend_name() == "postgresql" else {}
    # hide_parameters keeps marks out of error messages. A request holds its connection between threads, so
    # a full pool could leave every thread waiting on requests that are waiting for a thread.
    engine = create_engine(url, connect_args=patience, hide_parameters=True, pool_pre_ping=True, max_overflow=-1)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def sessions(config: Config) -> Sessions:
    engine = connect(config)
    # SQLite moves what is in its log to the database's own file when the last connection is closed.
    atexit.register(engine.dispose)
    return sessionmaker(engine, expire_on_commit=False)


def migrate(config: Config) -> None:
    with changing_schema(config) as connection:
        upgrade(connection)


@contextmanager
def changing_schema(config: Config) -> Iterator[Connection]:
    """One transaction, which any other process that would do the same waits for."""
    engine = connect(config)
    sqlite = engine.dialect.name == "sqlite"
    # Two first connections to a new SQLite file can collide before either has a transaction to wait on.
    turn = FileLock(f"{engine.url.database}.lock") if sqlite else nullcontext()
    try:
        with turn, engine.begin() as connection:
            # Python's SQLite driver opens no transaction for DDL, and half a migration cannot be resumed.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if sqlite else "SELECT pg_advisory_xact_lock(7305)")
            yield connection
    finally:
        engine.dispose()


def upgrade(connection: Connection, version: str = "head") -> None:
    for each in (schema_version(connection), version):
        refuse_newer(each)
    alembic = _alembic()
    alembic.attributes["connection"] = connection
    command.upgrade(alembic, version)


def schema_version(connection: Connection) -> str | None:
    return MigrationContext.configure(connection).get_current_revision()


def check_schema(connection: Connection) -> None:
    """For what must not migrate, and cannot work on another schema."""
    refuse_newer(found := schema_version(connection))
    if found != ScriptDirectory.from_config(_alembic()).get_current_head():
        raise NotNow("The database is not up to date. Run `osce migrate`.")


def refuse_newer(version: str | None) -> None:
    known = {script.revision for script in ScriptDirectory.from_config(_alembic()).walk_revisions()}
    if version not in (*known, None, "head"):
        raise NotNow(
            f"These data were written by a newer OSCE Board (schema {version}). Upgrade the program to open them."
        )


def forget_deleted(db: Session) -> None:
    """SQLite overwrites deleted rows, but keeps old pages in its log until that is emptied."""
    if db.get_bind().dialect.name == "sqlite":
        db.execute(text("PRAGMA wal_checkpoint(TRUNCATE)"))


def _alembic() -> AlembicConfig:
    alembic = AlembicConfig()
    alembic.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    return alembic


def _private_sqlite(config: Config) -> URL:
    path = config.private_data_dir() / "osce.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return URL.create("sqlite", database=str(path))


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("busy_timeout = 30000", "foreign_keys = ON", "journal_mode = WAL", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
