"""What the public and a group can read, for programs."""

import mimetypes
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.board import Board
from scoring.refusal import Refusal
from server.course.health import try_writing
from server.display import exports
from server.publications import reports
from server.uploads import corrections as groups
from server.views import downloads, visible
from server.web.http import context, direct, replies
from server.web.http.replies import Body

router, boards = APIRouter(), direct.router()
PUBLIC: list[Any] = ["Everyone"]
GROUPS: list[Any] = ["Groups"]
BY_KEY: dict[str, Any] = {"security": [{"key": []}]}
_ROUND = {"name": "round", "in": "query", "schema": {"type": "integer", "minimum": 1}}
_UNCHANGED = {"description": "Unchanged since the ETag in If-None-Match."}
_FILE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"*/*": {}}},
    206: {"description": "The part that Range asked for."},
    304: _UNCHANGED,
    416: {"description": "bad_range"},
}


@boards.get(
    "/api/challenges/{slug}/leaderboard",
    tags=PUBLIC,
    response_model=Board,
    responses={304: _UNCHANGED},
    openapi_extra={"parameters": [_ROUND]},
)
async def leaderboard(request: Request, slug: str) -> Response:
    """The whole board, or with `round` an earlier publication."""
    return replies.send(request, await _board(request, slug, "json"))


@boards.get(
    "/api/challenges/{slug}/leaderboard.csv",
    tags=PUBLIC,
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}, 304: _UNCHANGED},
    openapi_extra={"parameters": [_ROUND]},
)
async def leaderboard_as_csv(request: Request, slug: str) -> Response:
    """The same for a spreadsheet, with the baselines in their places."""
    body = await _board(request, slug, "csv")
    return replies.send(request, body, **replies.attachment(f"{slug}-leaderboard.csv"))


@router.get("/api/challenges", tags=PUBLIC)
async def challenges(request: Request) -> list[visible.About]:
    """Every challenge, with its rules."""
    shelves = await context.catalog(request).all()
    return [visible.about(shelf.challenge, context.site(request)) for shelf in shelves.values()]


@router.get("/api/challenges/{slug}", tags=PUBLIC)
async def challenge(request: Request, slug: str) -> visible.About:
    """Its rules, the expected length and the downloads."""
    shelf = await context.catalog(request).get(slug)
    return visible.about(shelf.challenge, context.site(request))


@router.get(
    "/challenges/{slug}/files/{name:path}", tags=PUBLIC, response_class=Response, responses=_FILE
)
async def download(request: Request, slug: str, name: str) -> Response:
    """One download. Range and ETag are honoured."""
    course, shelf = context.course(request), await context.catalog(request).get(slug)
    path = downloads.public_path(shelf.challenge, name)
    site = context.site(request) if path in shelf.challenge.texts else ""

    def make() -> Body:
        return Body(downloads.read(course, shelf.challenge, path, site), media_type(name))

    return replies.download(request, await shelf.material((path, site), make), name)


@router.get("/challenges/{slug}/files.zip", tags=PUBLIC, response_class=Response, responses=_FILE)
async def download_all(request: Request, slug: str) -> Response:
    """All downloads as one zip."""
    course, shelf = context.course(request), await context.catalog(request).get(slug)
    site = context.site(request)

    def make() -> Body:
        return Body(downloads.archive(course, shelf.challenge, site), "application/zip")

    return replies.download(request, await shelf.bundle(site, make), f"{slug}.zip")


@router.get("/api/challenges/{slug}/submissions", tags=GROUPS, openapi_extra=BY_KEY)
def own_uploads(request: Request, slug: str) -> visible.OwnGroup:
    """Your group's uploads, latest first, and the quota left."""
    return visible.own_group(context.course(request), slug, context.bearer(request))


@router.post("/api/challenges/{slug}/choice", tags=GROUPS, openapi_extra=BY_KEY)
def choose_an_upload(
    request: Request, slug: str, upload: Annotated[str | None, Form()] = None
) -> visible.OwnGroup:
    """In live play, pick the upload that counts, by its id. With none, your best one does."""
    groups.choose(context.course(request), slug, context.bearer(request), upload)
    return own_uploads(request, slug)


@router.get("/api/challenges/{slug}/report", tags=GROUPS, openapi_extra=BY_KEY)
def own_report(request: Request, slug: str) -> reports.Report:
    """Your group's private report, once the challenge is final."""
    return reports.report(context.course(request), slug, context.bearer(request))


@router.get("/healthz", tags=PUBLIC)
async def health(request: Request) -> dict[str, str]:
    """200 once the service can take uploads."""
    await context.catalog(request).all()
    if (course := context.course(request)).writer.has_failed:
        await run_in_threadpool(try_writing, course)
    return {"status": "ok"}


def asked_round(request: Request) -> int | None:
    text = request.query_params.get("round") if request.scope["query_string"] else None
    if text is not None and not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Refusal("bad_request", f"`round` is a publication's number, not {text[:20]!r}.")
    return None if text is None else int(text)


def media_type(name: str) -> str:
    guessed, encoding = mimetypes.guess_type(name)
    # As JavaScript, a download could be loaded by a page under the site's own policy.
    usable = guessed and not encoding and "script" not in guessed
    return guessed if guessed and usable else "application/octet-stream"


async def _board(request: Request, slug: str, kind: str) -> Body:
    course, round = context.course(request), asked_round(request)

    def make() -> Body:
        return Body(exports.board(visible.board(course, slug, round), kind), exports.KINDS[kind])

    shelf = await context.catalog(request).get(slug)
    return await shelf.board_view((kind, round), make)
