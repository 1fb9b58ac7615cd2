"""Every failure in one shape: JSON for programs, a page for people."""

import asyncio
import logging
import math
import re
import traceback
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from scoring.refusal import Refusal
from scoring.wording import printable
from server.store.database import Unavailable
from server.uploads import refusals
from server.web.http import auth, context, rendering

log = logging.getLogger("labboard")
CODES = {
    401: ["key_required", "sign_in_required"],
    403: [
        "wrong_key",
        "join_code_required",
        "not_open",
        "challenge_full",
        "cross_site",
        "not_allowed",
    ],
    404: ["not_found"],
    405: ["wrong_method"],
    408: ["too_slow"],
    409: ["codename_taken"],
    413: ["too_large"],
    416: ["bad_range"],
    422: [
        "bad_request",
        "bad_filename",
        "unreadable_file",
        "wrong_shape",
        "wrong_length",
        "not_finite",
        "out_of_range",
    ],
    429: ["daily_limit", "throttled"],
    500: ["internal"],
    503: ["unavailable"],
}
STATUS = {code: status for status, codes in CODES.items() for code in codes}


class Problem(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Problem


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": ", ".join(CODES[status])}
    for status in (401, 403, 404, 408, 409, 413, 422, 429, 503)
}


def install(app: FastAPI) -> None:
    # Starlette logs a traceback only for what reaches the handler of `Exception`.
    expected = (Refusal, OSError, HTTPException, RequestValidationError, ClientDisconnect)
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, answer)


async def answer(request: Request, error: Exception) -> Response:
    refusal = await record(request, _as_refusal(request, error))
    status = STATUS[refusal.code]
    wants_page = request.method in ("GET", "HEAD") or "html" in request.headers.get("accept", "")
    if wants_page and not context.is_api(request):
        response = rendering.error_page(request, status, refusal)
    else:
        problem = {"code": refusal.code, "message": printable(refusal.message, multiline=True)}
        response = JSONResponse({"error": problem}, status)
    response.headers.update(getattr(error, "headers", None) or {})
    response.headers.update(getattr(request.state, "error_headers", {}))
    if refusal.retry_after is not None:
        response.headers["retry-after"] = str(max(1, math.ceil(refusal.retry_after)))
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


async def record(request: Request, refusal: Refusal) -> Refusal:
    """Record a refused upload or a wrong key. Past the limit, the answer becomes `throttled`."""
    # The frames would hold a half-read body in memory while this waits for the writer.
    traceback.clear_frames(refusal.__traceback__)
    upload = getattr(request.state, "upload", None)
    if STATUS[refusal.code] >= 500 or (upload is None and refusal.code != "wrong_key"):
        return refusal
    course = context.course(request)
    actor = getattr(request.state, "sender", None) or auth.actor(request)
    slug = request.path_params.get("slug")
    try:
        await asyncio.wrap_future(refusals.record(course, actor, refusal, slug, upload))
    except Refusal as throttled:
        return throttled
    except Unavailable:
        pass  # The refusal is still right without its record.
    return refusal


def _as_refusal(request: Request, error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        # FastAPI wraps whatever goes wrong while it reads a form.
        if isinstance(error.__cause__, Refusal | OSError):
            return _as_refusal(request, error.__cause__)
        return _from_the_framework(request, error)
    if isinstance(error, OSError):
        log.error("%s", error)
        # A database may commit and then lose the connection, so something may have been stored.
        return Refusal(
            "unavailable",
            "The server cannot use its storage just now. Try again in a minute; sending the"
            " same file twice does no harm.",
            retry_after=10,
        )
    if isinstance(error, RequestValidationError):
        return Refusal("bad_request", " ".join(map(_field_fault, error.errors()[:5])))
    if isinstance(error, ClientDisconnect):
        return Refusal("bad_request", "The connection closed before the whole request came.")
    return Refusal("internal", "Labboard failed. Please tell your instructor; it is in the log.")


def _field_fault(fault: dict[str, Any]) -> str:
    place, *names = fault["loc"]  # as ("query", "page")
    return f"`{names[0] if names else place}`: {fault['msg']}."


def _from_the_framework(request: Request, error: HTTPException) -> Refusal:
    what = f"{request.method} {request.scope['path'][:200]}"
    hint = _hint(request)
    if error.status_code == 404:
        return Refusal("not_found", f"There is nothing at {what}. {hint}")
    if error.status_code == 405:
        return Refusal("wrong_method", f"{what} is not possible. {hint}")
    return Refusal("bad_request", f"The request could not be read: {error.detail} {hint}")


def _hint(request: Request) -> str:
    if request.method not in ("POST", "PUT"):
        root = context.course(request).settings.base_url or ""
        return f"The API is described at {root}/docs."
    named = re.search(r"/challenges/([a-z0-9_-]{1,64})", request.scope["path"])
    slug = named[1] if named else "SLUG"
    try:
        site = context.site(request)
    except Refusal:
        site = "SITE"
    return f"To upload: curl -F file=@pred_otter.npy {site}/api/challenges/{slug}/submissions"
