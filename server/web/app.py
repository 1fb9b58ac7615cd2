"""The web application: its routes, its middlewares, and what runs beside them."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Iterator
from concurrent import futures
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from fastapi import APIRouter, FastAPI
from starlette.types import ASGIApp

from server.course.course import Course
from server.publications import publishing
from server.settings import Settings, from_environment
from server.store.database import Unavailable
from server.uploads.reading import Reader
from server.web.admin import actions, console, people_actions, people_pages, records, sign_in
from server.web.http import errors
from server.web.http.body_limits import BodyLimits
from server.web.http.cache import Cache
from server.web.http.monitoring import RequestLog
from server.web.http.origin import OriginCheck
from server.web.http.paths import NormalPaths
from server.web.http.security_headers import SecurityHeaders
from server.web.public import (
    api,
    assets,
    boards,
    challenge_page,
    group_page,
    login,
    me,
    pages,
    teams,
    uploads,
)

DEADLINE_CHECK_SECONDS = 2
CATALOG_CHECK_SECONDS = 1
TURNS_TO_READ = 10  # The event loop needs fewer to accept a connection and read its request.
CATCH_UP_SECONDS = 1
SWITCH_SECONDS = 0.001  # A busy thread keeps the one that receives uploads waiting this long.
GC_THRESHOLD = 10_000  # At the default of 700, requests that are under way are scanned many times.
DESCRIPTION = """Upload predictions and read the board. A group's key and the admin token travel \
as `Authorization: Bearer ...`. Every error is `{"error": {"code": "...", "message": "..."}}`."""


def create() -> ASGIApp:
    settings = from_environment()
    # These wrap the application, since FastAPI sends a 500 from outside its own middlewares.
    # A request passes through them from the last to the first.
    app: ASGIApp = OriginCheck(build(settings))
    app = BodyLimits(app)
    app = SecurityHeaders(app)
    app = NormalPaths(app, settings.prefix)
    return RequestLog(app)


def build(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        course = Course(settings)
        cache = Cache(course)
        reader = Reader()
        server = course.serve(partial(_catch_up, asyncio.get_running_loop()))
        await _refresh(cache)
        watchers = [
            asyncio.create_task(_watch_deadlines(course)),
            asyncio.create_task(_watch_challenges(cache)),
        ]
        # Without this, each full collection would walk all that was imported and stall requests.
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        sys.setswitchinterval(SWITCH_SECONDS)
        yield {"course": course, "cache": cache, "reader": reader, "server": server}
        for watcher in watchers:
            watcher.cancel()
        reader.close()
        course.close()

    app = FastAPI(
        title="Labboard",
        description=DESCRIPTION,
        lifespan=lifespan,
        redirect_slashes=False,
        openapi_url=None,  # `pages` serves the spec and its page, as ordinary routes.
        servers=[{"url": settings.prefix}] if settings.prefix else None,
        responses=errors.DOCUMENTED,
        # Even with no OpenTelemetry set up, looking for it costs a twentieth of a cached read.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    errors.install(app)
    # Routes are tried in order, so the busiest come first.
    app.include_router(boards.router)
    app.include_router(uploads.router)
    app.include_router(challenge_page.router, include_in_schema=False)
    app.include_router(api.router)
    app.include_router(me.router)
    app.include_router(teams.router, prefix="/api")
    app.include_router(teams.router, include_in_schema=False)
    app.include_router(people_pages.router, include_in_schema=False)
    for router in (group_page.router, pages.router, assets.router, sign_in.router, console.router):
        app.include_router(router, include_in_schema=False)
    for router in _ways_in(settings):
        app.include_router(router, include_in_schema=False)
    for router in (actions.router, people_actions.router, records.files):
        app.include_router(router, prefix="/api")
        app.include_router(router, prefix="/admin", include_in_schema=False)
    app.include_router(records.data, prefix="/api")
    app.include_router(records.metrics)
    assets.mount(app)
    return app


def _ways_in(settings: Settings) -> Iterator[APIRouter]:
    """Mail and single sign-on are imported only where they are set up."""
    yield login.router
    if settings.smtp_url:
        from server.web.mail import routes as mail

        yield mail.router(settings)
    if settings.oidc_issuer:
        from server.web.oidc import routes as oidc

        yield oidc.router(settings)


def _catch_up(loop: asyncio.AbstractEventLoop) -> bool:
    """From another thread, wait for the loop to take in the requests that have reached it."""

    async def take_turns() -> None:
        for _ in range(TURNS_TO_READ):
            await asyncio.sleep(0)

    turns = asyncio.run_coroutine_threadsafe(take_turns(), loop)
    return bool(futures.wait([turns], CATCH_UP_SECONDS).done)


async def _watch_deadlines(course: Course) -> None:
    logged = None
    while True:
        try:
            await asyncio.to_thread(publishing.publish_due, course)
        except Unavailable:
            pass  # Requests report that, and the next turn tries again.
        except Exception as error:
            if repr(error) != logged:  # It is tried again every few seconds.
                errors.log.exception("Publishing at the deadline failed.")
            logged = repr(error)
        await asyncio.sleep(DEADLINE_CHECK_SECONDS)


async def _watch_challenges(cache: Cache) -> None:
    """An upload's size limit is then at hand when it comes, even on a site that was idle."""
    while True:
        await asyncio.sleep(CATALOG_CHECK_SECONDS)
        await _refresh(cache)


async def _refresh(cache: Cache) -> None:
    with suppress(Unavailable):
        await cache.all()
