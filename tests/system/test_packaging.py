import re
import subprocess
import sys

import httpx2
import yaml
from typer.main import get_command

from app.cli import cli
from osce.conda import Package
from tests.support import ROOT, item_marks
from tests.system.server import Server


def test_the_wheel_serves_and_fits_outside_the_checkout(tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True)
    with Server(tmp_path, [sys.executable, site / "bin" / "osce"], PYTHONPATH=str(site)) as server:
        where = "from osce.shipped import shipped; print(shipped('stan'))"
        assert subprocess.check_output([sys.executable, "-c", where], text=True, **server.options).startswith(str(site))
        assert server.result(server.post(item_marks(candidates=12)))["rater_model"]["converged"]
        assert "Create the administrator" in httpx2.get(server.setup_link, trust_env=False).text


def test_docker_compose_accepts_the_file_and_only_with_a_password(cache):
    program = next(
        Package("Docker Compose", "docker-compose", "docker-compose").install(cache, print).rglob("docker-compose")
    )

    def accepted(**env):
        return subprocess.run([program, "config", "-q"], cwd=ROOT, env=env, check=False).returncode == 0

    assert (accepted(OSCE_DB_PASSWORD="made up"), accepted()) == (True, False)


def test_the_compose_file_has_real_commands_one_local_port_and_no_default_secret():
    text = (ROOT / "docker-compose.yml").read_text()
    services = yaml.safe_load(text)["services"].values()
    commands = [service["command"][1:] for service in services if "build" in service]
    assert len(commands) == 4
    for name, *arguments in commands:
        get_command(cli).commands[name].make_context(name, arguments)
    assert all(service["healthcheck"] and service.get("user", "osce") == "osce" for service in services)
    assert [port for service in services for port in service.get("ports", [])] == ["127.0.0.1:8000:8000"]
    assert set(re.findall(r"PASSWORD: (\S+?\?)", text)) == {"${OSCE_DB_PASSWORD:?"}
