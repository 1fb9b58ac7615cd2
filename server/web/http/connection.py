"""The limits on one connection that uvicorn has no option for.

Its httptools protocol bounds neither a head's size nor the requests that queue. The slower h11
one bounds the size, but no protocol bounds the number of headers or the time that a head takes,
and all refuse in plain text. This subclass relies on uvicorn's internals, so pyproject.toml bounds
uvicorn's version.
"""

import asyncio
import json

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 65_536
MAX_HEADERS = 200  # A tiny one takes twenty times its size in memory.
HEAD_SECONDS = 20
MAX_QUEUED = 8  # requests sent without waiting for a reply

_EXPECTED = f"Expected HTTP with at most {MAX_HEADERS} headers, of {MAX_HEAD_BYTES:,} bytes in all."
_PROBLEM = json.dumps({"error": {"code": "bad_request", "message": _EXPECTED}}).encode()
_BAD_REQUEST = (
    b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\ncontent-length: %d\r\n"
    b"connection: close\r\n\r\n%s" % (len(_PROBLEM), _PROBLEM)
)


class Connection(HttpToolsProtocol):
    """An exception in an `on_` method stops the parser, and uvicorn calls `send_400_response`."""

    _head_bytes = 0
    _head_timer: asyncio.TimerHandle | None = None
    _queue_is_full = False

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
