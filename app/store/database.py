"""Connect to the database, and bring its schema up to date."""

from sqlite3 import Connection

from alembic import command
from alembic.config import Config as AlembicConfig
from filelock import FileLock
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.orm import Session, sessionmaker

from app.config import Config
from osce.shipped import shipped

Sessions = sessionmaker[Session]


def connect(config: Config) -> Engine:
    # hide_parameters keeps marks out of error messages.
    engine = create_engine(config.database_url or _private_sqlite(config), hide_parameters=True, pool_pre_ping=True)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _configure_sqlite)
    return engine


def sessions(config: Config) -> Sessions:
    return sessionmaker(connect(config), expire_on_commit=False)


def migrate(config: Config) -> None:
    alembic = AlembicConfig()
    alembic.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    engine = connect(config)
    with FileLock(config.private_data_dir() / "migrate.lock"), engine.begin() as connection:
        if engine.dialect.name == "sqlite":
            # Python's driver opens no transaction for DDL, and half a migration cannot be resumed.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        alembic.attributes["connection"] = connection
        command.upgrade(alembic, "head")
    engine.dispose()


def _private_sqlite(config: Config) -> URL:
    path = config.private_data_dir() / "osce.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)
    return URL.create("sqlite", database=str(path))


def _configure_sqlite(connection: Connection, _: object) -> None:
    for pragma in ("busy_timeout = 30000", "foreign_keys = ON", "journal_mode = WAL"):
        connection.execute(f"PRAGMA {pragma}")
