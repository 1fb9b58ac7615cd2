"""The console's pages. They only show: their forms post to `actions`."""

from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Query, Request, Response

from lab_materials import LABS
from scoring.refusal import Refusal
from server.challenges import folders
from server.display import board_view
from server.publications import publishing as publications
from server.views import overview, visible
from server.web.admin import actions, settings_form, sign_in
from server.web.http import auth, context, rendering

guarded = APIRouter(route_class=auth.InstructorRoute, prefix="/admin")


@guarded.get("")
def home(request: Request) -> Response:
    course, site = context.course(request), context.site(request)
    return _page(
        request,
        "home",
        challenges=[visible.about(challenge, site) for challenge, _ in course.catalog()],
        counts=overview.group_counts(course),
        labs=LABS,
        token_is_set=course.settings.admin_token is not None,
    )


@guarded.get("/new")
def new_challenge(request: Request) -> Response:
    return _page(request, "new", sections=settings_form.sections(None), zones=settings_form.zones())


@guarded.get("/audit")
def audit_log(request: Request, page: Annotated[int, Query(ge=1, le=10**6)] = 1) -> Response:
    lines = overview.audit_log(context.course(request), page)
    return _page(request, "audit", lines=lines, page=page, more=len(lines) == overview.LISTED)


@guarded.get("/challenges/{slug}")
def challenge(request: Request, slug: str) -> Response:
    return _tab(request, slug, "overview", seen=overview.overview(context.course(request), slug))


@guarded.get("/challenges/{slug}/groups")
def groups(request: Request, slug: str, scores: bool = False) -> Response:
    """Scores are left out until they are asked for: the console may be on a projector."""
    seen = overview.overview(context.course(request), slug)
    return _tab(request, slug, "groups", groups=seen.groups, scores=scores)


@guarded.get("/challenges/{slug}/group")
def group(request: Request, slug: str, group: str, scores: bool = False) -> Response:
    detail = overview.group_detail(context.course(request), slug, group)
    return _tab(request, slug, "group", detail=detail, scores=scores)


@guarded.post("/challenges/{slug}/groups/confirm-removal")
def confirm_removal(request: Request, slug: str, group: actions.Groups) -> Response:
    """A POST only because a long selection does not fit an address."""
    everyone, selected = overview.overview(context.course(request), slug).groups, set(group)
    doomed = [one for one in everyone if one.id in selected]
    if not doomed:
        raise Refusal("bad_request", "No group was named. Select at least one.")
    return _tab(request, slug, "removal", groups=doomed)


@guarded.get("/challenges/{slug}/preview")
def preview(request: Request, slug: str, final: bool = False) -> Response:
    course = context.course(request)
    view = board_view.of(publications.preview(course, slug, final))
    return _tab(request, slug, "preview", view=view, flags=overview.flags(course, slug))


@guarded.get("/challenges/{slug}/enrolment")
def enrolment(request: Request, slug: str) -> Response:
    return _tab(request, slug, "enrolment")


@guarded.get("/challenges/{slug}/materials")
def materials(request: Request, slug: str) -> Response:
    challenge = context.course(request).current(slug)
    sizes = {path: material.size for path, material in challenge.materials.items()}
    readme = challenge.texts.get(folders.README, b"").decode("utf-8-sig")
    return _tab(request, slug, "materials", sizes=sizes, readme=readme)


@guarded.get("/challenges/{slug}/settings")
def settings(request: Request, slug: str) -> Response:
    sections = settings_form.sections(context.course(request).current(slug).rules)
    return _tab(request, slug, "settings", sections=sections, zones=settings_form.zones())


def _tab(request: Request, slug: str, name: str, /, **values: Any) -> Response:
    about = visible.about(context.course(request).current(slug), context.site(request))
    return _page(request, name, about=about, **values)


def _page(request: Request, name: str, /, **values: Any) -> Response:
    flash = unquote(request.cookies.get(actions.FLASH, ""))
    response = rendering.page(request, f"console/{name}.html", flash=flash, **values)
    # A script that sent a form only learns here where to go. The page that it opens is seen.
    if flash and "x-in-place" not in request.headers:
        auth.set_cookie(request, response, actions.FLASH, "", "/admin", seconds=0)
    return response


router = APIRouter()
router.include_router(sign_in.router)
router.include_router(guarded)
