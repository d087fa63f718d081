"""Which Redis is used, and which is trusted. Each is a real one, on loopback or a socket of its own."""

import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pytest
import redis

from app.config import Config
from app.jobs.queue import celery_app, is_reachable
from app.stack import broker, doctor
from app.stack.broker import REDIS, private_redis, why_unusable
from tests.support import eventually


@contextmanager
def running(cache, folder, *options, port_option="--port"):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [REDIS.install(cache, print) / "bin" / "redis-server", "--bind", "127.0.0.1", "--save", "", "--port", "0"]
    with subprocess.Popen([*command, port_option, str(port), *options], cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            assert any(b"Ready to accept" in line for line in server.stdout)
            yield port
        finally:
            server.kill()


@pytest.fixture(scope="module")
def tls(cache, tmp_path_factory):
    """The port of a Redis whose certificate names 127.0.0.1 alone, and the file of the authority that signed it."""
    folder = tmp_path_factory.mktemp("tls")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for options in (
        "-subj /CN=Authority -keyout authority.key -out authority.pem -addext keyUsage=keyCertSign",
        "-subj /CN=Redis -keyout redis.key -out redis.pem -CA authority.pem -CAkey authority.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false",
    ):
        openssl = REDIS.install(cache, print) / "bin" / "openssl"
        subprocess.run([openssl, *new.split(), *options.split()], cwd=folder, check=True, capture_output=True)
    options = ["--tls-cert-file", "redis.pem", "--tls-key-file", "redis.key", "--tls-auth-clients", "no"]
    with running(cache, folder, *options, port_option="--tls-port") as port:
        yield port, folder / "authority.pem"


def said_of_redis(config):
    return [(check.state, check.text) for check in doctor.examine(config) if "Redis" in check.text]


@pytest.fixture(autouse=True)
def without_stan(monkeypatch):
    """The doctor's look at the compiler takes longer than all the rest."""
    monkeypatch.setattr(doctor, "_stan", lambda _: doctor.Check("ok", ""))


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("rediss://127.0.0.1:{port}/1?ssl_ca_certs={authority}", ""),
        ("rediss://127.0.0.1:{port}", "not trusted: unable to get local issuer"),
        ("rediss://127.0.0.1:{port}?ssl_cert_reqs=Required", "not understood"),
        ("rediss://localhost:{port}?ssl_ca_certs={authority}", "not trusted: Hostname mismatch"),
        ("rediss://127.0.0.1:{port}?ssl_ca_certs={authority}.missing", "is missing"),
        ("rediss://127.0.0.1:{port}?ssl_ca_cert={authority}", "not understood"),
        ("redis://127.0.0.1:{port}", "cannot be reached"),
    ],
)
def test_a_certificate_and_its_host_name_are_checked(tls, url, words):
    why = why_unusable(url.format(port=tls[0], authority=tls[1]))
    assert (words in why, bool(why)) == (True, bool(words)), why


def test_the_doctor_says_what_is_not_trusted_and_what_is_not_checked(tls, tmp_path):
    url = f"rediss://127.0.0.1:{tls[0]}"
    assert not is_reachable(celery_app(url))
    ((state, text),) = said_of_redis(Config(data_dir=tmp_path, broker_url=url))
    assert (state, "ssl_ca_certs" in text) == ("fault", True)
    for option in ("ssl_cert_reqs=none", f"ssl_check_hostname=false&ssl_ca_certs={tls[1]}"):
        said = said_of_redis(Config(data_dir=tmp_path, broker_url=f"{url}?{option}"))
        assert [(state, "not fully checked" in text) for state, text in said] == [("ok", False), ("note", True)]


