"""Checked ratings as bytes, so that a worker analyses exactly what was checked, and need not read the files again."""

import io

import numpy as np
import pandas as pd
from pydantic import BaseModel

from osce.exam.grouping import Floats
from osce.exam.ratings import GradeScale, ItemLabel, Ratings
from osce.findings.finding import Finding

_TABLES = ("scores", "cells", "grades", "context")


class _Header(BaseModel):
    scale: GradeScale | None
    labels: list[ItemLabel]
    findings: list[Finding]
    names: dict[str, list[str]]
    """By identifier column, what its codes stand for."""


def pack(ratings: Ratings) -> bytes:
    """NumPy's .npz, with an array for each column and JSON for the rest."""
    names = {
        str(column): list(values.cat.categories)
        for table in _TABLES
        for column, values in getattr(ratings, table).select_dtypes("category").items()
    }
    header = _Header(scale=ratings.scale, labels=ratings.labels, findings=ratings.findings, names=names)
    arrays = {
        f"{table}.{column}": (values.cat.codes if column in names else values).to_numpy()
        for table in _TABLES
        for column, values in getattr(ratings, table).items()
    }
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, allow_pickle=False, header=np.frombuffer(header.model_dump_json().encode(), np.uint8), **arrays
    )
    return buffer.getvalue()


def unpack(packed: bytes) -> Ratings:
    arrays = dict(np.load(io.BytesIO(packed)))
    header = _Header.model_validate_json(arrays.pop("header").tobytes())
    tables = {table: pd.DataFrame() for table in _TABLES}
    for key, values in arrays.items():
        table, column = key.split(".")
        names = header.names.get(column)
        tables[table][column] = values if names is None else pd.Categorical.from_codes(values, pd.Index(names))
    scores, cells, grades, context = tables.values()
    if "part" not in context:
        # Ratings stored before stations could have parts are all whole, and must give the decisions that they gave.
        context["part"] = np.int8(0)
    return Ratings(scores, cells, grades, context, header.scale, header.labels, header.findings)


def names_in(packed: bytes) -> dict[str, list[str]]:
    """The candidates, raters, stations and items, without unpacking their marks."""
    return _Header.model_validate_json(np.load(io.BytesIO(packed))["header"].tobytes()).names


def pack_array(values: Floats) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, values.astype(np.float32))
    return buffer.getvalue()


def unpack_array(packed: bytes) -> Floats:
    return np.asarray(np.load(io.BytesIO(packed)), dtype=float)
