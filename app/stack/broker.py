"""A private Redis, on a Unix socket that only this user can reach."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from app.config import Config
from app.stack.children import Child
from app.store.errors import NotNow
from osce.conda import Package
from osce.scratch import scratch

REDIS = Package("Redis", "redis-server 8.*", "redis-8")


@contextmanager
def private_redis(config: Config, announce: Callable[[str], None]) -> Iterator[tuple[str, Child]]:
    """Its URL and its process. It saves nothing: the database knows every job, and lost messages are sent again."""
    program = shutil.which("redis-server") or REDIS.install(config.cache_dir, announce) / "bin" / "redis-server"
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
