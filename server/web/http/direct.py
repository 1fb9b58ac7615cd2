"""The busiest routes skip FastAPI's handling of parameters, which costs more than a cached read.

They are documented like any other, take the request and its path's parts as text, and return a
Response. They must stand on the application itself: `include_router` would wrap them again.
"""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from server.web.http import errors


class DirectRoute(APIRoute):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.app = self._call

    async def _call(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self.endpoint(Request(scope, receive), **scope["path_params"])
        await response(scope, receive, send)


def router(**options: Any) -> APIRouter:
    return APIRouter(route_class=DirectRoute, responses=errors.DOCUMENTED, **options)
