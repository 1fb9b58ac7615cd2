"""This process's copy of the challenges, at most a moment old, and what it has rendered of them."""

import asyncio
import gzip
import hashlib
import math
import time
from collections import deque
from collections.abc import Callable, Coroutine, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from server.challenges.challenge import Challenge
from server.course.course import Broken, Catalog, Course, no_challenge
from server.views import personal
from server.views.downloads import SharedZip

MAX_AGE_SECONDS = 0.4
RUSH_CHANGES = 5  # So many changes within RUSH_SECONDS are a rush.
RUSH_SECONDS = 0.2
MAX_BODIES = 600  # A key may hold the Host header, which a client can vary without end.
LOADING_THREADS = 2
COMPRESSION_LEVEL = 5
T = TypeVar("T")


class Body:
    """A reply's bytes, with what is needed to send them many times."""

    def __init__(self, content: bytes, media_type: str, cache_control: str = "no-cache") -> None:
        self.content = content
        self.media_type = media_type
        self.cache_control = cache_control
        # A hash of the bytes is the same on every replica, and tells no more than they do.
        self.etag = f'"{hashlib.sha256(content).hexdigest()[:32]}"'

    @cached_property
    def gzipped(self) -> bytes:
        """Kept with the body, where GZipMiddleware would compress it again for each request."""
        return gzip.compress(self.content, COMPRESSION_LEVEL, mtime=0)


class Bodies(Generic[T]):
    """Each body is made once, in a thread, however many requests are waiting for it."""

    def __init__(self, limit: int = MAX_BODIES) -> None:
        self._limit = limit
        self._tasks: dict[Hashable, asyncio.Task[T]] = {}

    async def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._tasks:
            if len(self._tasks) >= self._limit:
                self._tasks.clear()
            self._tasks[key] = _start(self._make(key, make))
        return await _result(self._tasks[key])

    async def _make(self, key: Hashable, make: Callable[[], T]) -> T:
        try:
            return await asyncio.to_thread(make)
        except Exception:
            self._tasks.pop(key, None)  # The next request tries again.
            raise


@dataclass(frozen=True)
class CachedChallenge:
    """`boards` last until the board changes; the others until an edit or a publication."""

    challenge: Challenge
    stamp: str
    boards: Bodies[Body] = field(default_factory=Bodies)
    materials: Bodies[Body] = field(default_factory=Bodies)
    # The large part of the zip of all downloads is the same for every address of the site.
    archive: Bodies[SharedZip] = field(default_factory=Bodies)


class Cache:
    def __init__(self, course: Course) -> None:
        self._course = course
        self._threads = ThreadPoolExecutor(LOADING_THREADS, "catalog")
        self._challenges: dict[str, CachedChallenge] = {}
        self._broken: dict[str, str] = {}
        self.has_a_roster = False  # Only then do pages offer a sign-in.
        self._loaded_at = -math.inf
        self._loading: asyncio.Task[dict[str, CachedChallenge]] | None = None
        self._changed_at = deque([-math.inf] * RUSH_CHANGES, maxlen=RUSH_CHANGES)

    async def all(self) -> dict[str, CachedChallenge]:
        if time.monotonic() - self._loaded_at < MAX_AGE_SECONDS:
            return self._challenges
        if self._loading is None or self._loading.done():
            self._loading = _start(self._load())
        return await _result(self._loading)

    async def get(self, slug: str) -> CachedChallenge:
        challenges = await self.all()
        if slug not in challenges:
            self.invalidate_unless_busy()  # It may have been added this instant.
            challenges = await self.all()
        if slug in challenges:
            return challenges[slug]
        if slug in self._broken:
            raise Broken(self._broken[slug], slug)
        raise no_challenge(slug, list(challenges))

    def last_seen(self, slug: str) -> Challenge | None:
        """Without waiting, however old it is."""
        cached = self._challenges.get(slug)
        return cached.challenge if cached else None

    def invalidate(self) -> None:
        """Have the next read ask the database."""
        self._loaded_at = -math.inf
        self._loading = None

    def invalidate_unless_busy(self) -> None:
        """A lone upload shows at once. In a rush, each read would have to render a new board."""
        now = time.monotonic()
        self._changed_at.append(now)
        if now - self._changed_at[0] > RUSH_SECONDS:
            self.invalidate()

    async def _load(self) -> dict[str, CachedChallenge]:
        began = time.monotonic()
        # It has threads of its own, so that it never queues behind a zip or a large board.
        catalog = await asyncio.wrap_future(self._threads.submit(self._read))
        challenges = {
            found.slug: self._renewed(found, catalog.stamps[found.slug])
            for found in catalog.challenges
        }
        self._broken = catalog.broken
        # If the cache was invalidated meanwhile, this listing may already be out of date.
        if self._loading is asyncio.current_task():
            self._challenges = challenges
            self._loaded_at = began
        return challenges

    def _read(self) -> Catalog:
        self.has_a_roster = personal.has_a_roster(self._course)
        return self._course.catalog()

    def _renewed(self, challenge: Challenge, stamp: str) -> CachedChallenge:
        cached = self._challenges.get(challenge.slug)
        if cached is None or cached.challenge.revision != challenge.revision:
            return CachedChallenge(challenge, stamp)
        if cached.stamp != stamp:
            return replace(cached, stamp=stamp, boards=Bodies())
        return cached


def _start(work: Coroutine[None, None, T]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    # asyncio logs a failure that nobody collected, and every waiting request may be cancelled.
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


async def _result(task: asyncio.Task[T]) -> T:
    """A request that is cancelled must not cancel the work that others wait for."""
    return task.result() if task.done() else await asyncio.shield(task)
