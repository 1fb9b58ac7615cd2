"""Asking for a link. The reply is made before the address is looked up, so it tells nothing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import APIRouter, FastAPI, Form, Request, Response
from starlette.background import BackgroundTask

from scoring.refusal import Refusal
from server.people.mailed_links import LINK_MINUTES, QUIET_MINUTES
from server.settings import Settings
from server.web.http import context
from server.web.mail.outbox import Outbox
from server.web.mail.smtp import MailServer
from server.web.public import login

Text = Annotated[str, Form()]
MAX_ADDRESS = 254
NO_ADDRESS = "Type your email address, as the course's roster has it."
DOWN = (
    "The mail server is not working just now, so no link was sent. Try again in a few minutes."
    " Personal keys still work, here and for uploads."
)
MAILED = (
    "If that address is on the course's roster, a link is on its way. It works once, for"
    f" {LINK_MINUTES} minutes. If you got one in the last {QUIET_MINUTES} minutes and have not used"
    " it, use that one: no second is sent. Look in your spam folder too."
)


def router(settings: Settings) -> APIRouter:
    outbox = Outbox(MailServer(settings))

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        await asyncio.to_thread(outbox.close)

    routes = APIRouter(lifespan=lifespan)

    @routes.post("/login/mail")
    async def ask_for_a_link(request: Request, email: Text = "", back: Text = "") -> Response:
        email = email.strip()
        if "@" not in email or len(email) > MAX_ADDRESS or not email.isprintable():
            return await login.refused(request, Refusal("bad_request", NO_ADDRESS), back)
        if not await outbox.is_working(context.now(request)):
            return await login.refused(request, Refusal("unavailable", DOWN), back)
        response = await login.page(request, back, mailed=MAILED)
        login.remember_back(request, response, back)
        response.background = BackgroundTask(outbox.put, context.course(request), email)
        return response

    return routes
