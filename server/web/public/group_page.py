"""A group's own page: its uploads, its choice and its report, for whoever has its key."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.refusal import Refusal
from server.display import plots
from server.publications import reports
from server.uploads import corrections
from server.views import own, public
from server.web.http import auth, context, errors, flash, rendering, replies

router = APIRouter()
Text = Annotated[str, Form()]


@router.get("/challenges/{slug}/group")
def group(request: Request, slug: str) -> Response:
    return page(request, slug)


@router.post("/challenges/{slug}/key")
async def paste_a_key(request: Request, slug: str, key: Text = "") -> Response:
    key = key.strip()
    try:
        await run_in_threadpool(
            own.own_group, context.course(request), auth.actor(request, key), slug
        )
    except Refusal as error:
        refusal = await errors.record(request, error)
        return await run_in_threadpool(page, request, slug, refusal)
    response = replies.redirect(request, f"/challenges/{slug}/group")
    auth.remember_key(request, response, slug, key)
    return response


@router.post("/challenges/{slug}/forget")
async def forget_the_key(request: Request, slug: str) -> Response:
    await context.cache(request).get(slug)  # This refuses a slug that does not exist.
    response = replies.redirect(request, f"/challenges/{slug}")
    auth.remember_key(request, response, slug, None)
    return response


@router.post("/challenges/{slug}/choice")
def choose_an_upload(
    request: Request, slug: str, upload: Annotated[list[str] | None, Form()] = None
) -> Response:
    actor = auth.actor(request, auth.remembered_key(request))
    try:
        corrections.choose(context.course(request), actor, slug, upload or ())
    except Refusal as refusal:
        return page(request, slug, refusal)
    return replies.redirect(request, f"/challenges/{slug}/group")


def page(request: Request, slug: str, refusal: Refusal | None = None) -> Response:
    course = context.course(request)
    about = public.about(course.current(slug), context.site(request), course.now())
    visitor = auth.visitor(request, slug, auth.remembered_key(request))
    report = None
    no_report = None
    if visitor.group and visitor.group.report_ready:
        try:
            report = reports.report(course, auth.actor(request, visitor.key), slug)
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
        account=auth.named(request),
        flash=flash.read(request),
    )
    auth.remember(request, response, slug, visitor)
    if flash.read(request):
        flash.leave(request, response, "", path=f"/challenges/{slug}/group")
    return response
