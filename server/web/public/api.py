"""What the public and a group can read, for programs: challenges, downloads and own results."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from server.publications import reports
from server.uploads import corrections
from server.views import downloads, own, public
from server.web.http import auth, context, replies
from server.web.http.auth import GroupKey
from server.web.http.cache import Body
from server.web.public import download_gate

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
async def challenges(request: Request) -> list[public.About]:
    """Every challenge, with its rules."""
    known = await context.cache(request).all()
    site = context.site(request)
    return [public.about(cached.challenge, site, context.now(request)) for cached in known.values()]


@router.get("/api/challenges/{slug}", tags=PUBLIC)
async def challenge(request: Request, slug: str) -> public.About:
    """Its rules, the expected length and the downloads."""
    cached = await context.cache(request).get(slug)
    is_enrolled = await download_gate.lets_in(request, cached.challenge)
    site = context.site(request)
    return public.about(cached.challenge, site, context.now(request), is_enrolled=is_enrolled)


@router.get(
    "/challenges/{slug}/files/{name:path}", tags=PUBLIC, response_class=Response, responses=_FILE
)
async def download(request: Request, slug: str, name: str) -> Response:
    """One download. Range and ETag are honoured. Downloads for the enrolled need a key."""
    cached = await context.cache(request).get(slug)
    await download_gate.require(request, cached.challenge)
    path = downloads.public_path(cached.challenge, name, context.now(request))
    site = context.site(request) if path in cached.challenge.texts else ""

    def make() -> Body:
        content = downloads.public_file(context.course(request), cached.challenge, name, site)
        return Body(
            content, replies.media_type(name), download_gate.cache_control(cached.challenge)
        )

    return replies.download(request, await cached.materials.get((path, site), make), name)


@router.get("/challenges/{slug}/files.zip", tags=PUBLIC, response_class=Response, responses=_FILE)
async def download_all(request: Request, slug: str) -> Response:
    """All downloads as one zip."""
    cached = await context.cache(request).get(slug)
    await download_gate.require(request, cached.challenge)
    course = context.course(request)
    site = context.site(request)
    shared = await cached.archive.get(
        "shared", lambda: downloads.shared_zip(course, cached.challenge)
    )

    def make() -> Body:
        # This part lists each member's checksum, so its ETag stands for the whole zip.
        content = downloads.rest_of_zip(course, cached.challenge, shared, site)
        return Body(content, "application/zip", download_gate.cache_control(cached.challenge))

    rest = await cached.materials.get(("zip", site), make)
    return replies.download(request, rest, f"{slug}.zip", start=shared.members)


@router.get("/api/challenges/{slug}/submissions", tags=GROUPS)
def own_uploads(request: Request, slug: str, key: GroupKey) -> own.OwnGroup:
    """Your group's uploads, latest first, and the quota left."""
    return own.own_group(context.course(request), auth.actor(request, key), slug)


@router.post("/api/challenges/{slug}/choice", tags=GROUPS)
def choose_an_upload(
    request: Request, slug: str, key: GroupKey, upload: Annotated[list[str] | None, Form()] = None
) -> own.OwnGroup:
    """In live play, pick the upload that counts, by its id. With none, your best one does.

    With several `choices`, repeat the field. The best of them on the private rows counts.
    """
    corrections.choose(context.course(request), auth.actor(request, key), slug, upload or ())
    return own_uploads(request, slug, key)


@router.get("/api/challenges/{slug}/report", tags=GROUPS)
def own_report(request: Request, slug: str, key: GroupKey) -> reports.Report:
    """Your group's private report, once the challenge is final."""
    return reports.report(context.course(request), auth.actor(request, key), slug)


@router.get("/healthz", tags=PUBLIC)
async def health(request: Request) -> dict[str, str]:
    """200 once the service can take uploads."""
    await context.cache(request).all()
    course = context.course(request)
    if course.writer.has_failed:
        await run_in_threadpool(course.try_writing)
    return {"status": "ok"}
