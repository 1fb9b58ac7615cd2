"""Replies whose bytes are made once and sent many times."""

import gzip
import hashlib
import re
from collections.abc import AsyncIterator
from functools import cached_property
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from scoring.refusal import Refusal

CHUNK = 1 << 20
# For files that people brought: even if a browser shows one, it can run nothing.
SANDBOX = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class Body:
    def __init__(self, content: bytes, media_type: str, cache_control: str = "no-cache") -> None:
        self.content, self.media_type, self.cache_control = content, media_type, cache_control
        # From the bytes alone: the same on every replica, and telling no more than they do.
        self.etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'

    @cached_property
    def gzipped(self) -> bytes:
        return gzip.compress(self.content, compresslevel=5, mtime=0)


def send(request: Request, body: Body, **more: str) -> Response:
    """Compressed where the client takes that, and 304 where it has these bytes."""
    asked = request.headers
    headers = {"etag": f"W/{body.etag}", "cache-control": body.cache_control, **more}
    headers["vary"] = "Accept-Encoding"
    if body.etag in asked.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    if "gzip" in asked.get("accept-encoding", ""):
        headers["content-encoding"] = "gzip"
        return Response(body.gzipped, headers=headers, media_type=body.media_type)
    return Response(body.content, headers=headers, media_type=body.media_type)


def attachment(name: str) -> dict[str, str]:
    name = name.rpartition("/")[2]
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    disposition = f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return {"content-disposition": disposition, "content-security-policy": SANDBOX}


def download(request: Request, body: Body, name: str) -> Response:
    headers = {"etag": body.etag, "cache-control": body.cache_control, "accept-ranges": "bytes"}
    headers |= attachment(name)
    if body.etag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    content, status = memoryview(body.content), 200
    wanted = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("range", ""))
    if wanted and any(wanted.groups()) and request.headers.get("if-range", body.etag) == body.etag:
        size, (first, last) = len(content), wanted.groups()
        start = int(first) if first else max(size - int(last), 0)
        end = min(int(last) + 1, size) if first and last else size
        if start >= end:
            request.state.headers = {"content-range": f"bytes */{size}"}
            raise Refusal("bad_range", f"{name} has {size:,} bytes, and that range holds none.")
        content, status = content[start:end], 206
        headers["content-range"] = f"bytes {start}-{end - 1}/{size}"
    if len(content) <= CHUNK:
        return Response(content, status, headers, body.media_type)
    headers["content-length"] = str(len(content))
    return StreamingResponse(_chunks(content), status, headers, body.media_type)


async def _chunks(content: memoryview) -> AsyncIterator[memoryview]:
    # So that a slow client holds one chunk, not a copy of the file.
    for start in range(0, len(content), CHUNK):
        yield content[start : start + CHUNK]
