"""A middleware that gives each address one form, so that routes need to know only that one."""

from starlette.types import ASGIApp, Receive, Scope, Send


class NormalPaths:
    """Takes the site's sub-path and any closing slash off the path."""

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self.app = app
        self.prefix = prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"]
            # Some proxies strip the sub-path and some pass it on.
            if self.prefix and f"{path}/".startswith(f"{self.prefix}/"):
                path = path.removeprefix(self.prefix)
            # A redirect for a stray slash would make curl print nothing.
            scope["path"] = path.rstrip("/") or "/"
        await self.app(scope, receive, send)
