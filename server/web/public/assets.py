"""Files that ship with Labboard: the pages' styles, scripts and icon, and the self-check."""

import os
from pathlib import Path

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import PathLike, StaticFiles
from starlette.types import Scope

from server.display import templating
from server.web.http import replies
from server.web.http.cache import COMPRESSION_LEVEL

router = APIRouter()
FOR_GOOD = "public, max-age=31536000, immutable"


class _Files(StaticFiles):
    """Browsers keep a file for good if its link names its version, and otherwise ask each time."""

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        file = Path(full_path)
        current = Request(scope).query_params.get("v") == templating.version(file)
        response.headers["cache-control"] = FOR_GOOD if current else "no-cache"
        if file.suffix == ".js":
            # Windows may guess text/plain, which a browser refuses to run.
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


_static = _Files(directory=templating.STATIC)
_self_check = _Files(packages=[("lab_materials", "self_check")])


def mount(app: FastAPI) -> None:
    for path, files in {"/static": _static, "/self-check": _self_check}.items():
        app.mount(path, GZipMiddleware(files, compresslevel=COMPRESSION_LEVEL))


@router.get("/favicon.ico")
async def icon(request: Request) -> Response:
    return await _static.get_response("icon.svg", request.scope)


@router.get("/self-check")
async def self_check(request: Request) -> Response:
    # Its links are relative, so the address in the browser must end in a slash.
    if not request.scope["raw_path"].endswith(b"/"):
        return replies.redirect(request, "/self-check/")
    return await _self_check.get_response("index.html", request.scope)