def test_a_worker_ignores_the_variables_of_another_celery_program(tls, config, sessions, tmp_path):
    """It listens over TLS too, which takes another path through kombu than sending does."""
    url, elsewhere = f"rediss://127.0.0.1:{tls[0]}/2?ssl_ca_certs={tls[1]}", f"redis+socket://{tmp_path}/other.sock"
    env = {
        f"{prefix}{name}": "missing.module" for prefix in ("", "CELERY_") for name in ("APP", "CONFIG_MODULE", "LOADER")
    }
    env |= dict.fromkeys(["BROKER_URL", "CELERY_BROKER_URL", "CELERY_BROKER_READ_URL"], elsewhere)
    env |= dict.fromkeys(["RESULT_BACKEND", "CELERY_RESULT_BACKEND"], "missing://")
    env |= {"OSCE_BROKER_URL": url, "OSCE_DATA_DIR": str(config.data_dir)}
    celery_app(url).send_task("standard", args=[1], queue="standard")
    with (
        redis.Redis.from_url(url) as ours,
        subprocess.Popen([sys.executable, "-m", "app.cli", "worker", "standard"], env=os.environ | env) as worker,
    ):
        try:
            eventually(lambda: worker.poll() is not None or not ours.llen("standard"), 60)
            assert worker.poll() is None
        finally:
            worker.kill()


@pytest.mark.parametrize("name", ["BROKER_URL", "BROKER_READ_URL", "BROKER_WRITE_URL", "RESULT_BACKEND"])
def test_the_applications_own_broker_outranks_celerys_variables(monkeypatch, tmp_path, name):
    monkeypatch.setenv(f"CELERY_{name}", f"redis+socket://{tmp_path}/other.sock")
    settings = celery_app(url := f"redis+socket://{tmp_path}/ours.sock").conf
    assert (settings.broker_read_url, settings.broker_write_url, settings.result_backend) == (url, url, None)


def test_a_shared_redis_is_asked_its_version(cache, tmp_path, monkeypatch):
    """No Redis 5 is to be had, so the bar is raised instead."""
    monkeypatch.setattr(broker, "OLDEST_REDIS", 99)
    with running(cache, tmp_path, "--user", "few", "on", ">word", "+@all", "-info", "~*") as port:
        ((state, text),) = said_of_redis(Config(data_dir=tmp_path, broker_url=f"redis://127.0.0.1:{port}"))
        unsaid = said_of_redis(Config(data_dir=tmp_path, broker_url=f"redis://few:word@127.0.0.1:{port}"))
    assert (state, "too old: it is version 8." in text, unsaid) == ("fault", True, [("ok", "Redis answers.")])


def test_a_redis_that_cannot_be_greeted_is_called_too_old(cache, tmp_path):
    """Without HELLO it answers as Redis 5 does, and with the protocol named redis-py does not try the older one."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as short,
        running(cache, tmp_path, "--rename-command", "HELLO", "", "--unixsocket", f"{short}/redis.sock"),
    ):
        assert "too old" in why_unusable(f"redis+socket://{short}/redis.sock?protocol=3")


def test_a_wrong_password_is_called_so(cache, tmp_path):
    with running(cache, tmp_path, "--requirepass", "right") as port:
        said = [why_unusable(f"redis://{given}127.0.0.1:{port}") for given in (":right@", ":wrong@", "")]
    assert ["password" in why for why in said] == [False, True, True]


@pytest.mark.parametrize(
    ("script", "words"),
    [("echo 'Redis server v=5.0.14 sha=00000000:0'", "it is version 5.0.14"), ("exit 127", "it does not run")],
)
def test_an_unfit_redis_on_the_path_is_passed_over(config, tmp_path, monkeypatch, script, words):
    (program := tmp_path / "redis-server").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with private_redis(config, print) as (url, _):
        assert is_reachable(celery_app(url))
    (state, text), installed = said_of_redis(config)
    assert (state, words in text, installed) == ("note", True, ("ok", "Installed: Redis."))


def test_a_recent_redis_on_the_path_is_used(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(REDIS.install(cache, print) / "bin"), prepend=os.pathsep)
    config = Config(data_dir=tmp_path, cache_dir=tmp_path / "empty")
    with private_redis(config, print) as (url, _):
        assert is_reachable(celery_app(url))
    assert (said_of_redis(config), config.cache_dir.exists()) == ([("ok", "Redis is on the PATH.")], False)
