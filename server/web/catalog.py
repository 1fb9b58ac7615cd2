"""This process's view of the challenges, at most a moment old, and what it has rendered of them."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from server.course.challenge import Challenge
from server.course.course import Course, no_challenge
from server.web.replies import Body

FRESH_SECONDS = 0.25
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

    async def board_view(self, key: Hashable, make: Callable[[], Body]) -> Body:
        """Made once, in a thread, and kept until the board changes."""
        return await _once(self._passing, key, make)

    async def material(self, key: Hashable, make: Callable[[], Body]) -> Body:
        """Made once, in a thread, and kept until the challenge is edited or published."""
        return await _once(self._lasting, key, make)

    async def bundle(self, key: Hashable, make: Callable[[], Body]) -> Body:
        """Like `material`, for one so large that only two versions are kept."""
        return await _once(self._bundles, key, make, most=2)


class Catalog:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._shelves: dict[str, Shelf] = {}
        self._listing: asyncio.Task[dict[str, Shelf]] | None = None
        self._due = 0.0
        self._nudges: deque[float] = deque([0.0] * 4, maxlen=4)

    async def all(self) -> dict[str, Shelf]:
        if self._listing is None or (time.monotonic() > self._due and self._listing.done()):
            self._due = time.monotonic() + FRESH_SECONDS
            self._listing = asyncio.create_task(asyncio.to_thread(self._list))
        return await _shared(self._listing)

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
        self._listing = None

    def nudge(self) -> None:
        """Like `expire`, but a few times a second at most, so that a rush keeps its cache."""
        now = time.monotonic()
        if now - self._nudges[0] > 1:
            self._nudges.append(now)
            self.expire()

    def _list(self) -> dict[str, Shelf]:
        shelves = {}
        for challenge, stamp in self._course.catalog():
            old = self._shelves.get(challenge.slug)
            if old is None or old.challenge.revision != challenge.revision:
                old = Shelf(challenge, stamp)
            elif old.stamp != stamp:
                old = replace(old, stamp=stamp, _passing={})
            shelves[challenge.slug] = old
        self._shelves = shelves
        return shelves


async def _once(
    bodies: Bodies, key: Hashable, make: Callable[[], Body], most: int = MAX_BODIES
) -> Body:
    if key not in bodies:
        if len(bodies) >= most:
            bodies.clear()
        bodies[key] = asyncio.create_task(asyncio.to_thread(make))
    try:
        return await _shared(bodies[key])
    except Exception:
        bodies.pop(key, None)
        raise


async def _shared(task: asyncio.Task[T]) -> T:
    return task.result() if task.done() else await asyncio.shield(task)
