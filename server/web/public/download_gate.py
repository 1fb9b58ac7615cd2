"""The check before downloads and the handout. It costs a public challenge no query."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from server.challenges.challenge import Challenge
from server.views import download_access
from server.web.http import auth, context


def is_needed(challenge: Challenge) -> bool:
    return challenge.rules.downloads != "public"


async def lets_in(request: Request, challenge: Challenge, key: str | None = None) -> bool:
    """`key` is one that came in a form, and so is in no cookie yet."""
    if not is_needed(challenge):
        return True
    shown = filter(None, {key, *await auth.secrets_shown(request)})
    visitors = [auth.actor(request, secret) for secret in shown]
    course = context.course(request)
    return await run_in_threadpool(download_access.allows, course, visitors, challenge)


async def require(request: Request, challenge: Challenge) -> None:
    """It must come first, because a 304, a 416 and a 404 each tell something of the files."""
    if not await lets_in(request, challenge):
        showed_a_key = bool(await auth.secrets_shown(request))
        raise download_access.refusal(challenge, showed_a_key=showed_a_key)


def cache_control(challenge: Challenge) -> str:
    return "private, no-store" if is_needed(challenge) else "no-cache"
