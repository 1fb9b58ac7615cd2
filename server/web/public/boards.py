"""The board as JSON, CSV and a page. Everyone gets the same bytes, so a hall reads one copy."""

from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool

from scoring.board import Board
from scoring.refusal import Refusal
from server.challenges.challenge import Challenge
from server.display import board_view, exports
from server.views import public
from server.web.http import auth, context, rendering, replies
from server.web.http.cache import Body

router = APIRouter(tags=["Everyone"])
MAX_SEARCH = 100  # characters
# These routes read their query themselves, since FastAPI spends time even on an absent parameter.
_ROUND = {"name": "round", "in": "query", "schema": {"type": "integer", "minimum": 1}}


@router.get(
    "/api/challenges/{slug}/leaderboard",
    response_model=Board,
    responses={304: replies.UNCHANGED},
    openapi_extra={"parameters": [_ROUND]},
)
async def leaderboard(request: Request, slug: str) -> Response:
    """The whole board, or with `round` an earlier publication."""
    return replies.send(request, await _exported(request, slug, "json"))


@router.get("/challenges/{slug}/leaderboard", include_in_schema=False)
async def leaderboard_page(request: Request, slug: str) -> Response:
    cached = await context.cache(request).get(slug)
    round = _asked_round(request)
    projector = request.query_params.get("view") == "projector"
    query = request.query_params.get("q", "").strip()[:MAX_SEARCH]
    make = partial(_render, request, cached.challenge, round, query, projector=projector)
    # Only browsers without scripts search here, and each search would add to the cache.
    if query:
        return replies.send(request, await run_in_threadpool(make))
    when = public.by_the_clock(cached.challenge, context.now(request))
    key = ("page", round, projector, when, auth.account(request))
    return replies.send(request, await cached.boards.get(key, make))


@router.get(
    "/api/challenges/{slug}/leaderboard.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}, 304: replies.UNCHANGED},
    openapi_extra={"parameters": [_ROUND]},
)
async def leaderboard_as_csv(request: Request, slug: str) -> Response:
    """The same for a spreadsheet, with the baselines in their places."""
    response = replies.send(request, await _exported(request, slug, "csv"))
    response.headers.update(replies.attachment(f"{slug}-leaderboard.csv"))
    return response


def _asked_round(request: Request) -> int | None:
    text = request.query_params.get("round") if request.scope["query_string"] else None
    if text is None:
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise Refusal("bad_request", f"`round` is a publication's number, not {text[:20]!r}.")
    return int(text)


async def _exported(request: Request, slug: str, kind: str) -> Body:
    round = _asked_round(request)

    def make() -> Body:
        board = public.board(context.course(request), slug, round)
        return Body(exports.board(board, kind), exports.KINDS[kind])

    cached = await context.cache(request).get(slug)
    return await cached.boards.get((kind, round), make)


def _render(
    request: Request, challenge: Challenge, round: int | None, query: str, *, projector: bool
) -> Body:
    board = public.board(context.course(request), challenge.slug, round)
    return rendering.body(
        request,
        "board/page.html",
        cache_control="no-cache",
        about=public.about(challenge, context.prefix(request), context.now(request)),
        view=board_view.of(board),
        round=round,
        projector=projector,
        query=query,
    )
