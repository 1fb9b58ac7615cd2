"""A challenge's page, and its form's door to `submit`."""

import time
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.course import downloads, visible
from server.course.challenge import Challenge
from server.course.receipts import Receipt, Rehearsal
from server.web import context, errors, guards, remembered, rendering, uploads
from server.web.replies import Body

router = APIRouter()


@router.get("/challenges/{slug}")
async def challenge(request: Request, slug: str) -> Response:
    return await _page(request, slug, remembered.key(request))


@router.post("/challenges/{slug}/submissions")
async def upload(request: Request, slug: str) -> Response:
    guards.require_same_origin(request)
    key = remembered.key(request)
    try:
        receipt = await uploads.receive(request, slug, key)
    except Refusal as error:
        refusal = await errors.counted(request, error)
        response = await _page(request, slug, key, errors.STATUS[refusal.code], refusal=refusal)
        if refusal.retry_after is not None:
            response.headers["retry-after"] = str(int(refusal.retry_after) + 1)
        return response
    if isinstance(receipt, Rehearsal):
        return await _page(request, slug, key, rehearsal=receipt)
    key = receipt.key or request.state.upload.key  # which may have been pasted into the form
    return await _page(request, slug, key, 201 if receipt.new else 200, receipt=receipt)


@router.get("/challenges/{slug}/submissions")
async def after_an_upload(request: Request, slug: str) -> Response:
    """Without scripts, this is the address that an upload leaves in the browser."""
    shelf = await context.catalog(request).get(slug)
    return rendering.redirect(request, f"/challenges/{shelf.challenge.slug}")


async def _page(
    request: Request,
    slug: str,
    key: str | None,
    status: int = 200,
    *,
    receipt: Receipt | None = None,
    rehearsal: Rehearsal | None = None,
    refusal: Refusal | None = None,
) -> Response:
    shelf, site = await context.catalog(request).get(slug), context.site(request)
    make = partial(_handout, request, shelf.challenge, site)
    handout = await shelf.material(("handout", site, shelf.challenge.upcoming(time.time())), make)
    try:
        visitor = await run_in_threadpool(remembered.visitor, request, slug, key)
    except OSError:
        if receipt is None:
            raise
        visitor = remembered.Visitor(key)  # the upload is stored, so its key must get out
    response = rendering.page(
        request,
        "challenge/page.html",
        status,
        about=visible.about(shelf.challenge, site),
        site=site,
        handout=handout.content.decode(),
        visitor=visitor,
        receipt=receipt,
        rehearsal=rehearsal,
        refusal=refusal,
        typed=_typed(request) if receipt is None else {},
    )
    return remembered.keep(request, response, slug, visitor.key)


def _typed(request: Request) -> dict[str, str]:
    """What the form held, so that nobody types it twice."""
    sent = getattr(request.state, "upload", None)
    fields = ("codename", "estimate", "members", "note", "join_code")
    return {name: text for name in fields if (text := getattr(sent, name, None))}


def _handout(request: Request, challenge: Challenge, site: str) -> Body:
    from server.display import handout  # Markdown is slow to import, and no other page needs it

    text, page = downloads.handout(challenge, site), f"{site}/challenges/{challenge.slug}"
    rendered = handout.render(text, challenge.rules.title, page)
    return rendering.body(request, "challenge/handout.html", "", handout=rendered)
