"""A template as a reply, and the pages that any route may need to answer with."""

from typing import Any

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from scoring.refusal import Refusal
from server.display import exports, templating
from server.web.http import context, replies
from server.web.http.replies import Body


def body(request: Request, template: str, cache_control: str, /, **values: Any) -> Body:
    html = templating.render(template, prefix=context.prefix(request), **values)
    return Body(html.encode(), "text/html", cache_control)


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    """Never stored by the browser: it may show a key or a score, on a shared machine."""
    return reply(request, body(request, template, "no-store", **values), status)


def reply(request: Request, rendered: Body, status: int) -> Response:
    response = replies.send(request, rendered)
    if response.status_code == 200:
        response.status_code = status
    return response


def redirect(request: Request, path: str) -> Response:
    return RedirectResponse(context.prefix(request) + path, 303)


def error_page(request: Request, status: int, refusal: Refusal) -> Response:
    """Needs no database, which may be what failed."""
    if refusal.code == "sign_in_required":
        query = request.scope["query_string"].decode("latin-1")
        back = request.scope["path"] + f"?{query}" * bool(query) if request.method == "GET" else ""
        return page(request, "console/sign_in.html", status, back=back, refusal=None)
    return page(request, "error.html", status, status=status, refusal=refusal, back=_back(request))


def result_page(
    request: Request, slug: str | None, message: str, rows: list[dict[str, Any]]
) -> Response:
    """The outcome of an action that is a table. Keys are not kept, so the page holds its CSV."""
    csv = exports.table("", rows, "csv")
    return page(request, "console/result.html", slug=slug, message=message, rows=rows, csv=csv)


def _back(request: Request) -> str | None:
    """The page of this site whose form was refused."""
    came_from = request.headers.get("referer", "")
    try:
        ours = request.method == "POST" and came_from.startswith(f"{context.site(request)}/")
    except Refusal:
        return None
    return came_from if ours else None
