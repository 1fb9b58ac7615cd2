"""The group's key that a browser keeps for a challenge."""

from dataclasses import dataclass

from fastapi import Request, Response

from scoring.refusal import Refusal
from server.views import visible
from server.web.http import auth, context

COOKIE = "labboard_key"
SECONDS = 180 * 24 * 3600  # a term, and its marking


@dataclass(frozen=True)
class Visitor:
    key: str | None = None
    group: visible.OwnGroup | None = None
    stale: bool = False  # it had a key, which was reset or removed since


def key(request: Request) -> str | None:
    return request.cookies.get(COOKIE)


def visitor(request: Request, slug: str, key: str | None) -> Visitor:
    if not key:
        return Visitor()
    try:
        return Visitor(key, visible.own_group(context.course(request), slug, key))
    except Refusal as refusal:
        if refusal.code != "wrong_key":
            raise
        return Visitor(stale=True)


def keep(request: Request, response: Response, slug: str, new: str | None) -> Response:
    """Remember this key from now on, or with None forget the one there is."""
    if new != key(request):
        seconds = SECONDS if new else 0
        auth.set_cookie(request, response, COOKIE, new or "", f"/challenges/{slug}", seconds)
    return response
