"""Ratings are Arrow files, where they were NumPy's, and a fit no longer keeps draws of its raters' shifts"""

import io
import json
import zipfile
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if not on_sqlite:
        # A restore fills the old tables in this transaction, and a table with checks still to run cannot be altered.
        op.execute("SET CONSTRAINTS ALL IMMEDIATE")
    op.execute("DROP TRIGGER marks_unchanged" if on_sqlite else "DROP TRIGGER append_only ON marks")
    _convert("marks", "ratings", _ratings)
    op.execute(
        "CREATE TRIGGER marks_unchanged BEFORE UPDATE ON marks BEGIN SELECT RAISE(ABORT, 'append-only'); END"
        if on_sqlite
        else "CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON marks FOR EACH ROW EXECUTE FUNCTION append_only()"
    )
    op.drop_column("fits", "shifts")


def _convert(table: str, column: str, convert: Callable[[bytes], bytes]) -> None:
    """A row at a time, since all of them together may not fit in memory."""
    run = op.get_bind().execute
    for (number,) in run(sa.text(f"SELECT id FROM {table} WHERE {column} IS NOT NULL")).all():
        old = run(sa.text(f"SELECT {column} FROM {table} WHERE id = :id"), {"id": number}).scalar_one()
        run(sa.text(f"UPDATE {table} SET {column} = :new WHERE id = :id"), {"new": convert(old), "id": number})


def _ratings(npz: bytes) -> bytes:
    """The header's JSON is carried over byte for byte."""
    arrays = dict(np.load(io.BytesIO(npz)))
    header = arrays.pop("header").tobytes()
    names = json.loads(header)["names"]
    # Ratings stored before stations could have parts are all whole, and must give the decisions that they gave.
    arrays.setdefault("context.part", np.zeros(len(arrays["context.candidate"]), np.int8))
    tables: dict[str, dict[str, pa.Array]] = {name: {} for name in ("scores", "cells", "grades", "context")}
    for key, values in arrays.items():
        table, column = key.split(".")
        tables[table][column] = _categorical(values, names[column]) if column in names else pa.array(values)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("header.json", header, zipfile.ZIP_DEFLATED)
        for name, columns in tables.items():
            archive.writestr(f"{name}.arrow", _written(pa.record_batch(columns)))
    return buffer.getvalue()


def _categorical(codes: np.ndarray, names: list[str]) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes, pa.array(names, pa.string()), mask=codes < 0)


def _written(table: pa.RecordBatch) -> bytes:
    """As one batch, since a `pa.Table` with no rows is written without its categories."""
    buffer, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(buffer, table.schema, options=options) as file:
        file.write_batch(table)
    return buffer.getvalue()
