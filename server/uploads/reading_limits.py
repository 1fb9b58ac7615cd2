"""The time and memory that the reading process may spend on one file."""

import faulthandler
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scoring.task import Task


@dataclass(frozen=True)
class Limits:
    """Both grow with the largest file that a challenge takes."""

    seconds: float = 10
    seconds_per_byte: float = 1e-6
    memory: int = 500_000_000
    memory_per_byte: int = 40  # A cell of three bytes takes about 80 in Python.

    @contextmanager
    def applied(self, task: Task) -> Iterator[None]:
        """Past the time this process ends, and past the memory it gets a MemoryError."""
        seconds = self.seconds + self.seconds_per_byte * task.max_bytes
        memory = self.memory + self.memory_per_byte * task.max_bytes
        with _time_limit(seconds), _memory_limit(memory):
            yield


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """faulthandler's timer ends the process even while a library holds Python's lock."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=_nowhere())
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


@cache
def _nowhere() -> int:
    return os.open(os.devnull, os.O_WRONLY)


@contextmanager
def _memory_limit(memory: int) -> Iterator[None]:
    if sys.platform != "linux":  # Other systems have no such limit, or do not enforce it.
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    most = _memory_at_start() + memory
    if before[0] == resource.RLIM_INFINITY or most < before[0]:
        resource.setrlimit(resource.RLIMIT_DATA, (most, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@cache
def _memory_at_start() -> int:
    """NumPy reserves memory for each core as it is imported, so this differs between machines."""
    with suppress(OSError):
        pages = Path("/proc/self/statm").read_text().split()[5]
        return int(pages) * os.sysconf("SC_PAGE_SIZE")
    return 0
