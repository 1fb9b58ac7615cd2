"""The sign-in page of students and named staff, with the ways in that every site has."""

import re
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.people import signing_in
from server.people.signing_in import SignIn
from server.web.http import auth, context, errors, rendering, replies

router = APIRouter()
Text = Annotated[str, Form()]
BACK_COOKIE = "labboard_back"
BACK_SECONDS = 30 * 60
# Browsers read // and \ as the start of another host, and a dotted step would leave a sub-path.
_OWN_PAGE = re.compile(r"(?:/|(?:/[\w~-][\w.~-]*)+)(?:\?[\w.~%=&+-]*)?(?:#[\w-]*)?", re.ASCII)


@router.get("/login")
async def login(request: Request, code: str = "", back: str = "") -> Response:
    if not code:
        return await page(request, back)
    try:
        who = await run_in_threadpool(signing_in.owner_of_link, context.course(request), code)
    except Refusal as refusal:
        return await refused(request, refusal, back)
    back = back or remembered_back(request)
    return await page(request, back, template="login/link.html", who=who, code=code)


@router.post("/login")
async def sign_in(request: Request, code: Text = "", key: Text = "", back: Text = "") -> Response:
    rule = signing_in.by_link if code else signing_in.by_key
    visitor = auth.browser(request)
    try:
        made = await run_in_threadpool(rule, context.course(request), visitor, code or key)
    except Refusal as refusal:
        return await refused(request, await errors.record(request, refusal), back)
    return welcome(request, made, back)


@router.post("/logout")
def sign_out(request: Request) -> Response:
    response = replies.redirect(request, "/")
    auth.sign_out(request, response)
    return response


async def page(
    request: Request,
    back: str,
    status: int = 200,
    *,
    template: str = "login/page.html",
    **values: Any,
) -> Response:
    course = context.course(request)
    shown = {
        "current": await run_in_threadpool(signing_in.signed_in, course, auth.browser(request)),
        "has_mail": course.settings.smtp_url is not None,
        "has_campus": course.settings.oidc_issuer is not None,
        "back": own_page(back),
        "refusal": None,
        "mailed": None,
    }
    response = rendering.page(request, template, status, **(shown | values))
    # The address may hold a code. With no-referrer, a form's Origin would be null, and refused.
    response.headers["referrer-policy"] = "strict-origin"
    return response


async def refused(request: Request, refusal: Refusal, back: str) -> Response:
    return await page(request, back, errors.STATUS[refusal.code], refusal=refusal)


def welcome(request: Request, made: SignIn, back: str) -> Response:
    start = "/admin" if made.person.is_staff else "/me"
    response = replies.redirect(request, own_page(back) or start)
    auth.keep_sign_in(request, response, made)
    remember_back(request, response, "")
    return response


def own_page(back: str) -> str:
    """`back` comes from the request, so it is followed only to a page of this site."""
    return back if len(back) < 500 and _OWN_PAGE.fullmatch(back) else ""


def remember_back(request: Request, response: Response, back: str) -> None:
    """For a sign-in that leaves the site on its way. No stranger's text then gets into a mail."""
    value = quote(own_page(back), safe="")
    replies.set_cookie(request, response, BACK_COOKIE, value, path="/login", seconds=BACK_SECONDS)


def remembered_back(request: Request) -> str:
    return unquote(request.cookies.get(BACK_COOKIE, ""))
