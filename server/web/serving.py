"""Running the application on uvicorn."""

import asyncio
import socket
from contextlib import suppress

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.supervisors import Multiprocess

from scoring.refusal import Refusal
from server.settings import Settings

MAX_HEAD_BYTES = 65_536
HEAD_SECONDS = 20
STOP_SECONDS = 25  # for requests under way; under the 30 that systemd and Compose are given


class _Connection(HttpToolsProtocol):
    """uvicorn bounds neither the size of a request's head nor the time that it takes."""

    _head_bytes = 0
    _head_timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_timer = self.loop.call_later(HEAD_SECONDS, transport.close)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"A request's headers may have {MAX_HEAD_BYTES:,} bytes.")
        elif self._head_bytes and not self._head_timer and self._is_idle():
            self._head_timer = self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete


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
    return listener


def run(listener: socket.socket, settings: Settings, workers: int) -> None:
    _allow_many_connections()
    config = uvicorn.Config(
        "server.web.app:create",
        factory=True,
        workers=workers,
        http=_Connection,
        ws="none",
        lifespan="on",
        log_level="warning",
        access_log=False,  # it would log queries; `edge` writes the request log
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=60,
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
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
