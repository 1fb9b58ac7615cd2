"""The files that deploy Labboard, as far as they can be checked with no Docker engine."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml

from server.settings import Settings
from server.web.serving import KEEP_ALIVE_SECONDS, STOP_SECONDS
from tests.harness import LABBOARD, clean_environment
from tests.operations.proxy import CADDYFILE, ROOT

GIVEN = {"LABBOARD_DOMAIN": "labs.example.edu", "POSTGRES_PASSWORD": "p@ss/word"}
DOCKERFILE = (ROOT / "Dockerfile").read_text()
UNIT = (ROOT / "deploy/labboard.service").read_text()


@pytest.fixture
def compose(need, tmp_path):
    """`config` on a copy, which no .env of this checkout reaches."""
    plugin = shutil.which("docker") and not run("docker", "compose", "version").returncode
    program = ["docker", "compose"] if plugin else [need(shutil.which("docker-compose"), "Compose")]
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    return lambda given: run(*program, "config", cwd=tmp_path, **given)


def run(*command, cwd=None, **given):
    env = {k: v for k, v in clean_environment().items() if k not in GIVEN} | given
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)


def test_compose_exposes_only_the_proxy_and_trusts_only_its_network(compose):
    done = compose(GIVEN)
    assert done.returncode == 0, done.stderr
    config = yaml.safe_load(done.stdout)
    services, app = config["services"], config["services"]["app"]
    assert [name for name in services if "ports" in services[name]] == ["proxy"]
    assert list(services["proxy"]["networks"]) == ["proxy"]
    settings = {
        name.removeprefix("LABBOARD_").lower(): value
        for name, value in app["environment"].items()
        if name.startswith("LABBOARD_")
    }
    assert set(settings) <= set(Settings.model_fields)
    (network,) = config["networks"]["proxy"]["ipam"]["config"]
    assert settings["trusted_proxies"] == network["subnet"]
    assert settings["base_url"] == "https://labs.example.edu"
    assert not settings["admin_token"]
    assert int(app["stop_grace_period"].removesuffix("s")) > STOP_SECONDS


@pytest.mark.parametrize("missing", GIVEN)
def test_compose_has_no_default_domain_or_password(compose, missing):
    done = compose({name: value for name, value in GIVEN.items() if name != missing})
    assert done.returncode and "in .env" in done.stderr


def test_under_compose_the_proxy_finds_the_replicas_and_closes_idle_connections_first(caddy):
    done = run(caddy, "adapt", "--config", CADDYFILE, **GIVEN)
    assert done.returncode == 0, done.stderr
    (server,) = json.loads(done.stdout)["apps"]["http"]["servers"].values()
    (site,) = server["routes"]
    assert (server["listen"], site["match"]) == (["0.0.0.0:443"], [{"host": ["labs.example.edu"]}])
    (proxy,) = site["handle"][0]["routes"][0]["handle"]
    assert {"name": "app", "port": "8000"}.items() <= proxy["dynamic_upstreams"].items()
    assert proxy["transport"]["keep_alive"]["idle_timeout"] / 1e9 < KEEP_ALIVE_SECONDS


def test_the_image_is_built_from_every_package_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    let_in = {line[1:] for line in lines if line.startswith("!")}
    assert "*" in lines
    assert let_in == {*packages, project["project"]["readme"], "pyproject.toml", "constraints.txt"}


@pytest.mark.slow
def test_the_images_health_check_passes_only_while_the_server_is_up(site):
    _, *arguments = json.loads(re.search(r"HEALTHCHECK.*\n\s*CMD (.*)", DOCKERFILE)[1])
    port = str(site.start().http.base_url.port)
    check = [sys.executable, *(argument.replace("8000", port) for argument in arguments)]
    assert run(*check).returncode == 0
    assert run(*check[:-1], check[-1].replace("healthz", "metrics")).returncode == 1
    site.stop()
    assert run(*check).returncode == 1


def test_systemd_takes_the_unit(need, tmp_path):
    unit = tmp_path / "labboard.service"
    unit.write_text(UNIT.replace("/opt/labboard/bin/labboard", str(LABBOARD)))
    done = run(need(shutil.which("systemd-analyze"), "systemd"), "verify", unit)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
    assert int(re.search(r"TimeoutStopSec=(\d+)", UNIT)[1]) > STOP_SECONDS
