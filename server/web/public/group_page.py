"""A group's own page: its uploads, its choice and its report, for whoever has its key."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.display import plots
from server.publications import reports
from server.uploads import corrections as groups
from server.views import visible
from server.web.http import auth, context, errors, rendering
from server.web.public import remembered

router = APIRouter()
Text = Annotated[str, Form()]


@router.get("/challenges/{slug}/group")
def group(request: Request, slug: str) -> Response:
    return _page(request, slug)


@router.post("/challenges/{slug}/key")
async def paste_a_key(request: Request, slug: str, key: Text = "") -> Response:
    auth.require_same_origin(request)
    try:
        await run_in_threadpool(visible.own_group, context.course(request), slug, key.strip())
    except Refusal as error:
        refusal = await errors.counted(request, error)
        return await run_in_threadpool(_page, request, slug, refusal)
    response = rendering.redirect(request, f"/challenges/{slug}/group")
    return remembered.keep(request, response, slug, key.strip())


@router.post("/challenges/{slug}/forget")
async def forget_the_key(request: Request, slug: str) -> Response:
    auth.require_same_origin(request)
    await context.catalog(request).get(slug)
    return remembered.keep(request, rendering.redirect(request, f"/challenges/{slug}"), slug, None)


@router.post("/challenges/{slug}/choice")
def choose_an_upload(request: Request, slug: str, upload: Text = "") -> Response:
    auth.require_same_origin(request)
    try:
        groups.choose(context.course(request), slug, remembered.key(request), upload or None)
    except Refusal as refusal:
        return _page(request, slug, refusal)
    return rendering.redirect(request, f"/challenges/{slug}/group")


def _page(request: Request, slug: str, refusal: Refusal | None = None) -> Response:
    course = context.course(request)
    about = visible.about(course.current(slug), context.site(request))
    visitor = remembered.visitor(request, slug, remembered.key(request))
    report, no_report = None, None
    if visitor.group and visitor.group.report_ready:
        try:
            report = reports.report(course, slug, visitor.key)
        except Refusal as reason:
            no_report = reason.message
    response = rendering.page(
        request,
        "challenge/group.html",
        errors.STATUS[refusal.code] if refusal else 200,
        about=about,
        visitor=visitor,
        refusal=refusal,
        report=report,
        no_report=no_report,
        plots=plots,
    )
    return remembered.keep(request, response, slug, visitor.key)
