"""Group commit: whatever is waiting shares one transaction, and so one wait for the disk."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from sqlalchemy import Connection

from server.store.database import Database

T = TypeVar("T")
Job = tuple[Callable[[Connection], Any], Future[Any]]
BATCH = 64


class Writer:
    """Runs jobs in order. A job that raises `harmless` must leave nothing half written."""

    def __init__(self, database: Database, harmless: type[Exception]) -> None:
        self._database = database
        self._harmless = harmless
        self.has_failed = False  # for want of storage; whoever finds that mended resets it
        self._waiting: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def put(self, work: Callable[[Connection], T]) -> Future[T]:
        """The future is settled only after the commit."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()  # a client that hangs up does not withdraw its job
        self._waiting.put((work, future))
        return future

    def close(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    def _run(self) -> None:
        batch: list[Job | None] = []
        while True:
            busy, batch, waiting = len(batch) > 1, [self._waiting.get()], -1
            # In a rush, let a burst finish arriving: two busy threads only slow each other.
            while busy and waiting < (waiting := self._waiting.qsize()) < BATCH:
                time.sleep(0.001)
            while len(batch) < BATCH and not self._waiting.empty():
                batch.append(self._waiting.get())
            if jobs := [job for job in batch if job]:
                self._commit(jobs)
            if len(jobs) < len(batch):
                return

    def _commit(self, jobs: list[Job]) -> None:
        try:
            with self._database.write() as connection:
                outcomes = [self._attempt(work, connection) for work, _ in jobs]
        except Exception as error:
            if isinstance(error, OSError):
                self.has_failed = True
            elif len(jobs) > 1:
                for job in jobs:  # one faulty job must not fail its neighbours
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
