"""This process's view of the challenges, at most a moment old, and what it has rendered of them."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from server.challenges.challenge import Challenge
from server.course.course import Course, no_challenge
from server.web.http.replies import Body

# Past the first age the next listing is fetched in the background; past the second, readers wait.
FRESH_SECONDS, USABLE_SECONDS = 0.2, 0.4
RUSH_SECONDS = 0.2  # five scored uploads within this time are a rush
STAND_IN_SECONDS = 0.8  # in a rush, the oldest that a board may be while the next is being made
MAX_BODIES = 600  # of one challenge; keys may hold the Host header, which a client chooses
T = TypeVar("T")
Bodies = dict[Hashable, asyncio.Task[Body]]


@dataclass(frozen=True)
class Shelf:
    challenge: Challenge
    stamp: str
    _lasting: Bodies = field(default_factory=dict)
    _bundles: Bodies = field(default_factory=dict)
    _passing: Bodies = field(default_factory=dict)
    _stand_ins: Bodies = field(default_factory=dict)
    _stand_ins_until: float = 0

    async def board_view(self, key: Hashable, make: Callable[[], Body]) -> Body:
        """Made once, in a thread, and kept until the board changes."""
        making, old = _start(self._passing, key, make), self._stand_ins.get(key)
        if not making.done() and old and old.done() and time.monotonic() < self._stand_ins_until:
            return old.result()
        return await _shared(making)

    async def material(self, key: Hashable, make: Callable[[], Body]) -> Body:
        """Made once, in a thread, and kept until the challenge is edited or published."""
        return await _shared(_start(self._lasting, key, make))

    async def bundle(self, key: Hashable, make: Callable[[], Body]) -> Body:
        """Like `material`, for one so large that only two versions are kept."""
        return await _shared(_start(self._bundles, key, make, most=2))


class Catalog:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._shelves: dict[str, Shelf] = {}
        self._listed_at = -math.inf
        self._listing: asyncio.Task[dict[str, Shelf]] | None = None
        self._nudges: deque[float] = deque([-math.inf] * 5, maxlen=5)

    async def all(self) -> dict[str, Shelf]:
        age = time.monotonic() - self._listed_at
        if self._listing is None or (age > FRESH_SECONDS and self._listing.done()):
            self._listing = _task(self._list())
        return self._shelves if age < USABLE_SECONDS else await _shared(self._listing)

    async def get(self, slug: str) -> Shelf:
        shelves = await self.all()
        if slug not in shelves:
            self.nudge()  # it may have been added this instant
            shelves = await self.all()
        if slug not in shelves:
            raise no_challenge(slug, list(shelves))
        return shelves[slug]

    def expire(self) -> None:
        """The instructor changed something here, so the next read must show it."""
        self._listing, self._listed_at = None, -math.inf

    def nudge(self) -> None:
        """Like `expire`, but only at quiet times, so that a rush keeps its cache."""
        self._nudges.append(time.monotonic())
        if self._nudges[-1] - self._nudges[0] > RUSH_SECONDS:
            self.expire()

    async def _list(self) -> dict[str, Shelf]:
        began, shelves = time.monotonic(), {}
        for challenge, stamp in await asyncio.to_thread(self._course.catalog):
            shelf = self._shelves.get(challenge.slug)
            if shelf is None or shelf.challenge.revision != challenge.revision:
                shelf = Shelf(challenge, stamp)
            elif shelf.stamp != stamp:
                rush = began - self._nudges[0] < RUSH_SECONDS
                until = self._listed_at + STAND_IN_SECONDS if rush else 0
                shelf = replace(
                    shelf,
                    stamp=stamp,
                    _passing={},
                    _stand_ins=shelf._passing,
                    _stand_ins_until=until,
                )
            shelves[challenge.slug] = shelf
        if self._listing is asyncio.current_task():  # or it expired on the way
            self._shelves, self._listed_at = shelves, began
        return shelves


def _start(
    bodies: Bodies, key: Hashable, make: Callable[[], Body], most: int = MAX_BODIES
) -> asyncio.Task[Body]:
    async def made() -> Body:
        try:
            return await asyncio.to_thread(make)
        except Exception:
            bodies.pop(key, None)
            raise

    if key not in bodies:
        if len(bodies) >= most:
            bodies.clear()
        bodies[key] = _task(made())
    return bodies[key]


def _task(work: Coroutine[None, None, T]) -> asyncio.Task[T]:
    """Nobody may be waiting for it. Then its failure is left for the next reader to meet."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


async def _shared(task: asyncio.Task[T]) -> T:
    return task.result() if task.done() else await asyncio.shield(task)
