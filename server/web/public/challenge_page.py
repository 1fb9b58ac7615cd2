"""A challenge's page, and the upload form on it."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.uploads.receipts import DryRun
from server.views import downloads, public
from server.web.http import auth, context, errors, rendering, replies
from server.web.http.cache import Body, CachedChallenge
from server.web.public import download_gate, uploads

router = APIRouter()
TYPED_FIELDS = ("codename", "estimate", "members", "note", "join_code")


@router.get("/challenges/{slug}")
async def challenge(request: Request, slug: str) -> Response:
    key = auth.remembered_key(request)
    cached = await context.cache(request).get(slug)
    is_gated = download_gate.is_needed(cached.challenge)
    if key or (is_gated and await auth.secrets_shown(request)):
        return await _page(request, slug, key)
    # Everyone without a key gets the same page.
    site = context.site(request)
    handout = await _handout(request, cached, site)
    make = partial(_render, request, cached.challenge, handout, auth.Visitor())
    when = public.by_the_clock(cached.challenge, context.now(request))
    page = await cached.materials.get(("page", site, when, auth.account(request)), make)
    return replies.send(request, page)


@router.post("/challenges/{slug}/submissions")
async def upload(request: Request, slug: str) -> Response:
    key = auth.remembered_key(request)
    try:
        receipt = await uploads.receive(request, slug, key)
    except Refusal as error:
        refusal = await errors.record(request, error)
        response = await _page(request, slug, key, errors.STATUS[refusal.code], refusal=refusal)
        if refusal.retry_after is not None:
            response.headers["retry-after"] = str(int(refusal.retry_after) + 1)
        return response
    if isinstance(receipt, DryRun):
        return await _page(request, slug, key, dry_run=receipt)
    # The upload's key may have been pasted into the form, and then differs from the cookie's.
    key = receipt.key or request.state.sender.key
    return await _page(request, slug, key, 201 if receipt.new else 200, receipt=receipt)


@router.get("/challenges/{slug}/submissions")
async def after_an_upload(request: Request, slug: str) -> Response:
    """Without scripts, this is the address that an upload leaves in the browser."""
    cached = await context.cache(request).get(slug)
    return replies.redirect(request, f"/challenges/{cached.challenge.slug}")


async def _page(
    request: Request, slug: str, key: str | None, status: int = 200, **outcome: Any
) -> Response:
    """`outcome` is the receipt, dry run or refusal of what was just sent."""
    cached = await context.cache(request).get(slug)
    handout = await _handout(request, cached, context.site(request))
    try:
        visitor = await run_in_threadpool(auth.visitor, request, slug, key)
        is_enrolled = await download_gate.lets_in(request, cached.challenge, key)
        account = await run_in_threadpool(auth.named, request)
    except OSError:
        if "receipt" not in outcome:
            raise
        # The upload is stored, so its key must reach the group even now.
        visitor = auth.Visitor(key)
        is_enrolled = False
        account = auth.account(request)
    typed = {} if "receipt" in outcome else _typed(request)
    body = _render(
        request,
        cached.challenge,
        handout,
        visitor,
        is_enrolled,
        typed=typed,
        account=account,
        **outcome,
    )
    response = replies.send(request, body, status)
    auth.remember(request, response, slug, visitor)
    return response


def _render(
    request: Request,
    challenge: Challenge,
    handout: Body,
    visitor: auth.Visitor,
    is_enrolled: bool = False,
    **outcome: Any,
) -> Body:
    site = context.site(request)
    nothing_sent: dict[str, Any] = {"receipt": None, "dry_run": None, "refusal": None, "typed": {}}
    about = public.about(challenge, site, context.now(request), is_enrolled=is_enrolled)
    return rendering.body(
        request,
        "challenge/page.html",
        about=about,
        site=site,
        handout="" if about.downloads_withheld else handout.content.decode(),
        visitor=visitor,
        **(nothing_sent | outcome),
    )


def _typed(request: Request) -> dict[str, str]:
    """What the form held, so that nobody types it twice."""
    sent = getattr(request.state, "upload", None)
    return {name: getattr(sent, name) for name in TYPED_FIELDS if getattr(sent, name, None)}


async def _handout(request: Request, cached: CachedChallenge, site: str) -> Body:
    key = ("handout", site, public.phase(cached.challenge, context.now(request)))
    make = partial(_render_handout, request, cached.challenge, site)
    return await cached.materials.get(key, make)


def _render_handout(request: Request, challenge: Challenge, site: str) -> Body:
    from server.display import handout  # Markdown is slow to import, and would delay the start.

    text = downloads.handout(challenge, site, context.now(request))
    rendered = handout.render(text, challenge.rules.title, f"{site}/challenges/{challenge.slug}")
    return rendering.body(request, "challenge/handout.html", handout=rendered)
