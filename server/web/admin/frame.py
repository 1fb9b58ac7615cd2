"""What every page of the console has: who is signed in, what they may use, and the last message."""

from typing import Any

from fastapi import Request, Response

from server.course.actors import Actor
from server.views import people, public
from server.web.http import context, flash, rendering


def page(request: Request, name: str, /, **values: Any) -> Response:
    actor: Actor = request.state.staff
    message = flash.read(request)
    response = rendering.page(
        request,
        f"console/{name}.html",
        flash=message,
        instructor=actor.is_instructor,
        staff_name=people.name_of(context.course(request), actor),
        **values,
    )
    # A script that sent a form fetches this page unseen and then opens it, so the message stays.
    if message and "x-in-place" not in request.headers:
        flash.leave(request, response, "", path="/admin")
    return response


def tab(request: Request, slug: str, name: str, /, **values: Any) -> Response:
    """A page of one challenge. A TA's chores end with its final."""
    course = context.course(request)
    about = public.about(course.current(slug), context.site(request), course.now())
    may_act = request.state.staff.is_instructor or not about.ended
    return page(request, name, about=about, may_act=may_act, **values)
