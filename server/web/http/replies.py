"""Replies other than pages: cached bytes, downloads, redirects and cookies."""

import mimetypes
import re
from collections.abc import AsyncIterator
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse

from scoring.refusal import Refusal
from server.web.http import context
from server.web.http.cache import Body

CHUNK = 1 << 20
# Under this policy a file that someone brought can run nothing, even if a browser shows it.
SANDBOX = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"
UNCHANGED = {"description": "Unchanged since the ETag in If-None-Match."}  # a 304, in the spec


def send(request: Request, body: Body, status: int = 200) -> Response:
    """Compressed where the client takes that, and 304 where it has these bytes."""
    headers = {
        "etag": f"W/{body.etag}",
        "cache-control": body.cache_control,
        "vary": "Accept-Encoding",
    }
    if body.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
        return Response(body.gzipped, status, headers, body.media_type)
    return Response(body.content, status, headers, body.media_type)


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(context.prefix(request) + path, 303)


def set_cookie(
    request: Request, response: Response, name: str, value: str | None, *, path: str, seconds: int
) -> None:
    """Unreadable by scripts, and sent only under `path`. With no value, the cookie is deleted."""
    response.set_cookie(
        name,
        value or "",
        max_age=seconds if value else 0,
        path=context.prefix(request) + path,
        httponly=True,
        samesite="lax",
        secure=context.site(request).startswith("https:"),
    )


def media_type(name: str) -> str:
    """The type under which a file that someone brought is served."""
    guessed, encoding = mimetypes.guess_type(name)
    # As JavaScript, a download could be loaded by a page under the site's own policy.
    if not guessed or encoding or "script" in guessed:
        return "application/octet-stream"
    return guessed


def attachment(name: str) -> dict[str, str]:
    name = name.rpartition("/")[2]
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return {"content-disposition": disposition, "content-security-policy": SANDBOX}


def download(request: Request, body: Body, name: str, *, start: bytes = b"") -> Response:
    """Honours Range and ETag, which Starlette does only for files on disk.

    `start` comes before the body's own bytes, and is not copied.
    """
    headers = {"etag": body.etag, "cache-control": body.cache_control, "accept-ranges": "bytes"}
    headers |= attachment(name)
    if body.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    size = len(start) + len(body.content)
    status = 200
    part = _asked_range(request, body, size)
    if part is None:
        part = range(size)
    else:
        if not part:
            request.state.error_headers = {"content-range": f"bytes */{size}"}
            raise Refusal("bad_range", f"{name} has {size:,} bytes, and that range holds none.")
        status = 206
        headers["content-range"] = f"bytes {part.start}-{part.stop - 1}/{size}"
    pieces = [
        memoryview(start)[part.start : part.stop],
        memoryview(body.content)[max(part.start - len(start), 0) : max(part.stop - len(start), 0)],
    ]
    if len(part) <= CHUNK:
        return Response(b"".join(pieces), status, headers, body.media_type)
    headers["content-length"] = str(len(part))
    return StreamingResponse(_chunks(pieces), status, headers, body.media_type)


def _asked_range(request: Request, body: Body, size: int) -> range | None:
    """The bytes that the client wants, or None for the whole body."""
    asked = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("range", ""))
    if not asked or request.headers.get("if-range", body.etag) != body.etag:
        return None
    first, last = asked.groups()
    if first and last:
        return range(int(first), min(int(last) + 1, size))
    if first:
        return range(int(first), size)
    if last:
        return range(max(size - int(last), 0), size)
    return None


async def _chunks(pieces: list[memoryview]) -> AsyncIterator[memoryview]:
    # A slow client then holds one chunk, and not a copy of the file.
    for piece in pieces:
        for start in range(0, len(piece), CHUNK):
            yield piece[start : start + CHUNK]
