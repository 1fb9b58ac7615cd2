"""What students do with their own group: form a team, leave it, and choose its codename.

Each route stands twice: under /api with a key, and for the group's page with its cookie.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request
from pydantic import BaseModel

from scoring.refusal import Refusal
from server.groups import changes
from server.teams import invitations
from server.web.http import auth, context, flash, replies
from server.web.public import group_page

router = APIRouter(prefix="/challenges/{slug}", tags=["Groups"])
Text = Annotated[str, Form()]
Key = Annotated[str | None, Depends(auth.key_or_cookie)]


class Said(BaseModel):
    message: str


action = partial(router.post, response_model=Said)


@action("/team/invitations")
def invite_a_classmate(request: Request, key: Key, slug: str, email: Text = "") -> Any:
    """With a personal key. The reply is the same whether or not anyone has that email."""
    return _do(request, key, slug, invitations.invite, email)


@action("/team/invitations/{invitation}/agree")
def agree_to_an_invitation(request: Request, key: Key, slug: str, invitation: str) -> Any:
    """Two groups become one when all of their people have agreed."""
    return _do(request, key, slug, invitations.agree, invitation)


@action("/team/invitations/{invitation}/decline")
def decline_an_invitation(request: Request, key: Key, slug: str, invitation: str) -> Any:
    """Anyone on either side can end it."""
    return _do(request, key, slug, invitations.decline, invitation)


@action("/team/leave")
def leave_the_team(request: Request, key: Key, slug: str) -> Any:
    """Its uploads stay with it."""
    return _do(request, key, slug, invitations.leave)


@action("/codename")
def choose_a_codename(request: Request, key: Key, slug: str, codename: Text = "") -> Any:
    """A group of known people can do this until a publication has shown it."""
    return _do(request, key, slug, changes.rename_own, codename)


def _do(request: Request, key: str | None, slug: str, rule: Callable[..., str], *given: str) -> Any:
    act = partial(rule, context.course(request), auth.actor(request, key), slug, *given)
    try:
        message = act()
    except Refusal as refusal:
        if context.is_api(request):
            raise
        return group_page.page(request, slug, refusal)
    context.cache(request).invalidate_unless_busy()
    if context.is_api(request):
        return Said(message=message)
    path = f"/challenges/{slug}/group"
    response = replies.redirect(request, path)
    flash.leave(request, response, message, path=path)
    return response
