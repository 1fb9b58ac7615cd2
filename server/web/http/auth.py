"""Who may call a route: the instructor's token or cookie, and no form from another site."""

from collections.abc import Callable, Coroutine
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from scoring.refusal import Refusal
from server.course import audit
from server.people import access
from server.web.http import body_limits, context

COOKIE = "labboard_instructor"
MAX_INSTRUCTOR_BODY = 2_000_000_000  # a term's export, notebooks and all; it is spooled to disk
MAX_FIELDS = 10_000  # a bulk action names each group
Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class InstructorRoute(APIRoute):
    """Checks the caller before the body is read, which a dependency cannot do."""

    def get_route_handler(self) -> Handler:
        handler = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            await run_in_threadpool(require_instructor, request)
            if request.method != "POST":
                return await handler(request)
            audit.door.set("API" if context.is_api(request) else "console")
            body_limits.allow_body(
                request, MAX_INSTRUCTOR_BODY, "Send less at once.", in_memory=False
            )
            try:
                async with request.form(max_fields=MAX_FIELDS, max_part_size=4_000_000):
                    return await handler(request)
            finally:
                context.catalog(request).expire()

        return guarded


def require_instructor(request: Request) -> None:
    course = context.course(request)
    if context.is_api(request):  # never by cookie, so no other site can make a browser call it
        token = context.bearer(request)
        how = 'Send -H "Authorization: Bearer TOKEN"; `labboard admin-token` prints it.'
        if not token:
            raise Refusal("key_required", f"This needs the admin token. {how}")
        if not access.is_token(course, token):
            raise Refusal("wrong_key", f"That is not the admin token. {how}")
        return
    cookie = request.cookies.get(COOKIE)
    if not (cookie and access.is_signed_in(course, cookie)):
        raise Refusal("sign_in_required", "Sign in as the instructor to see this.")
    if request.method == "POST":
        require_same_origin(request)


def require_same_origin(request: Request) -> None:
    """For every form outside the API. A client that sends neither header is not a browser."""
    fetched_from, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if fetched_from:
        same = fetched_from in ("same-origin", "none")
    else:
        hosts = (request.headers.get("host"), urlsplit(context.site(request)).netloc)
        same = origin is None or origin.partition("://")[2] in hosts
    if not same:
        raise Refusal("cross_site", "That form came from another site. Use this site's own page.")


def set_cookie(
    request: Request, response: Response, name: str, value: str, path: str, seconds: int
) -> None:
    """Unreadable by scripts, and sent only under `path`. Zero seconds deletes it."""
    response.set_cookie(
        name,
        value,
        max_age=seconds,
        path=context.prefix(request) + path,
        httponly=True,
        samesite="lax",
        secure=context.site(request).startswith("https:"),
    )
