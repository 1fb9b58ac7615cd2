"""Reading large files in a process of their own.

Parsing a table holds Python's lock. In the server's process that would keep other uploads from
being received, and so make them late.
"""

import asyncio
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache

from scoring.read.arrays import is_array
from scoring.read.predictions import Prediction, read_prediction
from scoring.task import Task

# Files of up to these sizes are read in about a millisecond.
SMALL_ARRAY_BYTES = 500_000
SMALL_TABLE_BYTES = 32_000
TASKS_KEPT = 4


class Reader:
    """Its process starts with the first large file, so a course that has none never pays for it."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def read(self, data: bytes, filename: str, task: Task) -> Prediction:
        if len(data) <= (SMALL_ARRAY_BYTES if is_array(data) else SMALL_TABLE_BYTES):
            return read_prediction(data, filename, task)
        try:
            return await self._read_apart(data, filename, task)
        except OSError:
            # The process may have died over another file, so this one gets a second try.
            return await self._read_apart(data, filename, task)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def _read_apart(self, data: bytes, filename: str, task: Task) -> Prediction:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(_read, data, filename, _packed(task)))
        except BrokenProcessPool as error:
            if self._pool is pool:
                self._pool = None
            raise OSError("The process that reads large files died. Is memory short?") from error


@lru_cache(maxsize=TASKS_KEPT)
def _packed(task: Task) -> bytes:
    """A task may have a million ids, so neither process goes through them for each file."""
    return pickle.dumps(task)


@lru_cache(maxsize=TASKS_KEPT)
def _unpacked(packed: bytes) -> Task:
    task: Task = pickle.loads(packed)
    return task


def _read(data: bytes, filename: str, packed_task: bytes) -> Prediction:
    return read_prediction(data, filename, _unpacked(packed_task))


def _start() -> None:
    # A stopping server first finishes its uploads, and then ends this process itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None, "only the reading process runs this"
    server.join()
    os._exit(0)
