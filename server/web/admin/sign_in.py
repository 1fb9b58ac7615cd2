"""The instructor's way into the console, and out of it."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.course import audit
from server.people import access
from server.web.http import auth, context, errors, rendering

router = APIRouter(prefix="/admin")
Text = Annotated[str, Form()]


@router.get("/login")
async def by_link(request: Request, code: str = "") -> Response:
    course, cookie = context.course(request), request.cookies.get(auth.COOKIE, "")
    # A link works once, but whoever used it may well click it again.
    if await run_in_threadpool(access.is_signed_in, course, cookie):
        return rendering.redirect(request, "/admin")
    if not code:
        return rendering.page(request, "console/sign_in.html", back="", refusal=None)
    return await _sign_in(request, code, "")


@router.post("/login")
async def by_token(request: Request, token: Text = "", back: Text = "") -> Response:
    auth.require_same_origin(request)
    return await _sign_in(request, token, back)


@router.post("/logout")
def sign_out(request: Request) -> Response:
    auth.require_same_origin(request)
    if cookie := request.cookies.get(auth.COOKIE):
        access.sign_out(context.course(request), cookie)
    response = rendering.redirect(request, "/")
    auth.set_cookie(request, response, auth.COOKIE, "", "/admin", seconds=0)
    return response


async def _sign_in(request: Request, code: str, back: str) -> Response:
    audit.door.set("console")
    try:
        cookie = await run_in_threadpool(access.sign_in, context.course(request), code)
    except Refusal as error:
        refusal = await errors.counted(request, error)
        status = errors.STATUS[refusal.code]
        return rendering.page(request, "console/sign_in.html", status, back=back, refusal=refusal)
    ours = back.startswith("/admin/") and back.isascii() and back.isprintable()
    response = rendering.redirect(request, back if ours else "/admin")
    auth.set_cookie(request, response, auth.COOKIE, cookie, "/admin", access.SIGN_IN_SECONDS)
    return response
