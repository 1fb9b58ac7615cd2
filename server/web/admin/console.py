"""The console's pages. They only show: their forms post to `actions`."""

from fastapi import Request, Response

from lab_materials import LABS
from scoring.refusal import Refusal
from server.challenges import folders
from server.display import board_view
from server.publications import publishing
from server.views import people, public, staff
from server.web.admin import actions, frame, routing, settings_form
from server.web.admin.routing import PageNumber
from server.web.http import context
from server.web.http.auth import Instructor, Staff

router = routing.instructor_router("/admin")


@router.get("")
def home(request: Request, actor: Staff) -> Response:
    course = context.course(request)
    site = context.site(request)
    catalog = course.catalog()
    return frame.page(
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
    return frame.page(
        request, "new", sections=settings_form.sections(None), zones=settings_form.zones()
    )


@router.get("/audit")
def audit_log(request: Request, actor: Instructor, page: PageNumber = 1) -> Response:
    lines = staff.audit_log(context.course(request), actor, page)
    return frame.page(request, "audit", lines=lines, page=page, more=len(lines) == staff.LISTED)


@router.get("/challenges/{slug}")
def challenge(request: Request, actor: Staff, slug: str) -> Response:
    course = context.course(request)
    seen = staff.summary(course, actor, slug)
    can_place = any(file.can_count for file in seen.waiting)
    suggestions = people.suggestions(course, actor, slug) if can_place else {}
    return frame.tab(request, slug, "overview", seen=seen, suggestions=suggestions)


@router.get("/challenges/{slug}/groups")
def groups(
    request: Request,
    actor: Staff,
    slug: str,
    scores: bool = False,
    q: str = "",
    page: PageNumber = 1,
) -> Response:
    """Scores are left out until they are asked for: the console may be on a projector."""
    found = staff.some_groups(context.course(request), actor, slug, q, page)
    return frame.tab(request, slug, "groups", found=found, query=q, scores=scores)


@router.get("/challenges/{slug}/group")
def group(request: Request, actor: Staff, slug: str, group: str, scores: bool = False) -> Response:
    detail = staff.group_detail(context.course(request), actor, slug, group)
    return frame.tab(request, slug, "group", detail=detail, scores=scores)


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
    return frame.tab(request, slug, "removal", groups=selected)


@router.get("/challenges/{slug}/preview")
def preview(request: Request, actor: Instructor, slug: str, final: bool | None = None) -> Response:
    course = context.course(request)
    view = board_view.of(publishing.preview(course, actor, slug, final=final))
    return frame.tab(request, slug, "preview", view=view, flags=staff.flags(course, actor, slug))


@router.get("/challenges/{slug}/enrolment")
def enrolment(request: Request, slug: str) -> Response:
    return frame.tab(request, slug, "enrolment")


@router.get("/challenges/{slug}/materials")
def materials(request: Request, actor: Instructor, slug: str) -> Response:
    challenge = staff.whole_challenge(context.course(request), actor, slug)
    sizes = {path: material.size for path, material in challenge.materials.items()}
    readme = challenge.texts.get(folders.README, b"").decode("utf-8-sig")
    return frame.tab(request, slug, "materials", sizes=sizes, readme=readme)


@router.get("/challenges/{slug}/settings")
def settings(request: Request, actor: Instructor, slug: str) -> Response:
    sections = settings_form.sections(
        staff.whole_challenge(context.course(request), actor, slug).rules
    )
    return frame.tab(request, slug, "settings", sections=sections, zones=settings_form.zones())
