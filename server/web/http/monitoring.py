"""The request log and the Prometheus metrics. Neither holds a key, a token or a score."""

import asyncio
import sys
import time
from contextlib import suppress
from functools import cache, lru_cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.course.actors import Actor
from server.course.course import Course
from server.views import staff

CLIENT_HUNG_UP = 499  # the status of a request that got no reply
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
_SECONDS = Histogram(
    "labboard_request_seconds",
    "Requests that this process answered.",
    ["route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
    registry=REGISTRY,
)
_GROUPS = Gauge("labboard_groups", "Groups that have uploaded.", ["challenge"], registry=REGISTRY)


class RequestLog:
    """A middleware that writes a line for each request, and counts it in the metrics."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._unwritten: list[str] = []

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        began = time.monotonic()
        status = CLIENT_HUNG_UP

        async def send_and_note_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await self.app(scope, receive, send_and_note_status)
        finally:
            seconds = time.monotonic() - began
            _series(_route_name(scope), status).observe(seconds)
            self._log(_line(scope, status, seconds))

    def _log(self, line: str) -> None:
        # The lines of one turn of the event loop share a write, which saves 5% of a cached read.
        if not self._unwritten:
            asyncio.get_running_loop().call_soon(self._write)
        self._unwritten.append(line)

    def _write(self) -> None:
        text = "".join(self._unwritten)
        self._unwritten.clear()
        with suppress(OSError):  # A full disk must not stop the service.
            sys.stderr.write(text)


def exposition(course: Course, actor: Actor) -> bytes:
    counts = staff.group_counts(course, actor)
    _GROUPS.clear()
    for slug, count in counts.items():
        _GROUPS.labels(slug).set(count)
    return generate_latest(REGISTRY)


def _route_name(scope: Scope) -> str:
    """Clients make up paths, so only a route's or a mounted folder's name may label a series."""
    name: str = scope["route"].name if "route" in scope else scope["root_path"].strip("/")
    return name or "none"


@cache
def _series(route: str, status: int) -> Histogram:
    return _SECONDS.labels(route, status)


def _line(scope: Scope, status: int, seconds: float) -> str:
    # The query, the headers and the body are left out, since keys and scores travel there.
    address = scope["client"][0] if scope.get("client") else "-"
    path = scope["raw_path"][:300].decode("ascii", "replace")
    now = _timestamp(int(time.time()))
    return f"{now} {address} {scope['method']} {path} {status} {seconds * 1e3:.0f}ms\n"


@lru_cache(maxsize=1)
def _timestamp(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))
