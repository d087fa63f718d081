"""No id that comes from a sequence is given out again after a restore."""

import json
import zipfile
from contextlib import contextmanager

import pytest
from sqlalchemy import Column, Integer, MetaData, Table, delete, func, select, text

from app.config import Config
from app.exams.record import removal
from app.store import audit, database
from app.store.backup import back_up, restore
from app.store.errors import NotNow
from app.store.tables import Exam, User
from tests.support import on_both_databases

to_both_databases = pytest.mark.parametrize("other", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def other(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Config(data_dir=tmp_path / "other", database_url=url)


@contextmanager
def opened(config):
    sessions = database.sessions(config)
    with sessions() as db:
        yield db
        db.commit()
    sessions.kw["bind"].dispose()


def add_exams(config, count=1):
    """The number of the last."""
    with opened(config) as db:
        db.add_all(exams := [Exam(name="Finals", simulated=True) for _ in range(count)])
    return exams[-1].id


def lose_exams_after(config, number):
    """With no event, so that only the sequence knows of them."""
    with opened(config) as db:
        db.execute(delete(Exam).where(Exam.id > number))


def with_manifest(path, **entries):
    with zipfile.ZipFile(path) as whole, zipfile.ZipFile(copy := path.with_name("copy.zip"), "w") as archive:
        archive.writestr(
            "manifest.json", json.dumps({"schema": json.loads(whole.read("manifest.json"))["schema"]} | entries)
        )
        for name in set(whole.namelist()) - {"manifest.json"}:
            archive.writestr(name, whole.read(name))
    return copy


@to_both_databases
@on_both_databases
def test_a_deleted_exams_number_is_not_used_again(config, sessions, other, tmp_path):
    add_exams(config, 3)
    lose_exams_after(config, 1)
    back_up(config, tmp_path / "first.zip")
    restore(other, tmp_path / "first.zip", replace=False)
    back_up(other, tmp_path / "second.zip")
    restore(third := Config(data_dir=tmp_path / "third"), tmp_path / "second.zip", replace=False)
    assert (add_exams(other), add_exams(third)) == (4, 4)


@on_both_databases
def test_the_numbers_of_the_database_that_is_replaced_are_not_used_again(config, sessions, tmp_path):
    add_exams(config)
    back_up(config, tmp_path / "backup.zip")
    add_exams(config, 4)
    lose_exams_after(config, 3)
    restore(config, tmp_path / "backup.zip", replace=True)
    with opened(config) as db:
        assert db.scalars(select(Exam.id)).all() == [1]
    assert add_exams(config) == 6


@to_both_databases
def test_an_older_backup_has_its_removed_exams_in_its_history(config, sessions, other, tmp_path):
    add_exams(config, 2)
    with opened(config) as db:
        removal.delete_unsigned(db, "An officer", db.get(Exam, 2))
    back_up(config, tmp_path / "deleted.zip")
    with opened(config) as db:
        audit.record(db, "An officer", "erased exam", "Exam 12, “Exam 2026”, signed by A on 2020-06-03. Reason: Old")
    back_up(config, tmp_path / "erased.zip")
    for name, following in (("deleted.zip", 3), ("erased.zip", 13)):
        restore(other, with_manifest(tmp_path / name), replace=True)
        assert add_exams(other) == following


@pytest.mark.parametrize("config", ["postgresql"], indirect=True)
def test_every_sequence_of_postgresql_is_kept(config, sessions, postgres, tmp_path):
    with opened(config) as db:
        db.add(User(email="a@example.org", name="A", kind="admin"))
        db.flush()
        names = db.scalars(text("SELECT sequencename FROM pg_sequences")).all()
        for n, name in enumerate(names):
            db.execute(select(func.setval(name, 100 + n)))
    back_up(config, tmp_path / "backup.zip")
    restore(other := Config(database_url=postgres.new_database()), tmp_path / "backup.zip", replace=False)
    with opened(other) as db:
        # The restore is itself an event.
        following = [db.scalar(select(func.nextval(name))) - (name == "events_id_seq") for name in names]
    assert following == list(range(101, 101 + len(names)))
    assert len(names) > 10


@to_both_databases
def test_a_table_that_gets_its_sequence_from_a_later_migration_counts_on(
    config, sessions, other, tmp_path, monkeypatch
):
    later = Table("order", MetaData(), Column("id", Integer, primary_key=True), sqlite_autoincrement=True)
    back_up(config, tmp_path / "backup.zip")
    upgrade = database.upgrade

    def upgrade_further(connection, version="head"):
        upgrade(connection, version)
        if version == "head":
            later.create(connection)

    monkeypatch.setattr(database, "upgrade", upgrade_further)
    for highest, following in (({"order": 41, "gone": 7}, 42), ({}, 43)):
        restore(other, with_manifest(tmp_path / "backup.zip", highest_ids=highest), replace=True)
        with opened(other) as db:
            assert db.execute(later.insert()).inserted_primary_key == (following,)


def test_a_manifest_with_nonsense_for_ids_is_damage(config, sessions, tmp_path):
    back_up(config, tmp_path / "backup.zip")
    with pytest.raises(NotNow, match="damaged"):
        restore(config, with_manifest(tmp_path / "backup.zip", highest_ids={"exams": "many"}), replace=True)
