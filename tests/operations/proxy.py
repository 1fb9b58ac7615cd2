"""Replicas as plain processes, behind Caddy with the Caddyfile that Compose uses."""

import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx

from tests.harness import Site, clean_environment, eventually
from tests.operations.rush import client, together
from tests.postgres import free_port

ROOT = Path(__file__).parents[2]
CADDYFILE = ROOT / "deploy/Caddyfile"


@dataclass(frozen=True)
class Cluster:
    url: str
    tls: ssl.SSLContext
    replicas: list[Site]

    def client(self, source="127.0.0.1"):
        return client(self.url, source, self.tls)


@contextmanager
def cluster(folder, database_url, **settings):
    """Two replicas that start at the same moment, under https://127.0.0.1:PORT/course."""
    origin, ports = f"https://127.0.0.1:{free_port()}", [free_port(), free_port()]
    settings |= {"base_url": f"{origin}/course", "trusted_proxies": "127.0.0.1"}
    with ExitStack() as stack:
        sites = [
            stack.enter_context(Site(folder / str(p), database_url, **settings)) for p in ports
        ]
        together([partial(site.start, port=p) for site, p in zip(sites, ports, strict=True)])
        tls = stack.enter_context(_caddy(folder, origin, ports))
        yield Cluster(settings["base_url"], tls, sites)


@contextmanager
def _caddy(folder, origin, ports):
    # For a loopback address Caddy signs a certificate itself, and asks nobody.
    env = clean_environment() | {
        "LABBOARD_DOMAIN": origin,
        "PROXY_FIND": "listed",
        "PROXY_TO": " ".join(f"127.0.0.1:{port}" for port in ports),
        "PROXY_BIND": "127.0.0.1",
        "PROXY_HTTP_PORT": str(free_port()),
        "XDG_DATA_HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
    }
    env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
    authority, log_file = folder / "caddy/pki/authorities/local/root.crt", folder / "caddy.log"

    def ready():
        assert process.poll() is None, log_file.read_text()
        with suppress(OSError, httpx.TransportError):
            tls = ssl.create_default_context(cafile=authority)
            with client(origin, tls=tls) as http:
                return http.get("/course/healthz").is_success and tls

    command = ["caddy", "run", "--config", CADDYFILE]
    with log_file.open("wb") as log, subprocess.Popen(command, env=env, stderr=log) as process:
        try:
            yield eventually(ready, 60)
        finally:
            process.kill()
