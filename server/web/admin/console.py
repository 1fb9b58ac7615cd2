"""The console's pages. They only show: their forms post to `actions`."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from lab_materials import LABS
from scoring.refusal import Refusal
from server.challenges import folders
from server.display import board_view
from server.publications import publishing
from server.views import public, staff
from server.web.admin import actions, routing, settings_form
from server.web.http import context, rendering
from server.web.http.auth import Instructor

router = routing.instructor_router("/admin")


@router.get("")
def home(request: Request, actor: Instructor) -> Response:
    course = context.course(request)
    site = context.site(request)
    catalog = course.catalog()
    return _page(
        request,
        "home",
        challenges=[public.about(one, site, course.now()) for one in catalog.challenges],
        broken=list(catalog.broken),
        counts=staff.group_counts(course, actor),
        labs=LABS,
        token_is_set=course.settings.admin_token is not None,
    )


@router.get("/new")
def new_challenge(request: Request) -> Response:
    return _page(request, "new", sections=settings_form.sections(None), zones=settings_form.zones())


@router.get("/audit")
def audit_log(
    request: Request, actor: Instructor, page: Annotated[int, Query(ge=1, le=10**6)] = 1
) -> Response:
    lines = staff.audit_log(context.course(request), actor, page)
    return _page(request, "audit", lines=lines, page=page, more=len(lines) == staff.LISTED)


@router.get("/challenges/{slug}")
def challenge(request: Request, actor: Instructor, slug: str) -> Response:
    return _tab(
        request, slug, "overview", seen=staff.overview(context.course(request), actor, slug)
    )


@router.get("/challenges/{slug}/groups")
def groups(request: Request, actor: Instructor, slug: str, scores: bool = False) -> Response:
    """Scores are left out until they are asked for: the console may be on a projector."""
    seen = staff.overview(context.course(request), actor, slug)
    return _tab(request, slug, "groups", groups=seen.groups, scores=scores)


@router.get("/challenges/{slug}/group")
def group(
    request: Request, actor: Instructor, slug: str, group: str, scores: bool = False
) -> Response:
    detail = staff.group_detail(context.course(request), actor, slug, group)
    return _tab(request, slug, "group", detail=detail, scores=scores)


@router.post("/challenges/{slug}/groups/confirm-removal")
def confirm_removal(
    request: Request, actor: Instructor, slug: str, group: actions.Groups
) -> Response:
    """A POST only because a long selection does not fit an address."""
    ids = set(group)
    everyone = staff.overview(context.course(request), actor, slug).groups
    selected = [one for one in everyone if one.id in ids]
    if not selected:
        raise Refusal("bad_request", "No group was named. Select at least one.")
    return _tab(request, slug, "removal", groups=selected)


@router.get("/challenges/{slug}/preview")
def preview(request: Request, actor: Instructor, slug: str, final: bool | None = None) -> Response:
    course = context.course(request)
    view = board_view.of(publishing.preview(course, actor, slug, final=final))
    return _tab(request, slug, "preview", view=view, flags=staff.flags(course, actor, slug))


@router.get("/challenges/{slug}/enrolment")
def enrolment(request: Request, slug: str) -> Response:
    return _tab(request, slug, "enrolment")


@router.get("/challenges/{slug}/materials")
def materials(request: Request, actor: Instructor, slug: str) -> Response:
    challenge = staff.whole_challenge(context.course(request), actor, slug)
    sizes = {path: material.size for path, material in challenge.materials.items()}
    readme = challenge.texts.get(folders.README, b"").decode("utf-8-sig")
    return _tab(request, slug, "materials", sizes=sizes, readme=readme)


@router.get("/challenges/{slug}/settings")
def settings(request: Request, actor: Instructor, slug: str) -> Response:
    sections = settings_form.sections(
        staff.whole_challenge(context.course(request), actor, slug).rules
    )
    return _tab(request, slug, "settings", sections=sections, zones=settings_form.zones())


def _tab(request: Request, slug: str, name: str, /, **values: Any) -> Response:
    course = context.course(request)
    about = public.about(course.current(slug), context.site(request), course.now())
    return _page(request, name, about=about, **values)


def _page(request: Request, name: str, /, **values: Any) -> Response:
    flash = routing.flash(request)
    response = rendering.page(request, f"console/{name}.html", flash=flash, **values)
    # A script that sent a form fetches this page unseen and then opens it, so the message stays.
    if flash and "x-in-place" not in request.headers:
        routing.set_flash(request, response, "")
    return response
