"""A template as a reply, and the page that any route may need to answer a refusal with."""

from typing import Any

from fastapi import Request, Response

from scoring.refusal import Refusal
from server.display import templating
from server.web.http import auth, context, replies
from server.web.http.cache import Body


def body(
    request: Request, template: str, /, *, cache_control: str = "no-store", **values: Any
) -> Body:
    """By default a browser does not store it: it may show a key or a score, on a shared machine."""
    values.setdefault("account", auth.account(request))
    html = templating.render(template, prefix=context.prefix(request), **values)
    return Body(html.encode(), "text/html", cache_control)


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    return replies.send(request, body(request, template, **values), status)


def error_page(request: Request, status: int, refusal: Refusal) -> Response:
    """Needs no database, which may be what failed."""
    if refusal.code == "sign_in_required":
        return console_sign_in(request, status, _asked_page(request))
    back = _page_of_the_form(request)
    return page(request, "error.html", status, status=status, refusal=refusal, back=back)


def console_sign_in(
    request: Request, status: int, back: str, refusal: Refusal | None = None
) -> Response:
    values = {"back": back, "refusal": refusal, "is_student": auth.has_a_students_sign_in(request)}
    return page(request, "console/sign_in.html", status, **values)


def _asked_page(request: Request) -> str:
    if request.method != "GET":
        return ""
    path: str = request.scope["path"]
    query = request.scope["query_string"].decode("latin-1")
    return f"{path}?{query}" if query else path


def _page_of_the_form(request: Request) -> str:
    """The page whose form was refused, if that is a page of this site."""
    came_from = request.headers.get("referer", "")
    try:
        ours = request.method == "POST" and came_from.startswith(f"{context.site(request)}/")
    except Refusal:
        return ""
    return came_from if ours else ""
