"""The way to the campus's sign-in, and the way back."""

import hmac
import secrets

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from scoring.refusal import Refusal
from scoring.wording import quoted
from server.people import access, campus_accounts
from server.people.signing_in import SignIn
from server.settings import Settings
from server.web.http import auth, context, replies
from server.web.oidc.provider import KEYS_WORK, Attempt, Provider
from server.web.public import login

START = "/login/oidc"
CALLBACK = f"{START}/callback"
ATTEMPT_COOKIE = "labboard_oidc"
ATTEMPT_SECONDS = 30 * 60


def router(settings: Settings) -> APIRouter:
    provider = Provider(settings)
    routes = APIRouter()

    # A link leads here and not a form, since `form-action` would forbid a form's redirect.
    @routes.get(START)
    async def go_to_the_campus(request: Request, back: str = "") -> Response:
        attempt = await _attempt(request, secrets.token_hex(32))
        try:
            response = RedirectResponse(await provider.address_for(attempt), 303)
        except Refusal as refusal:
            return await login.refused(request, refusal, back)
        _remember(request, response, attempt.secret)
        login.remember_back(request, response, back)
        return response

    @routes.get(CALLBACK)
    async def return_from_the_campus(
        request: Request, state: str = "", code: str = "", error: str = ""
    ) -> Response:
        back = login.remembered_back(request)
        try:
            attempt = await _own_attempt(request, state)
            made = await _sign_in(request, provider, attempt, code, error)
        except Refusal as refusal:
            return await login.refused(request, refusal, back)
        response = login.welcome(request, made, back)
        _remember(request, response, None)
        return response

    return routes


async def _sign_in(
    request: Request, provider: Provider, attempt: Attempt, code: str, error: str
) -> SignIn:
    if error or not code:
        said = f"The campus did not sign you in, and answered {quoted(error or 'nothing')}."
        raise Refusal("not_allowed", f"{said} {KEYS_WORK}")
    account = await provider.account(attempt, code)
    course = context.course(request)
    return await run_in_threadpool(campus_accounts.sign_in, course, auth.browser(request), account)


async def _own_attempt(request: Request, state: str) -> Attempt:
    """Without this check, another site could sign a visitor in as someone of its choice."""
    attempt = await _attempt(request, request.cookies.get(ATTEMPT_COOKIE, ""))
    if not attempt.secret or not hmac.compare_digest(attempt.state.encode(), state.encode()):
        raise Refusal(
            "not_allowed",
            "That sign-in began in another browser or tab, or too long ago. Try again.",
        )
    return attempt


async def _attempt(request: Request, secret: str) -> Attempt:
    site = await run_in_threadpool(access.address, context.course(request))
    return Attempt(secret, site + CALLBACK)


def _remember(request: Request, response: Response, secret: str | None) -> None:
    replies.set_cookie(
        request, response, ATTEMPT_COOKIE, secret, path=START, seconds=ATTEMPT_SECONDS
    )
