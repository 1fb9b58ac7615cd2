"""What uvicorn has no option for: limits on one connection, and when its last byte came.

Its httptools protocol bounds neither a head's size nor the requests that queue. The slower h11
one bounds the size, but no protocol bounds the number of headers or the time that a head takes,
and all refuse in plain text. This subclass relies on uvicorn's internals, so pyproject.toml bounds
uvicorn's version.
"""

import asyncio
import json
import socket
import struct
import sys
import time

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 65_536
MAX_HEADERS = 200  # A tiny one takes twenty times its size in memory.
HEAD_SECONDS = 20
MAX_QUEUED = 8  # requests sent without waiting for a reply
TICK_SECONDS = 0.01  # Linux counts the time since a connection's last byte in steps up to this.

_SCOPE_KEY = "labboard.connection"
_LAST_DATA_RECV = struct.Struct("52xI")  # This is that count in `struct tcp_info`, in ms.
_EXPECTED = f"Expected HTTP with at most {MAX_HEADERS} headers, of {MAX_HEAD_BYTES:,} bytes in all."
_PROBLEM = json.dumps({"error": {"code": "bad_request", "message": _EXPECTED}}).encode()
_BAD_REQUEST = (
    b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\ncontent-length: %d\r\n"
    b"connection: close\r\n\r\n%s" % (len(_PROBLEM), _PROBLEM)
)


def seconds_since_last_byte(scope: Scope) -> float:
    """How long a request that was just read had been whole, while the server was busy."""
    connection: Connection | None = scope.get(_SCOPE_KEY)
    return connection.seconds_since_last_byte() if connection else 0


class Connection(HttpToolsProtocol):
    """An exception in an `on_` method stops the parser, and uvicorn calls `send_400_response`."""

    _head_bytes = 0
    _head_timer: asyncio.TimerHandle | None = None
    _queue_is_full = False
    _free_since = 0.0

    def seconds_since_last_byte(self) -> float:
        if sys.platform != "linux" or self.transport.is_closing():
            return 0
        own = self.transport.get_extra_info("socket")
        info = own.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _LAST_DATA_RECV.size)
        seconds: float = _LAST_DATA_RECV.unpack(info)[0] / 1000 - TICK_SECONDS
        # A client can park a request behind an unread reply, and decide later whether it is to
        # count. So no request is older than the end of the one before it.
        return max(min(seconds, time.monotonic() - self._free_since), 0)

    def on_response_complete(self) -> None:
        self._free_since = time.monotonic()
        super().on_response_complete()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_timer = self.loop.call_later(HEAD_SECONDS, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_head_timer()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if self._queue_is_full:
            return
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES or len(self.headers or ()) > MAX_HEADERS:
            self.send_400_response("")
        elif self._head_bytes and not self._head_timer and self._is_idle():
            self._head_timer = self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= MAX_QUEUED:
            # Those in the queue are answered. HTTP has the client send the others again.
            self._queue_is_full = True
            self.cycle.keep_alive = False
            raise ValueError("too many requests")
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        if len(self.headers) > MAX_HEADERS or self._head_is_too_long():
            raise ValueError("too large a head")
        self._head_bytes = 0
        self._stop_head_timer()
        self.scope[_SCOPE_KEY] = self  # type: ignore[literal-required]
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        if not self._queue_is_full and not self.transport.is_closing():
            self.transport.write(_BAD_REQUEST)
            self.transport.close()

    def _head_is_too_long(self) -> bool:
        if self._head_bytes <= MAX_HEAD_BYTES:
            return False
        # That count may include the start of the body, so the head itself is measured.
        headers = sum(len(name) + len(value) for name, value in self.headers)
        return len(self.url) + headers > MAX_HEAD_BYTES

    def _stop_head_timer(self) -> None:
        if self._head_timer:
            self._head_timer.cancel()
            self._head_timer = None

    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete
