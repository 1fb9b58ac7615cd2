"""A middleware that limits a request's body: its size, its pace and its share of the memory.

Starlette's own limit is on size alone, and cannot follow the challenge that a request names.
"""

import asyncio
import time
from contextlib import suppress

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scoring.refusal import Refusal

SMALL_BODY = 65_536  # unless the route allows more
STALL_SECONDS = 20
MIN_BYTES_PER_SECOND = 2000  # far below a poor phone connection
LINGER_SECONDS = 3
MAX_BUFFERED = 300_000_000  # all bodies in this process's memory together
_SCOPE_KEY = "labboard.body"


def allow_body(request: Request, size: int, advice: str, *, in_memory: bool = True) -> None:
    """Call before reading. A larger body is refused unread, or as soon as it passes the size."""
    body: _Body | None = request.scope.get(_SCOPE_KEY)
    if body:
        body.allowed = size
        body.advice = advice
        body.in_memory = in_memory


class BodyLimits:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._memory = _Memory()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope.get("headers", ()))
        declared = int(headers.get(b"content-length", 0))
        if not declared and b"transfer-encoding" not in headers:
            return await self.app(scope, receive, send)
        body = _Body(declared, self._memory, receive, send)
        scope[_SCOPE_KEY] = body
        try:
            await self.app(scope, body.receive, body.send)
        finally:
            self._memory.release(body)
            # The body refers back to the scope, and that cycle would keep an upload in memory.
            del scope[_SCOPE_KEY]


class _Memory:
    """The bytes that all bodies hold together."""

    def __init__(self) -> None:
        self._total = 0
        self._unfinished: dict[_Body, None] = {}  # an ordered set, oldest first

    def hold(self, body: "_Body", size: int) -> None:
        body.buffered += size
        self._total += size
        self._unfinished[body] = None
        # The oldest make room. Refusing the newest would let someone who never finishes keep
        # everyone else out.
        while self._unfinished and self._total > max(MAX_BUFFERED, body.allowed):
            oldest = next(iter(self._unfinished))
            oldest.evict()
            self.release(oldest)
        if body.complete:
            self._unfinished.pop(body, None)

    def release(self, body: "_Body") -> None:
        self._unfinished.pop(body, None)
        self._total -= body.buffered
        body.buffered = 0


class _Body:
    """One request's body, while it arrives."""

    def __init__(self, declared: int, memory: _Memory, receive: Receive, send: Send) -> None:
        self.allowed = SMALL_BODY
        self.advice = ""
        self.in_memory = True
        self.buffered = 0
        self.complete = False
        self._declared = declared
        self._memory = memory
        self._receive = receive
        self._send = send
        self._began = time.monotonic()
        self._received = 0
        self._evicted = False
        self._timeout: asyncio.Timeout | None = None

    async def receive(self) -> Message:
        if self.complete:
            return await self._receive()
        self._check_size(self._declared)
        self._check_room()
        message = await self._receive_in_time()
        size = len(message.get("body", b""))
        self.complete = not message.get("more_body")
        self._received += size
        self._check_size(self._received)
        if self.in_memory:
            self._memory.hold(self, size)
            self._check_room()
        return message

    async def send(self, message: Message) -> None:
        if self.complete:
            return await self._send(message)
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], (b"connection", b"close")]
        elif not self._evicted and not message.get("more_body"):
            # Closing on a client that is still sending would reset it before it reads the reply.
            await self._send({**message, "more_body": True})
            await self._discard_the_rest()
            message = {"type": "http.response.body"}
        await self._send(message)

    def evict(self) -> None:
        """Have it refused now, even if it is waiting for its next bytes."""
        self._evicted = True
        if self._timeout and not self._timeout.expired():
            self._timeout.reschedule(0)

    async def _receive_in_time(self) -> Message:
        elapsed = time.monotonic() - self._began
        seconds_behind = max(elapsed - self._received / MIN_BYTES_PER_SECOND, 0)
        self._timeout = asyncio.timeout(STALL_SECONDS - seconds_behind)
        try:
            async with self._timeout:
                return await self._receive()
        except TimeoutError:
            self._check_room()
            raise Refusal(
                "too_slow",
                f"The upload stalled after {self._received:,} bytes, so nothing was stored."
                " Check your connection and send it again.",
            ) from None
        finally:
            self._timeout = None

    async def _discard_the_rest(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(LINGER_SECONDS):
                while (await self._receive()).get("more_body"):
                    pass

    def _check_room(self) -> None:
        if self._evicted:
            busy = "Too much is being sent at once, so nothing was stored. Try again shortly."
            raise Refusal("throttled", busy, retry_after=5)

    def _check_size(self, size: int) -> None:
        if size > self.allowed:
            came = f"{size:,}" if size == self._declared else "more"
            message = f"Expected at most {self.allowed:,} bytes, but {came} came. {self.advice}"
            raise Refusal("too_large", message.strip())
