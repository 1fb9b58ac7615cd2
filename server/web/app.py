"""The web application: its routes, its middlewares, and what runs beside them."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from starlette.types import ASGIApp

from server.course.course import Course
from server.publications import publishing
from server.settings import Settings, from_environment
from server.store.database import Unavailable
from server.web.admin import actions, console, records, sign_in
from server.web.http import errors
from server.web.http.body_limits import BodyLimits
from server.web.http.cache import Cache
from server.web.http.monitoring import RequestLog
from server.web.http.origin import OriginCheck
from server.web.http.paths import NormalPaths
from server.web.http.security_headers import SecurityHeaders
from server.web.public import api, assets, boards, challenge_page, group_page, pages, uploads

DEADLINE_CHECK_SECONDS = 2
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
        watcher = asyncio.create_task(_watch_deadlines(course))
        # Without this, each full collection would walk all that was imported and stall requests.
        gc.freeze()
        gc.set_threshold(GC_THRESHOLD)
        yield {"course": course, "cache": Cache(course)}
        watcher.cancel()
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
    for router in (group_page.router, pages.router, assets.router, sign_in.router, console.router):
        app.include_router(router, include_in_schema=False)
    for router in (actions.router, records.files):
        app.include_router(router, prefix="/api")
        app.include_router(router, prefix="/admin", include_in_schema=False)
    app.include_router(records.data, prefix="/api")
    app.include_router(records.metrics)
    assets.mount(app)
    return app


async def _watch_deadlines(course: Course) -> None:
    while True:
        try:
            await asyncio.to_thread(publishing.publish_due, course)
        except Unavailable:
            pass  # Requests report that, and the next turn tries again.
        except Exception:
            errors.log.exception("Publishing at the deadline failed.")
        await asyncio.sleep(DEADLINE_CHECK_SECONDS)
