"""The board as a page: the same bytes for everyone, so that a whole hall reads one cached copy."""

from functools import partial

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from server.challenges.challenge import Challenge
from server.display import board_view
from server.views import visible
from server.web.http import context, direct, rendering, replies
from server.web.http.replies import Body
from server.web.public import api

router = direct.router(include_in_schema=False)


@router.get("/challenges/{slug}/leaderboard")
async def leaderboard_page(request: Request, slug: str) -> Response:
    shelf = await context.catalog(request).get(slug)
    round, projector, query = None, False, ""
    if request.scope["query_string"]:
        round = api.asked_round(request)
        projector = request.query_params.get("view") == "projector"
        query = request.query_params.get("q", "").strip()[:100]
    make = partial(_render, request, shelf.challenge, round, projector, query)
    if query:  # only browsers without scripts search here, and each would add to the cache
        return replies.send(request, await run_in_threadpool(make))
    phase = visible.phase(shelf.challenge)
    return replies.send(request, await shelf.board_view(("page", round, projector, phase), make))


def _render(
    request: Request, challenge: Challenge, round: int | None, projector: bool, query: str
) -> Body:
    board = visible.board(context.course(request), challenge.slug, round)
    return rendering.body(
        request,
        "board/page.html",
        "no-cache",
        about=visible.about(challenge, context.prefix(request)),
        view=board_view.of(board),
        round=round,
        projector=projector,
        query=query,
    )
