"""A backup appears whole and replaces nothing, on drives with hard links and without."""

import errno
import os
import zipfile

import pytest

from app.store import backup
from app.store.errors import NotNow


@pytest.fixture(params=[None, errno.EPERM, errno.ENOTSUP], ids=["with links", "as on FAT", "as on a share"])
def drive(request, sessions, tmp_path, monkeypatch):
    """No such drive can be mounted here, so `link` fails as it does on one."""

    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    if request.param:
        monkeypatch.setattr(os, "link", refuse)
    (folder := tmp_path / "drive").mkdir()
    return folder


def midway(monkeypatch, action):
    """Do something once the backup is written, and before it has its name."""
    monkeypatch.setattr(os, "fsync", lambda _: action())


def test_a_backup_appears_only_when_whole(config, drive, monkeypatch):
    path, seen = drive / "finals.zip", []
    midway(monkeypatch, lambda: seen.append(path.exists()))
    backup.back_up(config, path)
    assert (seen, list(drive.iterdir()), path.stat().st_mode & 0o777) == ([False], [path], 0o600)
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None


def test_a_file_that_appears_meanwhile_is_not_overwritten(config, drive, monkeypatch):
    path = drive / "finals.zip"
    midway(monkeypatch, lambda: path.write_text("another's"))
    with pytest.raises(NotNow, match=r"/finals\.zip exists"):
        backup.back_up(config, path)
    assert (list(drive.iterdir()), path.read_text()) == ([path], "another's")


def test_a_backup_that_fails_leaves_nothing(config, drive, monkeypatch):
    def fill_up():
        raise OSError(errno.ENOSPC, "No space left on device")

    midway(monkeypatch, fill_up)
    with pytest.raises(OSError, match="No space"):
        backup.back_up(config, drive / "finals.zip")
    assert not list(drive.iterdir())
