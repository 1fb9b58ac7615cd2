"""Running the application on uvicorn."""

import socket
from contextlib import suppress

import uvicorn
from uvicorn.supervisors import Multiprocess

from scoring.refusal import Refusal
from server.settings import Settings
from server.web.http.connection import Connection

KEEP_ALIVE_SECONDS = 60
UNREAD_SECONDS = 60  # for a client that takes none of its reply
STOP_SECONDS = 25  # Requests get this long to finish, of the 30 that systemd and Compose allow.


def listen(host: str, port: int) -> socket.socket:
    """Bound before anything is printed, so that a pasted line never meets a closed port."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise Refusal(
            "bad_request",
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another port:"
            " --port 8001, or with make, PORT=8001.",
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # Linux
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_SECONDS * 1000)
    return listener


def run(listener: socket.socket, settings: Settings, workers: int) -> None:
    _allow_many_connections()
    config = uvicorn.Config(
        "server.web.app:create",
        factory=True,
        workers=workers,
        http=Connection,
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,  # It would log queries, where secrets travel. RequestLog does not.
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=STOP_SECONDS,
        timeout_worker_healthcheck=30,
    )
    with suppress(KeyboardInterrupt):
        if workers > 1:
            Multiprocess(config, sockets=[listener]).run()
        else:
            uvicorn.Server(config).run([listener])


def _allow_many_connections() -> None:
    # A usual limit of 1,024 open files is less than one lecture hall's browsers hold.
    with suppress(ImportError, ValueError, OSError):
        import resource  # Windows has no such module.

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
