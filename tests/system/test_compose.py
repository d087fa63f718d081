import json
import re
import subprocess

import yaml
from typer.main import get_command

from app.cli import cli
from osce.runtime.conda import Package
from tests.support import ROOT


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


def test_the_image_declares_a_volume_for_each_folder_that_it_writes_to():
    text = (ROOT / "Dockerfile").read_text()
    folders = dict(re.findall(r"(OSCE_\w+_DIR)=(\S+)", text))
    before, volumes = re.fullmatch(r"(.*)\nVOLUME ([^\n]+).*", text, re.DOTALL).groups()
    assert json.loads(volumes) == [folders["OSCE_DATA_DIR"], folders["OSCE_CACHE_DIR"]]
    # Docker's older builder discards what is done to a folder once it is a volume.
    assert f"install -d -o osce {' '.join(json.loads(volumes))}" in before
