"""The pages that belong to no challenge: the home page, and the description of the API."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from server.views import public
from server.web.http import auth, context, rendering

router = APIRouter()
LISTED_PHASES = ("open", "upcoming", "closed")


@router.get("/")
async def home(request: Request) -> Response:
    cached = await context.cache(request).all()
    site = context.site(request)
    known = [public.about(one.challenge, site, context.now(request)) for one in cached.values()]
    listed = [about for phase in LISTED_PHASES for about in known if about.phase == phase]
    account = auth.account(request)
    if account.is_signed_in:
        account = await run_in_threadpool(auth.named, request)
    return rendering.page(request, "home.html", challenges=listed, account=account)


@router.get("/docs")
def api_reference(request: Request) -> Response:
    """Swagger UI in the site's frame. FastAPI's frame has an inline script, which is forbidden."""
    description = request.app.description
    return rendering.page(request, "api.html", description=description, account=auth.named(request))


@router.get("/openapi.json")
def openapi(request: Request) -> Response:
    return JSONResponse(request.app.openapi())
