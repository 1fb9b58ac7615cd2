"""What a route needs to know about its request, apart from who sent it."""

import re

from fastapi import Request

from scoring.refusal import Refusal
from server.course.course import Course
from server.store.servers import Server
from server.uploads.reading import Reader
from server.web.http.cache import Cache

_HOST = re.compile(r"(?:[A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(?::\d{1,5})?")


def course(request: Request) -> Course:
    found: Course = request.scope["state"]["course"]
    return found


def cache(request: Request) -> Cache:
    found: Cache = request.scope["state"]["cache"]
    return found


def server(request: Request) -> Server:
    found: Server = request.scope["state"]["server"]
    return found


def reader(request: Request) -> Reader:
    found: Reader = request.scope["state"]["reader"]
    return found


def now(request: Request) -> float:
    return course(request).now()


def prefix(request: Request) -> str:
    """What every link on a page starts with."""
    return course(request).settings.prefix


def site(request: Request) -> str:
    """The site's full address, for lines to paste."""
    base_url = course(request).settings.base_url
    if base_url:
        return base_url
    host = request.headers.get("host", "localhost")
    # The host ends up in commands and notebooks, so it must hold nothing that could run.
    if not _HOST.fullmatch(host):
        raise Refusal("bad_request", "The Host header must be a host name, with a port at most.")
    return f"{request.scope['scheme']}://{host}"


def address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def is_api(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(("/api/", "/healthz/", "/metrics/"))
