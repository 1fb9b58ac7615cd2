"""A message that an action leaves for the page to which it sends the browser."""

from urllib.parse import quote, unquote

from fastapi import Request, Response

from server.web.http import replies

COOKIE = "labboard_flash"


def read(request: Request) -> str:
    return unquote(request.cookies.get(COOKIE, ""))


def leave(request: Request, response: Response, message: str, *, path: str) -> None:
    """For the next page under `path`. An empty message clears the last one."""
    replies.set_cookie(request, response, COOKIE, quote(message[:300]), path=path, seconds=30)
