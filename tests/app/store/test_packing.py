import gzip
import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from app.config import Config
from app.store import database
from app.store.packing import names_in, pack, unpack
from tests.support import item_marks, ragged_marks, read, totals

STORED = sorted((Path(__file__).parent / "stored").glob("0.1.0.sqlite3.gz"))


@pytest.mark.parametrize(
    "marks",
    [
        item_marks().replace("Dr A", "Ōno 大野"),
        ragged_marks(),
        totals().drop(columns="rater"),
        totals().drop(columns="global").assign(Site=["North", "", "South"] * 40),
    ],
)
def test_ratings_come_back_as_they_were(marks):
    ratings = read(marks.assign(circuit="Red"))
    again = unpack(pack(ratings))
    for table in ("scores", "cells", "grades", "context", *["grade_cells"] * bool(ratings.scale)):
        assert_frame_equal(getattr(again, table), getattr(ratings, table))
    assert (again.scale, again.findings) == (ratings.scale, ratings.findings)


def test_any_column_is_stored_where_another_program_can_read_it():
    ratings = read(totals())
    ratings.context["No. in day"] = range(120)
    packed = pack(ratings)
    assert unpack(packed).context["No. in day"].tolist() == list(range(120))
    assert len(pd.read_feather(io.BytesIO(zipfile.ZipFile(io.BytesIO(packed)).read("scores.arrow")))) == 120


def test_names_are_listed_without_a_table_being_read(monkeypatch):
    packed = pack(read(item_marks().assign(Patient="SP1", Site="North")))
    monkeypatch.setattr("app.store.packing.pa", None)
    names = names_in(packed)
    assert (names["rater"], names["patient"], "site" in names) == (["Dr A", "Dr B"], ["SP1"], False)


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_what_numpy_stored_is_converted_value_for_value_and_is_guarded_again(stored, tmp_path):
    config = Config(data_dir=tmp_path / "old")
    (path := config.private_data_dir() / "osce.sqlite3").write_bytes(gzip.decompress(stored.read_bytes()))

    def upgraded_to(version):
        with database.changing_schema(config) as connection:
            database.upgrade(connection, version)
        with closing(sqlite3.connect(path)) as connection:
            return [blob for (blob,) in connection.execute("SELECT ratings FROM marks ORDER BY id") if blob]

    old_marks, marks = upgraded_to("0004"), upgraded_to("0005")
    assert marks
    for old, new in zip(old_marks, marks, strict=True):
        arrays, ratings = dict(np.load(io.BytesIO(old))), unpack(new)
        header = arrays.pop("header").tobytes()
        assert zipfile.ZipFile(io.BytesIO(new)).read("header.json") == header
        assert "context.part" in arrays or not ratings.context["part"].any()
        for key, values in arrays.items():
            table, name = key.split(".")
            column = getattr(ratings, table)[name]
            if column.dtype == "category":
                assert list(column.cat.categories) == json.loads(header)["names"][name]
                column = column.cat.codes
            np.testing.assert_array_equal(column, values)
    with pytest.raises(DBAPIError, match="append-only"), database.changing_schema(config) as connection:
        connection.execute(text("UPDATE marks SET ratings = NULL"))
