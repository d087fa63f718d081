"""Start the broker, the workers and the web server, and stop them all together."""

import gc
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

import uvicorn
from filelock import FileLock, Timeout

from app.accounts import users
from app.config import Config
from app.jobs.queue import celery_app
from app.stack.broker import private_redis, why_unusable
from app.stack.children import Child, kept_running
from app.stack.postman import delivering
from app.store import database, workers
from app.store.errors import NotNow
from app.web.application import create_app
from osce.runtime.tether import Tethered

_OSCE = [sys.executable, "-P", "-m", "app.cli"]


def serve(config: Config, host: str, port: int, with_workers: bool, say: Callable[[str], None]) -> None:
    # Uvicorn shuts down on these and then raises them again, which must unwind the stack below.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port))
        database.migrate(config)
        children = []
        if (broker_url := config.broker_url) is None:
            _claim_data_dir(config, stack)
            broker_url, redis = stack.enter_context(private_redis(config, say))
            children.append(redis)
        if with_workers and (why := why_unusable(broker_url)):
            raise NotNow(why)
        queue, sessions = celery_app(broker_url), database.sessions(config)
        if with_workers:
            children += _start_workers(broker_url, stack)
            _wait_for_workers(sessions)
            stack.callback(Tethered([*_OSCE, "prepare"]).stop)
        stack.enter_context(kept_running(children))

        with sessions.begin() as db:
            setup_secret = users.issue_setup_secret(db)
        address = config.address(_own_address(host, listener.getsockname()[1]))
        stack.enter_context(delivering(config, sessions, address))
        app = create_app(config, sessions, queue, address)
        stack.enter_context(app.state.printer.standing_by())
        # The gate logs each request by its route, since an address can hold a one-time link.
        server = uvicorn.Server(
            uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                server_header=False,
                forwarded_allow_ips=config.trusted_proxies,
                timeout_graceful_shutdown=3,
            )
        )
        # All that is loaded by now stays, so it need never be searched for cycles.
        gc.freeze()
        listener.listen()
        say(_welcome(address, setup_secret))
        server.run([listener])


def _bind(host: str, port: int) -> socket.socket:
    # Only where the protocol is named does asyncio send small answers at once, and not 40 ms later.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise NotNow(f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port.") from None
    return listener


def _claim_data_dir(config: Config, stack: ExitStack) -> None:
    try:
        stack.enter_context(FileLock(config.private_data_dir() / "serve.lock", timeout=0))
    except Timeout:
        advice = "Stop it first, or set OSCE_DATA_DIR to another folder."
        raise NotNow(f"OSCE Board is already running on {config.data_dir}. {advice}") from None


def _start_workers(broker_url: str, stack: ExitStack) -> list[Child]:
    env = os.environ | {"OSCE_BROKER_URL": broker_url}
    return [stack.enter_context(Child(f"The {k} worker", [*_OSCE, "worker", k], env)) for k in ("standard", "fit")]


def _wait_for_workers(sessions: database.Sessions) -> None:
    """So that the very first upload gets its pass mark as quickly as any other."""
    for _ in range(300):
        with sessions() as db:
            if all(workers.alive(db).values()):
                return
        time.sleep(0.1)


def _own_address(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _welcome(address: str, setup_secret: str | None) -> str:
    lines = [f"OSCE Board is running at {address} (Ctrl-C stops it)."]
    if setup_secret:
        lines += ["Open this one-time link to create the administrator:", f"  {address}/setup/{setup_secret}"]
    return "\n".join(["", *lines, ""])
