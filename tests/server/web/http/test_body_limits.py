import asyncio
import gc
import weakref

from server.web.http.body_limits import BodyLimits


class Upload:
    pass


def test_what_a_request_holds_is_freed_without_waiting_for_a_collection():
    uploads = []

    async def app(scope, _receive, _send):
        scope["upload"] = Upload()
        uploads.append(weakref.ref(scope["upload"]))

    async def serve():
        scope = {"type": "http", "headers": [(b"content-length", b"1")]}

        async def receive():
            return scope  # A server's own functions refer to the scope too.

        await BodyLimits(app)(scope, receive, None)

    gc.disable()
    try:
        asyncio.run(serve())
        assert uploads[0]() is None
    finally:
        gc.enable()
