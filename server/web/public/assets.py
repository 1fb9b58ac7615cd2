"""Files that ship with Labboard: the pages' styles, scripts and icon, and the self-check."""

from functools import cache
from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, Request, Response

from scoring.refusal import Refusal
from server.display import templating
from server.web.http import rendering, replies
from server.web.http.replies import Body

router = APIRouter()
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
FOR_GOOD = "public, max-age=31536000, immutable"


@router.get("/static/{name}")
async def static(request: Request, name: str) -> Response:
    if name not in templating.static_files():
        raise Refusal("not_found", f"There is no static file {name[:80]!r}.")
    current = request.query_params.get("v") == templating.version(name)
    return replies.send(request, _static(name, FOR_GOOD if current else "no-cache"))


@router.get("/favicon.ico")
async def icon(request: Request) -> Response:
    return await static(request, "icon.svg")


@router.get("/self-check")
async def self_check(request: Request) -> Response:
    if not request.scope["raw_path"].endswith(b"/"):  # its links are relative to the folder
        return rendering.redirect(request, "/self-check/")
    return await self_check_file(request, "index.html")


@router.get("/self-check/{name}")
async def self_check_file(request: Request, name: str) -> Response:
    if name not in _self_check():
        raise Refusal("not_found", f"The self-check has no file {name[:80]!r}.")
    return replies.send(request, _self_check()[name])


@cache
def _static(name: str, cache_control: str) -> Body:
    return Body(templating.static_files()[name], TYPES[PurePath(name).suffix], cache_control)


@cache
def _self_check() -> dict[str, Body]:
    return {
        file.name: Body(file.read_bytes(), media_type)
        for file in (files("lab_materials") / "self_check").iterdir()
        if (media_type := TYPES.get(PurePath(file.name).suffix))
    }
