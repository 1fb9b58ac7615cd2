"""The board as a page: the same bytes for everyone, so that a whole hall reads one cached copy."""

import time
from functools import partial

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.routing import Route

from server.course import standing, visible
from server.course.challenge import Challenge
from server.display import board_view
from server.web import api, context, rendering, replies
from server.web.replies import Body


async def leaderboard_page(request: Request) -> Response:
    request.scope["route"] = ROUTE  # names it in the metrics; FastAPI does so only for its own
    shelf, now = await context.catalog(request).get(request.path_params["slug"]), time.time()
    round, projector, query = None, False, ""
    if request.scope["query_string"]:
        round = api.asked_round(request)
        projector = request.query_params.get("view") == "projector"
        query = request.query_params.get("q", "").strip()[:100]
    make = partial(_render, request, shelf.challenge, round, projector, query)
    if query:  # only browsers without scripts search here, and each would add to the cache
        return replies.send(request, await run_in_threadpool(make))
    # All that the clock alone can change.
    phase = shelf.challenge.upcoming(now), standing.is_over(shelf.challenge, None, now)
    return replies.send(request, await shelf.board_view(("page", round, projector, phase), make))


# A plain route: FastAPI's handling of parameters would be a third of the time of a cached read.
ROUTE = Route("/challenges/{slug}/leaderboard", leaderboard_page)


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
