"""What the instructor's routes share: the check of the caller, large forms, and the way back."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.routing import APIRoute

from server.web.http import auth, body_limits, context, replies

MAX_BODY = 2_000_000_000  # A term's export, with its notebooks, is spooled to disk.
MAX_FIELDS = 10_000  # A bulk action names each group.
MAX_FIELD_BYTES = 8_000_000  # A previewed roster comes back as a field, in base64.
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
Handler = Callable[[Request], Coroutine[Any, Any, Response]]


def instructor_router(prefix: str = "") -> APIRouter:
    return APIRouter(
        prefix=prefix,
        route_class=_InstructorRoute,
        tags=["Instructor"],
        dependencies=[Depends(auth.admin_token)],  # This only names the scheme in the spec.
    )


def redirect_back(request: Request, back: str, default: str) -> Response:
    """`back` comes from the request, so it is followed only to a page of the console."""
    in_console = back.startswith("/admin/") and back.isascii() and back.isprintable()
    return replies.redirect(request, back if in_console else default)


class _InstructorRoute(APIRoute):
    """Checks the caller before the body is read. FastAPI reads a form before any dependency."""

    def get_route_handler(self) -> Handler:
        handler = super().get_route_handler()
        serves_a_ta = any(one.call is auth.require_staff for one in self.dependant.dependencies)
        require = auth.require_staff if serves_a_ta else auth.require_instructor

        async def guarded(request: Request) -> Response:
            await require(request)
            if request.method != "POST":
                return await handler(request)
            body_limits.allow_body(request, MAX_BODY, "Send less at once.", in_memory=False)
            try:
                async with request.form(max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES):
                    return await handler(request)
            finally:
                context.cache(request).invalidate()

        return guarded
