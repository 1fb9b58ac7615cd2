"""Pages that any route may need to answer with."""

from html import escape
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from scoring.refusal import Refusal


def error_page(request: Request, status: int, refusal: Refusal) -> Response:
    return HTMLResponse(escape(refusal.message), status)


def result_page(
    request: Request, slug: str | None, message: str, rows: list[dict[str, Any]]
) -> Response:
    return HTMLResponse(escape(f"{message} {rows}"))
