"""A private Redis, on a Unix socket that only this user can reach, and what can be wrong with a shared one."""

import re
import shutil
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from redis.exceptions import AuthenticationError, RedisError, ResponseError

from app.config import Config
from app.jobs.queue import celery_app, connection_error
from app.stack.children import Child
from app.store.errors import NotNow
from osce.runtime.conda import Package
from osce.runtime.scratch import scratch

REDIS = Package("Redis", "redis-server 8.*", "redis-8")
OLDEST_REDIS = 6
"""redis-py opens each connection with HELLO, which earlier versions lack. Only some of its releases can do without."""


def why_passed_over(program: str) -> str:
    """Empty if this `redis-server` will do."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return "it does not run"
    version = re.search(r"\bv=(\d[.\d]*)", said.decode(errors="replace"))
    return why_too_old(version[1]) if version else "it does not give its version"


def why_too_old(version: str) -> str:
    is_old = int(version.split(".", maxsplit=1)[0]) < OLDEST_REDIS
    return f"it is version {version}, and {OLDEST_REDIS} or later is needed" if is_old else ""


def version_at(broker_url: str) -> str | None:
    """None if it will not say, as a proxy or an account with few rights may not."""
    with celery_app(broker_url).connection_for_write(transport_options={"socket_timeout": 2}) as connection:
        try:
            return str(connection.channel().client.info("server")["redis_version"])
        except (RedisError, KeyError):
            return None


def why_unusable(broker_url: str) -> str:
    """Empty if Redis answers. Its own error is never quoted, since that can repeat the password."""
    try:
        error: BaseException | None = connection_error(celery_app(broker_url))
    except (KeyError, TypeError, ValueError):
        return "OSCE_BROKER_URL has a port, a database number or an option that is not understood. Check its spelling."
    if error is None:
        return ""
    while error:
        if why := _explained(error):
            return why
        error = error.__cause__ or error.__context__
    return "Redis cannot be reached. Check that it is running, and OSCE_BROKER_URL."


def _explained(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "In OSCE_BROKER_URL, use the host name that is on it. For a private authority, add ?ssl_ca_certs=FILE."
        return f"Redis's certificate is not trusted: {error.verify_message.rstrip('.')}. {advice}"
    if isinstance(error, ssl.SSLError):
        return "No TLS connection could be made to Redis. Check the port, and any files that OSCE_BROKER_URL names."
    if isinstance(error, FileNotFoundError | PermissionError):
        return "A socket or a certificate file that OSCE_BROKER_URL names is missing, or cannot be opened."
    if isinstance(error, ResponseError) and re.match(r"unknown command .HELLO", str(error), re.IGNORECASE):
        return f"The Redis at OSCE_BROKER_URL is too old. Version {OLDEST_REDIS} or later is needed."
    if isinstance(error, AuthenticationError):
        return "Redis wants another user name or password than OSCE_BROKER_URL gives."
    return ""


def _program(config: Config, announce: Callable[[str], None]) -> str:
    if (own := shutil.which("redis-server")) and not why_passed_over(own):
        return own
    return str(REDIS.install(config.cache_dir, announce) / "bin" / "redis-server")


@contextmanager
def private_redis(config: Config, announce: Callable[[str], None]) -> Iterator[tuple[str, Child]]:
    """Its URL and its process. It saves nothing: the database knows every job, and lost messages are sent again."""
    program = _program(config, announce)
    # A socket's path must be short, which neither the data folder nor TMPDIR need be.
    with scratch("osce-redis-", "/tmp") as folder:
        socket = folder / "redis.sock"
        options = [
            "--port",
            "0",
            "--unixsocket",
            str(socket),
            "--save",
            "",
            "--dir",
            str(folder),
            "--logfile",
            "redis.log",
        ]
        with Child("Redis", [program, *options], scratch=folder) as redis:
            while not socket.exists():
                if redis.has_exited():
                    raise NotNow(f"Redis ({program}) would not start. Set OSCE_BROKER_URL to use another.")
                time.sleep(0.05)
            yield f"redis+socket://{socket}", redis
