"""A person's own page: their challenges, and their personal key."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from scoring.refusal import Refusal
from server.people import accounts
from server.views import personal
from server.web.http import auth, context, rendering, replies
from server.web.http.auth import GroupKey

router = APIRouter()
GROUPS: list[Any] = ["Groups"]


class NewKey(BaseModel):
    key: str


@router.get("/api/me", tags=GROUPS)
def about_me(request: Request, key: GroupKey) -> personal.Me:
    """With a personal key: your challenges, deadlines, groups, invitations and results."""
    return personal.me(context.course(request), auth.actor(request, key))


@router.post("/api/me/key", tags=GROUPS)
def replace_my_key(request: Request, key: GroupKey) -> NewKey:
    """A new personal key, shown this once. The old one stops working."""
    return NewKey(key=accounts.new_own_key(context.course(request), auth.actor(request, key)))


@router.get("/me", include_in_schema=False)
def own_page(request: Request) -> Response:
    return _page(request, makes_a_key=False)


@router.post("/me/key", include_in_schema=False)
def make_a_key(request: Request) -> Response:
    return _page(request, makes_a_key=True)


@router.get("/me/key", include_in_schema=False)
def after_a_new_key(request: Request) -> Response:
    """This is the address that making a key leaves in the browser."""
    return replies.redirect(request, "/me")


def _page(request: Request, *, makes_a_key: bool) -> Response:
    course = context.course(request)
    actor = auth.actor(request, auth.sign_in_of(request))
    try:
        me = personal.me(course, actor)
    except Refusal as refusal:
        if refusal.code not in ("key_required", "wrong_key"):
            raise
        response = replies.redirect(request, "/login")
        auth.set_sign_in_of(request, response, None)
        return response
    site = context.site(request)
    key = accounts.new_own_key(course, actor) if makes_a_key else None
    return rendering.page(
        request, "me.html", me=me, key=key, site=site, account=auth.named(request)
    )
