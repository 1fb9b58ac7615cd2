"""What the public and a group can read, for programs: challenges, downloads and own results."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from server.course.health import try_writing
from server.publications import reports
from server.uploads import corrections as groups
from server.views import downloads
from server.views import public as visible
from server.web.http import context, replies
from server.web.http.auth import GroupKey
from server.web.http.cache import Body

router = APIRouter()
PUBLIC: list[Any] = ["Everyone"]
GROUPS: list[Any] = ["Groups"]
_FILE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"*/*": {}}},
    206: {"description": "The part that Range asked for."},
    304: replies.UNCHANGED,
    416: {"description": "bad_range"},
}


@router.get("/api/challenges", tags=PUBLIC)
async def challenges(request: Request) -> list[visible.About]:
    """Every challenge, with its rules."""
    known = await context.cache(request).all()
    return [visible.about(cached.challenge, context.site(request)) for cached in known.values()]


@router.get("/api/challenges/{slug}", tags=PUBLIC)
async def challenge(request: Request, slug: str) -> visible.About:
    """Its rules, the expected length and the downloads."""
    cached = await context.cache(request).get(slug)
    return visible.about(cached.challenge, context.site(request))


@router.get(
    "/challenges/{slug}/files/{name:path}", tags=PUBLIC, response_class=Response, responses=_FILE
)
async def download(request: Request, slug: str, name: str) -> Response:
    """One download. Range and ETag are honoured."""
    cached = await context.cache(request).get(slug)
    path = downloads.public_path(cached.challenge, name)
    site = context.site(request) if path in cached.challenge.texts else ""

    def make() -> Body:
        content = downloads.read(context.course(request), cached.challenge, path, site)
        return Body(content, replies.media_type(name))

    return replies.download(request, await cached.materials.get((path, site), make), name)


@router.get("/challenges/{slug}/files.zip", tags=PUBLIC, response_class=Response, responses=_FILE)
async def download_all(request: Request, slug: str) -> Response:
    """All downloads as one zip."""
    cached = await context.cache(request).get(slug)
    site = context.site(request)

    def make() -> Body:
        content = downloads.archive(context.course(request), cached.challenge, site)
        return Body(content, "application/zip")

    return replies.download(request, await cached.archives.get(site, make), f"{slug}.zip")


@router.get("/api/challenges/{slug}/submissions", tags=GROUPS)
def own_uploads(request: Request, slug: str, key: GroupKey) -> visible.OwnGroup:
    """Your group's uploads, latest first, and the quota left."""
    return visible.own_group(context.course(request), slug, key)


@router.post("/api/challenges/{slug}/choice", tags=GROUPS)
def choose_an_upload(
    request: Request, slug: str, key: GroupKey, upload: Annotated[str | None, Form()] = None
) -> visible.OwnGroup:
    """In live play, pick the upload that counts, by its id. With none, your best one does."""
    groups.choose(context.course(request), slug, key, upload)
    return own_uploads(request, slug, key)


@router.get("/api/challenges/{slug}/report", tags=GROUPS)
def own_report(request: Request, slug: str, key: GroupKey) -> reports.Report:
    """Your group's private report, once the challenge is final."""
    return reports.report(context.course(request), slug, key)


@router.get("/healthz", tags=PUBLIC)
async def health(request: Request) -> dict[str, str]:
    """200 once the service can take uploads."""
    await context.cache(request).all()
    course = context.course(request)
    if course.writer.has_failed:
        await run_in_threadpool(try_writing, course)
    return {"status": "ok"}
