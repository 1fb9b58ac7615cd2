"""What a route needs to know about its request."""

import re

from fastapi import Request

from scoring.refusal import Refusal
from server.course.course import Course
from server.web.http.cache import Catalog

_HOST = re.compile(r"(?:[A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(?::\d{1,5})?")


def course(request: Request) -> Course:
    found: Course = request.scope["state"]["course"]
    return found


def catalog(request: Request) -> Catalog:
    found: Catalog = request.scope["state"]["catalog"]
    return found


def prefix(request: Request) -> str:
    """What every link on a page starts with."""
    return course(request).settings.prefix


def site(request: Request) -> str:
    """The site's full address, for lines to paste."""
    if base_url := course(request).settings.base_url:
        return base_url
    host = request.headers.get("host", "localhost")
    if not _HOST.fullmatch(host):  # it ends up in commands and notebooks
        raise Refusal("bad_request", "The Host header must be a host name, with a port at most.")
    return f"{request.scope['scheme']}://{host}"


def address(request: Request) -> str:
    return request.client.host if request.client else "unknown"


def bearer(request: Request) -> str | None:
    """A group's key or the admin token. `Bearer` may be left out, or have nothing after it."""
    words = request.headers.get("authorization", "").split()
    if not words or words[0].lower() == "basic":  # a proxy's own sign-in
        return None
    return None if words[-1].lower() == "bearer" else words[-1]


def is_api(request: Request) -> bool:
    return f"{request.scope['path']}/".startswith(("/api/", "/healthz/", "/metrics/"))
