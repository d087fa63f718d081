"""What an installation needs, whether it has it, and how to mend what it lacks."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio
from sqlalchemy.exc import SQLAlchemyError

from app.accounts import users
from app.accounts.mail import smtp
from app.accounts.mail.server import mail_server
from app.accounts.sign_on.trouble import ProviderTrouble
from app.config import SIGN_ON_CALLBACK, Config
from app.jobs.queue import celery_app
from app.report.fonts import EAST_ASIAN_FONTS, FONTS
from app.stack.broker import REDIS, version_at, why_passed_over, why_too_old, why_unusable
from app.store import database, workers
from app.store.errors import NotNow
from osce.irt.sampling import toolchain
from osce.irt.sampling.sampler import PROGRAMS
from osce.runtime.conda import InstallError, Package

_GB = 2**30
_PREPARE = "It is fetched on first use, or now by `osce prepare --all`."


@dataclass(frozen=True)
class Check:
    state: Literal["ok", "note", "fault"]
    text: str


def examine(config: Config) -> Iterator[Check]:
    yield _folder(
        "The cache folder",
        config.cache_dir,
        "OSCE_CACHE_DIR",
        0.2 if toolchain.CMDSTAN.is_installed(config.cache_dir) else 2,
    )
    yield _folder("The folder for scratch files", Path(tempfile.gettempdir()), "TMPDIR", 1)
    if config.database_url is None:
        yield _folder("The data folder", config.data_dir, "OSCE_DATA_DIR", 0.5)
    yield from _database(config)
    yield from _shared_broker(config.broker_url) if config.broker_url else _private_broker(config.cache_dir)
    if config.oidc_issuer:
        yield from _sign_on(config)
    yield from _mail(config)
    yield _stan(config.cache_dir)
    yield from (_package(package, config.cache_dir) for package in (FONTS, EAST_ASIAN_FONTS))


def _folder(what: str, path: Path, variable: str, gigabytes: float) -> Check:
    nearest = next(folder for folder in (path, *path.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        return Check("fault", f"{what}, {path}, cannot be written to. Change its owner, or set {variable}.")
    if (free := shutil.disk_usage(nearest).free / _GB) < gigabytes:
        return Check(
            "fault", f"{what}, {path}, has {free:.1f} GB free and needs {gigabytes}. Make room, or set {variable}."
        )
    return Check("ok", f"{what}, {path}, has {free:,.0f} GB free.")


def _database(config: Config) -> Iterator[Check]:
    try:
        with database.sessions(config)() as db:
            if database.schema_version(db.connection()) is None:
                yield Check("note", "The database is empty. `osce serve` or `osce migrate` sets it up.")
                return
            database.check_schema(db.connection())
            yield Check("ok", f"The database ({db.get_bind().dialect.name}) is up to date.")
            if not users.has_users(db):
                yield Check("note", "There is no administrator. Open the link that `osce serve` prints.")
            for queue, count in workers.alive(db).items():
                advice = f"Start one with `osce {f'worker {queue}' if config.broker_url else 'serve'}`."
                if count:
                    yield Check("ok", f"Workers for the {queue} queue: {count}.")
                else:
                    yield Check("fault" if config.broker_url else "note", f"No {queue} worker is alive. {advice}")
    except NotNow as error:
        yield Check("fault", str(error))
    except (SQLAlchemyError, OSError, ImportError):
        yield Check(
            "fault", "The database cannot be opened. Check that it is running, and OSCE_DATABASE_URL or OSCE_DATA_DIR."
        )


def _private_broker(cache: Path) -> Iterator[Check]:
    if (program := shutil.which("redis-server")) is None:
        yield _package(REDIS, cache)
    elif why := why_passed_over(program):
        yield Check("note", f"The Redis on the PATH, {program}, is not used: {why}.")
        yield _package(REDIS, cache)
    else:
        yield Check("ok", "Redis is on the PATH.")


def _shared_broker(url: str) -> Iterator[Check]:
    if why := why_unusable(url):
        yield Check("fault", why)
        return
    if (version := version_at(url)) and (why := why_too_old(version)):
        yield Check("fault", f"The Redis at OSCE_BROKER_URL is too old: {why}.")
    else:
        yield Check("ok", "Redis answers.")
    tls = celery_app(url).connection_for_write().ssl
    if tls and not (tls.get("ssl_cert_reqs", True) and tls.get("ssl_check_hostname", True)):
        advice = "Take ssl_cert_reqs and ssl_check_hostname out of OSCE_BROKER_URL."
        yield Check("note", f"Redis's certificate is not fully checked, so another server could pose as it. {advice}")


def _sign_on(config: Config) -> Iterator[Check]:
    from app.accounts.sign_on import provider

    callback = config.address("http://127.0.0.1:8000") + SIGN_ON_CALLBACK
    try:
        anyio.run(provider.probe, config, callback)
        yield Check("ok", "Single sign-on: the provider answers, gives its keys, and does not refuse the client.")
    except ProviderTrouble as trouble:
        meanwhile = "" if config.passwords else " Meanwhile, `osce recover EMAIL` lets an administrator in."
        yield Check("fault", f"Single sign-on: {trouble}{meanwhile}")
    advice = "" if config.public_url else " If people reach the server by another address, set OSCE_PUBLIC_URL."
    yield Check("note", f"Single sign-on: the provider must have {callback} as a redirect address.{advice}")


def _mail(config: Config) -> Iterator[Check]:
    """It signs in and names the sender, but sends nothing."""
    try:
        with smtp.connect(server := mail_server(config)) as connection:
            connection.check_sender()
    except (NotNow, smtp.ServerTrouble) as trouble:
        yield Check("fault" if config.smtp_url else "note", str(trouble))
        return
    yield Check(
        "ok", f"The mail server at {server.host}, port {server.port}, takes mail from {server.sender.addr_spec}."
    )
    if not config.address("").startswith("https:"):
        advice = "Set OSCE_PUBLIC_URL to an https:// address that readers can reach."
        yield Check("note", f"Links in mail will not use TLS, and may open only on this machine. {advice}")


def _stan(cache: Path) -> Check:
    if " " not in str(cache) and not (os.environ.get("CMDSTAN") or toolchain.CMDSTAN.is_installed(cache)):
        return _package(toolchain.CMDSTAN, cache)
    try:
        waiting = [program for program in PROGRAMS if not toolchain.is_compiled(program, cache)]
    except InstallError as error:
        return Check("fault", str(error))
    except Exception:
        return Check(
            "fault",
            "CmdStan or its compiler does not run. Unset CMDSTAN, or empty the cache folder, and run `osce prepare`.",
        )
    if waiting:
        return Check("note", f"Not compiled for this machine yet: {', '.join(waiting)}. `osce prepare` does it now.")
    return Check("ok", "Stan's programs are compiled for this machine.")


def _package(package: Package, cache: Path) -> Check:
    if package.is_installed(cache):
        return Check("ok", f"Installed: {package.title}.")
    return Check("note", f"Not installed: {package.title}. {_PREPARE}")
