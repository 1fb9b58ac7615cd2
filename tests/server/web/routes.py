"""The routes as the application itself lists them, so that a new one is tested as it is added."""

import asyncio
from dataclasses import dataclass

import httpx
from fastapi.routing import iter_route_contexts
from starlette.routing import Mount


@dataclass(frozen=True)
class Route:
    method: str
    path: str  # with its parameters in braces
    is_folder: bool  # of static files


def routes(app):
    for route in iter_route_contexts(app.routes):
        is_folder = isinstance(route.original_route, Mount)
        for method in ["GET"] if is_folder else sorted(route.methods):
            yield Route(method, route.path_format, is_folder)


def call(app, method, path, headers):
    """One request to an application in this process."""

    async def request():
        transport = httpx.ASGITransport(app)
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.request(method, path, headers=headers)

    return asyncio.run(request())
