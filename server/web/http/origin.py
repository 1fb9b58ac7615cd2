"""A middleware that keeps other sites from acting with a visitor's cookies."""

from urllib.parse import urlsplit

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from scoring.refusal import Refusal
from server.web.http import context, errors

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class OriginCheck:
    """Refuses a request that may change something, if a browser sent it from another site.

    The API is open to every site, so that a form on a course's own page can upload. Such a request
    loses its cookies, and so can do only what the other site could do by itself.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in SAFE_METHODS:
            return await self.app(scope, receive, send)
        request = Request(scope)
        if context.is_api(request):
            scope["headers"] = [header for header in scope["headers"] if header[0] != b"cookie"]
            return await self.app(scope, receive, send)
        try:
            _require_same_origin(request)
        except Refusal as refusal:
            response = await errors.answer(request, refusal)
            return await response(scope, receive, send)
        await self.app(scope, receive, send)


def _require_same_origin(request: Request) -> None:
    fetched_from = request.headers.get("sec-fetch-site")
    if fetched_from:
        same = fetched_from in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        hosts = (request.headers.get("host"), urlsplit(context.site(request)).netloc)
        # A client that sends neither header is not a browser.
        same = origin is None or origin.partition("://")[2] in hosts
    if not same:
        raise Refusal("cross_site", "That form came from another site. Use this site's own page.")
