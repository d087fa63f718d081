"""Tables as bytes, so that a worker analyses exactly what was checked, and need not read the files again.

Each is an Arrow IPC file, compressed with Zstandard. Parquet would drop the categories of a table with no rows.
"""

import io
import zipfile

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from osce.exam.blueprint import Blueprint
from osce.exam.facets import facets_in
from osce.exam.ratings import MARK, GradeScale, ItemLabel, Ratings
from osce.findings.finding import Finding

_TABLES = ("scores", "cells", "grades", "context", "notes", "class_list", "grade_cells")
_IN_HEADER = ("scale", "labels", "findings", "blueprint")
_HEADER = "header.json"


class _Names(BaseModel):
    names: dict[str, list[str]]


class _Header(_Names):
    scale: GradeScale | None
    labels: list[ItemLabel]
    findings: list[Finding]
    blueprint: Blueprint = Blueprint()


def pack(ratings: Ratings) -> bytes:
    """A zip, with a file for each table and JSON for the rest."""
    names = {name: list(ratings.scores[name].cat.categories) for name in MARK}
    names |= {f.name: list(ratings.context[f.name].cat.categories) for f in facets_in(ratings.context) if f.personal}
    variants = ratings.blueprint.variants
    names |= {"domain": ratings.blueprint.domain_names, "variant": sorted({each.variant for each in variants})}
    names["with_variants"] = sorted({each.station for each in variants if each.station != each.label})
    header = _Header(names=names, **{name: getattr(ratings, name) for name in _IN_HEADER})
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_HEADER, header.model_dump_json(), zipfile.ZIP_DEFLATED)
        for name in (name for name in _TABLES if getattr(ratings, name) is not None):
            table = pa.RecordBatch.from_pandas(getattr(ratings, name), preserve_index=False, nthreads=1)
            archive.writestr(f"{name}.arrow", _written(table.replace_schema_metadata()))
    return buffer.getvalue()


def unpack(packed: bytes) -> Ratings:
    archive = zipfile.ZipFile(io.BytesIO(packed))
    header = _Header.model_validate_json(archive.read(_HEADER))
    tables = {name: _frame(archive.read(f"{name}.arrow")) for name in _TABLES if f"{name}.arrow" in archive.namelist()}
    if "class_list" in tables:
        # Without pandas's own notes on a table, whole numbers with gaps come back as fractions.
        tables["class_list"] = tables["class_list"].astype({"attempt": "Int64"})
    return Ratings(**tables, **{name: getattr(header, name) for name in _IN_HEADER})  # type: ignore[arg-type]


def names_in(packed: bytes) -> dict[str, list[str]]:
    """The candidates, raters, stations, items and levels of personal facets, without unpacking any table."""
    return _Names.model_validate_json(zipfile.ZipFile(io.BytesIO(packed)).read(_HEADER)).names


def _written(table: pa.RecordBatch) -> bytes:
    """As one batch, since a `pa.Table` with no rows is written without its categories."""
    buffer, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(buffer, table.schema, options=options) as file:
        file.write_batch(table)
    return buffer.getvalue()


def _frame(packed: bytes) -> pd.DataFrame:
    """Without Arrow's threads, which would take cores from Stan."""
    file = pa.ipc.open_file(packed, options=pa.ipc.IpcReadOptions(use_threads=False))
    frame: pd.DataFrame = file.get_batch(0).to_pandas(use_threads=False)
    # Arrow lends its own buffers, which cannot be written to.
    return frame.copy()
