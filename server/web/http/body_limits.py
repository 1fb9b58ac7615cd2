"""What every request passes through: the sub-path, limits on its body, safe headers, the log."""

import asyncio
import sys
import time
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scoring.refusal import Refusal
from server.settings import Settings
from server.web.http import monitoring

SMALL_BODY = 65_536  # unless the route allows more
STALL_SECONDS = 20
MIN_BYTES_PER_SECOND = 2000  # far below a poor phone connection
LINGER_SECONDS = 3
MAX_BUFFERED = 300_000_000  # all bodies in this process's memory together

POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
    b" connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
DEFAULT_HEADERS = {
    b"content-security-policy": POLICY,
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cache-control": b"no-store",
}


def allow_body(request: Request, size: int, why: str, in_memory: bool = True) -> None:
    """Call before reading. A larger body is refused unread, or as soon as it passes the size."""
    exchange: _Exchange = request.scope["exchange"]
    exchange.allowed, exchange.why, exchange.in_memory = size, why, in_memory


class Edge:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.prefix = settings.prefix
        self.buffered = 0
        self.arriving: dict[_Exchange, None] = {}  # whose bodies are not yet whole, oldest first

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]
        # Some proxies strip the sub-path and some pass it on.
        if self.prefix and f"{path}/".startswith(f"{self.prefix}/"):
            path = path.removeprefix(self.prefix)
        # A redirect for a stray slash would make curl print nothing.
        scope["path"] = path.rstrip("/") or "/"
        exchange = scope["exchange"] = _Exchange(self, scope, receive, send)
        try:
            await self.app(scope, exchange.receive, exchange.send)
        finally:
            self.release(exchange)
            seconds = time.monotonic() - exchange.began
            monitoring.observe(scope, exchange.status, seconds)
            _log(scope, exchange.status, seconds)

    def hold(self, exchange: "_Exchange", size: int) -> None:
        """Count bytes that came. The oldest unfinished bodies make room, since refusing the
        newest would let someone who never finishes keep everyone else out."""
        exchange.buffered += size
        self.buffered += size
        self.arriving[exchange] = None
        while self.arriving and self.buffered > max(MAX_BUFFERED, exchange.allowed):
            oldest = next(iter(self.arriving))
            oldest.give_way()
            self.release(oldest)
        if not exchange.unread:
            self.arriving.pop(exchange, None)

    def release(self, exchange: "_Exchange") -> None:
        self.arriving.pop(exchange, None)
        self.buffered -= exchange.buffered
        exchange.buffered = 0


class _Exchange:
    """One request and its reply."""

    def __init__(self, edge: Edge, scope: Scope, receive: Receive, send: Send) -> None:
        self.edge, self._receive, self._send = edge, receive, send
        self.began = time.monotonic()
        self.allowed, self.why, self.in_memory = SMALL_BODY, "", True
        self.received = self.buffered = 0
        self.gave_way = False
        self._waiting: asyncio.Timeout | None = None
        self.status = 499  # until there is a reply: the client hung up
        headers = dict(scope["headers"])
        self.declared = int(headers.get(b"content-length", 0))
        self.unread = self.declared > 0 or b"transfer-encoding" in headers

    async def receive(self) -> Message:
        if not self.unread:
            return await self._receive()
        self._check_size(self.declared)
        self._check_room()
        earned = self.received / MIN_BYTES_PER_SECOND - (time.monotonic() - self.began)
        try:
            async with asyncio.timeout(STALL_SECONDS + min(earned, 0)) as self._waiting:
                message = await self._receive()
        except TimeoutError:
            self._check_room()
            raise Refusal(
                "too_slow",
                f"The upload stalled after {self.received:,} bytes, so nothing was stored."
                " Check your connection and send it again.",
            ) from None
        finally:
            self._waiting = None
        size = len(message.get("body", b""))
        self.unread = message.get("more_body", False)
        self.received += size
        self._check_size(self.received)
        if self.in_memory:
            self.edge.hold(self, size)
            self._check_room()
        return message

    def give_way(self) -> None:
        self.gave_way = True
        if self._waiting and not self._waiting.expired():
            self._waiting.reschedule(0)

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, given = message["status"], dict(message["headers"])
            added = [header for header in DEFAULT_HEADERS.items() if header[0] not in given]
            closing = [(b"connection", b"close")] if self.unread else []
            message["headers"] = [*message["headers"], *added, *closing]
        elif self.unread and not self.gave_way and not message.get("more_body"):
            # Closing on a client that is still sending would reset it before it reads the reply.
            await self._send({**message, "more_body": True})
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    while (await self._receive()).get("more_body"):
                        pass
            message = {"type": "http.response.body"}
        await self._send(message)

    def _check_room(self) -> None:
        if self.gave_way:
            busy = "Too much is being sent at once, so nothing was stored. Try again shortly."
            raise Refusal("throttled", busy, retry_after=5)

    def _check_size(self, size: int) -> None:
        if size > self.allowed:
            came = f"{size:,}" if size == self.declared else "more"
            raise Refusal(
                "too_large",
                f"Expected at most {self.allowed:,} bytes, but {came} came. {self.why}".strip(),
            )


def _log(scope: Scope, status: int, seconds: float) -> None:
    # No query, header or body: that is where keys, tokens and scores travel.
    address = scope["client"][0] if scope.get("client") else "-"
    path = scope["raw_path"][:300].decode("ascii", "replace")
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    with suppress(OSError):  # a full disk must not fail the request
        sys.stderr.write(
            f"{now} {address} {scope['method']} {path} {status} {seconds * 1e3:.0f}ms\n"
        )
