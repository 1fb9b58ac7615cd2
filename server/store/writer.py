"""Group commit: whatever is waiting shares one transaction, and so one wait for the disk."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from sqlalchemy import Connection

from server.store.database import Database, Unavailable

T = TypeVar("T")
Job = tuple[Callable[[Connection], Any], Future[Any]]
BATCH = 64
CHECKPOINT_JOBS = 32  # So many usual uploads fill less than half of the log that SQLite allows.


class Writer:
    """Runs jobs in order. A job that raises `harmless` must leave nothing half written."""

    def __init__(self, database: Database, harmless: type[Exception]) -> None:
        self._database = database
        self._harmless = harmless
        self.has_failed = False  # It stays so until a trial write succeeds.
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def put(self, work: Callable[[Connection], T]) -> Future[T]:
        """The future is settled only after the commit."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # A client that hangs up does not withdraw its job.
        self._waiting.put((work, future))
        return future

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _run(self) -> None:
        in_a_rush = False
        since_checkpoint = 0
        while True:
            batch = [self._waiting.get()]
            if in_a_rush:
                self._wait_for_the_burst()
            while len(batch) < BATCH and not self._waiting.empty():
                batch.append(self._waiting.get())
            jobs = [job for job in batch if job]
            if jobs:
                self._commit(jobs)
            if None in batch:  # `close` put that there.
                return
            in_a_rush = len(batch) > 1
            since_checkpoint += len(jobs)
            if since_checkpoint >= CHECKPOINT_JOBS:
                since_checkpoint = 0
                # The replies are on their way by now, so no upload waits for this.
                with suppress(Unavailable):  # The log loses nothing, and a commit tries again.
                    self._database.checkpoint()

    def _wait_for_the_burst(self) -> None:
        """Let jobs gather while they keep coming, since two busy threads only slow each other."""
        seen = -1
        while seen < self._waiting.qsize() < BATCH:
            seen = self._waiting.qsize()
            time.sleep(0.001)

    def _commit(self, jobs: list[Job]) -> None:
        try:
            with self._database.write() as connection:
                outcomes = [self._attempt(work, connection) for work, _ in jobs]
        except Exception as error:
            if isinstance(error, OSError):
                self.has_failed = True
            elif len(jobs) > 1:
                for job in jobs:  # One faulty job must not fail its neighbours.
                    self._commit([job])
                return
            outcomes = [error] * len(jobs)
        for (_, future), outcome in zip(jobs, outcomes, strict=True):
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)

    def _attempt(self, work: Callable[[Connection], Any], connection: Connection) -> Any:
        try:
            return work(connection)
        except self._harmless as error:
            return error
