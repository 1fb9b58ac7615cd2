"""A challenge's page, and its form's door to `submit`."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.uploads.receipts import Rehearsal
from server.views import downloads, visible
from server.web.http import auth, context, direct, errors, rendering, replies
from server.web.http.cache import Shelf
from server.web.http.replies import Body
from server.web.public import remembered, uploads

router, busy = APIRouter(), direct.router(include_in_schema=False)


@busy.get("/challenges/{slug}")
async def challenge(request: Request, slug: str) -> Response:
    if key := remembered.key(request):
        return await _page(request, slug, key)
    # Everyone without a key gets the same page.
    shelf, site = await context.catalog(request).get(slug), context.site(request)
    handout = await _handout(request, shelf, site)
    make = partial(_render, request, shelf.challenge, handout, remembered.Visitor())
    page = await shelf.material(("page", site, visible.phase(shelf.challenge)), make)
    return replies.send(request, page)


@router.post("/challenges/{slug}/submissions")
async def upload(request: Request, slug: str) -> Response:
    auth.require_same_origin(request)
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
    request: Request, slug: str, key: str | None, status: int = 200, **outcome: Any
) -> Response:
    """`outcome` is the receipt, rehearsal or refusal of what was just sent."""
    shelf = await context.catalog(request).get(slug)
    handout = await _handout(request, shelf, context.site(request))
    try:
        visitor = await run_in_threadpool(remembered.visitor, request, slug, key)
    except OSError:
        if "receipt" not in outcome:
            raise
        visitor = remembered.Visitor(key)  # the upload is stored, so its key must get out
    typed = {} if "receipt" in outcome else _typed(request)
    body = _render(request, shelf.challenge, handout, visitor, typed=typed, **outcome)
    return remembered.keep(request, rendering.reply(request, body, status), slug, visitor.key)


def _render(
    request: Request, challenge: Challenge, handout: str, visitor: remembered.Visitor, **more: Any
) -> Body:
    site = context.site(request)
    return rendering.body(
        request,
        "challenge/page.html",
        "no-store",
        about=visible.about(challenge, site),
        site=site,
        handout=handout,
        visitor=visitor,
        **{"receipt": None, "rehearsal": None, "refusal": None, "typed": {}, **more},
    )


def _typed(request: Request) -> dict[str, str]:
    """What the form held, so that nobody types it twice."""
    sent = getattr(request.state, "upload", None)
    fields = ("codename", "estimate", "members", "note", "join_code")
    return {name: text for name in fields if (text := getattr(sent, name, None))}


async def _handout(request: Request, shelf: Shelf, site: str) -> str:
    challenge = shelf.challenge

    def make() -> Body:
        from server.display import handout  # Markdown is slow to import

        text, page = downloads.handout(challenge, site), f"{site}/challenges/{challenge.slug}"
        rendered = handout.render(text, challenge.rules.title, page)
        return rendering.body(request, "challenge/handout.html", "", handout=rendered)

    return (
        await shelf.material(("handout", site, visible.phase(challenge)), make)
    ).content.decode()
