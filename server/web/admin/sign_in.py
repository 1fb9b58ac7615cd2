"""The staff's way into the console, and out of it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from scoring.refusal import Refusal
from server.web.admin import routing
from server.web.http import auth, errors, rendering, replies

router = APIRouter(prefix="/admin")
Text = Annotated[str, Form()]


@router.get("/login")
async def by_link(request: Request, code: str = "") -> Response:
    # A link works once, but whoever used it may well click it again.
    if await auth.is_signed_in(request):
        return replies.redirect(request, "/admin")
    if not code:
        return rendering.console_sign_in(request, 200, back="")
    return await _sign_in(request, code, back="")


@router.post("/login")
async def by_token(request: Request, token: Text = "", back: Text = "") -> Response:
    return await _sign_in(request, token, back)


@router.post("/logout")
def sign_out(request: Request) -> Response:
    response = replies.redirect(request, "/")
    auth.sign_out(request, response)
    return response


async def _sign_in(request: Request, code: str, back: str) -> Response:
    response = routing.redirect_back(request, back, default="/admin")
    try:
        await auth.sign_in(request, response, code)
    except Refusal as error:
        refusal = await errors.record(request, error)
        status = errors.STATUS[refusal.code]
        return rendering.console_sign_in(request, status, back, refusal)
    return response
