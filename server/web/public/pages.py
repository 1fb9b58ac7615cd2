"""The public pages, and those that belong to no challenge."""

from fastapi import APIRouter, Request, Response

from server.display import reference
from server.views import visible
from server.web.http import context, rendering
from server.web.public import assets, challenge_page, group_page

router = APIRouter()
router.include_router(assets.router)
router.include_router(challenge_page.router)
router.include_router(group_page.router)
PHASES = ("open", "upcoming", "closed")


@router.get("/")
async def home(request: Request) -> Response:
    shelves, site = await context.catalog(request).all(), context.site(request)
    known = [visible.about(shelf.challenge, site) for shelf in shelves.values()]
    listed = [about for phase in PHASES for about in known if about.phase == phase]
    return rendering.page(request, "home.html", challenges=listed)


@router.get("/docs")
def api_reference(request: Request) -> Response:
    spec = request.app.openapi()
    return rendering.page(
        request,
        "reference.html",
        description=spec["info"]["description"],
        operations=reference.operations(spec),
        shapes=reference.shapes(spec),
        errors=reference.errors(spec),
    )
