"""The web application: its routes, and what runs beside them."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI
from starlette.types import ASGIApp

from server.course.course import Course
from server.publications import publishing as publications
from server.settings import Settings, from_environment
from server.store.database import Unavailable
from server.web.admin import actions, console, records
from server.web.http import errors
from server.web.http.body_limits import Edge
from server.web.http.cache import Catalog
from server.web.public import api, board_page, challenge_page, pages, uploads

DEADLINE_CHECK_SECONDS = 2
DESCRIPTION = """Upload predictions and read the board. A group's key and the admin token travel \
as `Authorization: Bearer ...`. Every error is `{"error": {"code": "...", "message": "..."}}`."""


def create() -> ASGIApp:
    settings = from_environment()
    return Edge(build(settings), settings)


def build(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        course = Course(settings)
        watcher = asyncio.create_task(_watch_deadlines(course))
        gc.freeze()  # or each full collection walks all that was imported, and stalls requests
        yield {"course": course, "catalog": Catalog(course)}
        watcher.cancel()
        course.close()

    busiest = (api.boards, board_page.router, uploads.router, challenge_page.busy)
    app = _Labboard(
        # Routes are tried in order, so the busiest come first.
        routes=[route for router in busiest for route in router.routes],
        title="Labboard",
        description=DESCRIPTION,
        lifespan=lifespan,
        redirect_slashes=False,
        docs_url=None,  # FastAPI's own pages load scripts from another host
        redoc_url=None,
        servers=[{"url": settings.prefix}] if settings.prefix else None,
        responses=errors.DOCUMENTED,
    )
    errors.install(app)
    app.include_router(api.router)
    app.include_router(pages.router, include_in_schema=False)
    app.include_router(console.router, include_in_schema=False)
    for router in (actions.router, records.files):
        app.include_router(router, prefix="/api")
        app.include_router(router, prefix="/admin", include_in_schema=False)
    app.include_router(records.data, prefix="/api")
    app.include_router(records.metrics)
    return app


class _Labboard(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Adds the two kinds of bearer, which no dependency declares."""
        spec = super().openapi()
        bearer = {"type": "http", "scheme": "bearer"}
        spec["components"]["securitySchemes"] = {"key": bearer, "admin_token": bearer}
        for operation in (op for path in spec["paths"].values() for op in path.values()):
            if "Instructor" in operation["tags"]:
                operation["security"] = [{"admin_token": []}]
        return spec


async def _watch_deadlines(course: Course) -> None:
    while True:
        try:
            await asyncio.to_thread(publications.publish_due, course)
        except Unavailable:
            pass  # requests report that; the next turn tries again
        except Exception:
            errors.log.exception("Publishing at the deadline failed.")
        await asyncio.sleep(DEADLINE_CHECK_SECONDS)
