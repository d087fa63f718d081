"""Run by `app.store.database.migrate`, which passes a connection, or by `alembic` in a checkout."""

from alembic import context
from sqlalchemy import Connection

from app.config import Config
from app.store.database import connect
from app.store.tables import Base


def run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with connect(Config()).begin() as connection:
        run(connection)
