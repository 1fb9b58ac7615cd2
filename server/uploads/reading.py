"""Reading large, packed and binary files in processes of their own.

Parsing a table holds Python's lock. In the server's process that would keep other uploads from
being received, and so make them late. A library may also hang or crash on a damaged file.
"""

import asyncio
import ctypes
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial

from scoring.read.formats import Format, format_of
from scoring.read.predictions import Prediction, read_prediction
from scoring.refusal import Refusal
from scoring.task import Task
from server.uploads.reading_limits import Limits

# Files of up to these sizes are read in about a millisecond.
SMALL_ARRAY_BYTES = 500_000
SMALL_TABLE_BYTES = 32_000
TASKS_KEPT = 4
TRIES = 3  # A file is given up once so many processes have died with no file in hand.

Read = Callable[[bytes, str, Task], Prediction]

_PLAIN = {Format.ARRAY: SMALL_ARRAY_BYTES, Format.TEXT: SMALL_TABLE_BYTES}
_ADVICE = "Save only the ids and the predictions, as a plain .csv or .npy file, and send that."
_KEEPS_DYING = "The process that reads large files keeps dying. Is memory short?"


class Reader:
    """Each process starts with its first file, so a course that has none never pays for it."""

    def __init__(self, read: Read = read_prediction, limits: Limits | None = None) -> None:
        self._read = read
        limits = limits or Limits()
        # With two processes, no plain file waits behind one that makes a library hang.
        self._for_plain = _Worker(read, limits)
        self._for_others = _Worker(read, limits)

    async def read(self, data: bytes, filename: str, task: Task) -> Prediction:
        small = _PLAIN.get(format_of(data))
        if small and len(data) <= small:
            return self._read(data, filename, task)
        worker = self._for_plain if small else self._for_others
        for attempt in worker.attempts(data, filename, task):
            with suppress(BrokenProcessPool):
                return await asyncio.wrap_future(attempt)
        raise OSError(_KEEPS_DYING)

    def read_and_wait(self, data: bytes, filename: str, task: Task) -> Prediction:
        """For a command or an import, which can spare the time to read any plain file itself."""
        if format_of(data) in _PLAIN:
            return self._read(data, filename, task)
        for attempt in self._for_others.attempts(data, filename, task):
            with suppress(BrokenProcessPool):
                return attempt.result()
        raise OSError(_KEEPS_DYING)

    def close(self) -> None:
        self._for_plain.close()
        self._for_others.close()


@dataclass(frozen=True)
class _Job:
    number: int
    data: bytes
    filename: str
    packed_task: bytes


class _Process:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        # It holds the number of the job in hand, or 0, and can still be read after a crash.
        self.in_hand = context.RawValue(ctypes.c_int64, 0)
        self.pool = ProcessPoolExecutor(1, context, _start, (self.in_hand,))


class _Worker:
    """It reads files in turn, in a process that is replaced when it dies."""

    def __init__(self, read: Read, limits: Limits) -> None:
        self._run = partial(_run, read, limits)
        self._process: _Process | None = None
        self._numbers = itertools.count(1)

    def attempts(self, data: bytes, filename: str, task: Task) -> Iterator[Future[Prediction]]:
        """Take the next one only if the process died. The file that it died over is refused."""
        job = _Job(next(self._numbers), data, filename, _packed(task))
        unexplained = 0
        while unexplained < TRIES:
            if self._process is None:
                self._process = _Process()
            process = self._process
            with suppress(BrokenProcessPool):  # It may have died while it was idle.
                yield process.pool.submit(self._run, job)
            if self._process is process:
                self._process = None
            if process.in_hand.value == job.number:
                raise Refusal(
                    "unreadable_file",
                    "Expected a file that can be read in a few seconds, but this one took too "
                    f"long or too much memory, or is damaged. {_ADVICE}",
                )
            if not process.in_hand.value:
                unexplained += 1

    def close(self) -> None:
        if self._process:
            self._process.pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=TASKS_KEPT)
def _packed(task: Task) -> bytes:
    """A task may have a million ids, so neither process goes through them for each file."""
    return pickle.dumps(task)


# The rest runs in the reading process.

_in_hand = ctypes.c_int64()


def _start(in_hand: ctypes.c_int64) -> None:
    global _in_hand
    _in_hand = in_hand
    # Arrow's own allocator reserves a gigabyte at once, which the limit on memory would count.
    os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"
    # A stopping server first finishes its uploads, and then ends this process itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_server, daemon=True).start()


def _end_with_the_server() -> None:
    server = multiprocessing.parent_process()
    assert server is not None, "only the reading process runs this"
    server.join()
    os._exit(0)


@lru_cache(maxsize=TASKS_KEPT)
def _unpacked(packed: bytes) -> Task:
    task: Task = pickle.loads(packed)
    return task


def _run(read: Read, limits: Limits, job: _Job) -> Prediction:
    task = _unpacked(job.packed_task)
    _in_hand.value = job.number
    try:
        with limits.applied(task):
            return read(job.data, job.filename, task)
    except MemoryError:
        raise Refusal(
            "too_large", f"Expected a file that fits in memory, but this one does not. {_ADVICE}"
        ) from None
    finally:
        _in_hand.value = 0
