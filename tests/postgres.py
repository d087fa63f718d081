"""A real PostgreSQL from conda-forge, on a Unix socket of its own."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from osce.runtime.conda import Package

POSTGRES = Package("PostgreSQL", "postgresql 17.*", "postgresql-17")


class Postgres:
    def __init__(self, cache):
        # It refuses to run as root, and no one else can read root's cache.
        self.user = "nobody" if os.geteuid() == 0 else None
        self.programs = POSTGRES.install(Path("/tmp/osce-board-tests") if self.user else cache, print) / "bin"
        self.numbers = count(1)

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="osce-postgres-", dir="/tmp"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--username=osce", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-k {self.folder} -h '' -F")

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self, name=None, like="template1"):
        name = name or f"osce{next(self.numbers)}"
        with psycopg.connect(host=str(self.folder), user="osce", dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {like} STRATEGY file_copy")
        return f"postgresql+psycopg://osce@/{name}?host={self.folder}"
