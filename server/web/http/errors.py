"""Every failure in one shape: JSON for programs, a page for people."""

import asyncio
import logging
import math
import re
import traceback
from contextlib import suppress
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
from server.web.http import context, rendering

log = logging.getLogger("labboard")
_FILE_FAULTS = "bad_filename unreadable_file wrong_shape wrong_length not_finite out_of_range"
STATUS = {
    **dict.fromkeys(["key_required", "sign_in_required"], 401),
    **dict.fromkeys(["wrong_key", "join_code_required", "not_open", "challenge_full"], 403),
    "cross_site": 403,
    "not_found": 404,
    "wrong_method": 405,
    "too_slow": 408,
    "codename_taken": 409,
    "too_large": 413,
    "bad_range": 416,
    **dict.fromkeys(["bad_request", *_FILE_FAULTS.split()], 422),
    **dict.fromkeys(["daily_limit", "throttled"], 429),
    "internal": 500,
    "unavailable": 503,
}


class Problem(BaseModel):
    code: str
    message: str


class Error(BaseModel):
    error: Problem


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {
        "model": Error,
        "description": ", ".join(code for code in STATUS if STATUS[code] == status),
    }
    for status in (401, 403, 404, 408, 409, 413, 422, 429, 503)
}


def install(app: FastAPI) -> None:
    expected = (Refusal, OSError, HTTPException, RequestValidationError)
    for kind in (*expected, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer)


async def _answer(request: Request, error: Exception) -> Response:
    refusal = await counted(request, _as_refusal(request, error))
    status = STATUS[refusal.code]
    wants_page = request.method in ("GET", "HEAD") or "html" in request.headers.get("accept", "")
    if wants_page and not context.is_api(request):
        response = rendering.error_page(request, status, refusal)
    else:
        problem = {"code": refusal.code, "message": printable(refusal.message, multiline=True)}
        response = JSONResponse({"error": problem}, status)
    response.headers.update(getattr(error, "headers", None) or {})
    response.headers.update(getattr(request.state, "headers", {}))
    if refusal.retry_after is not None:
        response.headers["retry-after"] = str(max(1, math.ceil(refusal.retry_after)))
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


async def counted(request: Request, refusal: Refusal) -> Refusal:
    """Record a refused upload or a wrong key. Past the limit, the answer becomes `throttled`."""
    traceback.clear_frames(refusal.__traceback__)  # they hold a half-read body while this waits
    uploading = hasattr(request.state, "upload")
    if STATUS[refusal.code] < 500 and (uploading or refusal.code == "wrong_key"):
        slug, upload = request.path_params.get("slug"), getattr(request.state, "upload", None)
        course, address = context.course(request), context.address(request)
        try:
            await asyncio.wrap_future(refusals.record(course, refusal, address, slug, upload))
        except Refusal as throttled:
            return throttled
        except Unavailable:
            pass  # the refusal itself is still right
    return refusal


def _as_refusal(request: Request, error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException) and isinstance(error.__cause__, Refusal | OSError):
        # FastAPI wraps whatever goes wrong while it reads a form.
        return _as_refusal(request, error.__cause__)
    if isinstance(error, OSError):
        log.error("%s", error)
        return Refusal(
            "unavailable",
            # Not "nothing was stored": a database may commit and then lose the connection.
            "The server cannot use its storage just now. Try again in a minute; sending the"
            " same file twice does no harm.",
            retry_after=10,
        )
    if isinstance(error, RequestValidationError):
        faults = (f"`{e['loc'][min(1, len(e['loc']) - 1)]}`: {e['msg']}." for e in error.errors())
        return Refusal("bad_request", " ".join(list(faults)[:5]))
    if isinstance(error, ClientDisconnect):
        return Refusal("bad_request", "The connection closed before the whole request came.")
    if not isinstance(error, HTTPException):
        return Refusal(
            "internal", "Labboard failed. Please tell your instructor; it is in the log."
        )
    what = f"{request.method} {request.scope['path'][:200]}"
    root = context.course(request).settings.base_url or ""
    hint = f"The API is described at {root}/docs."
    if request.method in ("POST", "PUT"):
        named = re.search(r"/challenges/([a-z0-9_-]{1,64})", request.scope["path"])
        slug = named[1] if named else "SLUG"
        hint = f"To upload: curl -F file=@pred_otter.npy SITE/api/challenges/{slug}/submissions"
        with suppress(Refusal):
            hint = hint.replace("SITE", context.site(request), 1)
    if error.status_code == 404:
        return Refusal("not_found", f"There is nothing at {what}. {hint}")
    if error.status_code == 405:
        return Refusal("wrong_method", f"{what} is not possible. {hint}")
    return Refusal("bad_request", f"The request could not be read: {error.detail} {hint}")
