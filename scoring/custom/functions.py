"""A scoring function that a worker process can load, and what it means for one to fail."""

from dataclasses import dataclass

SCRIPT = "score.py"
SKLEARN = "sklearn:"


@dataclass(frozen=True)
class Limits:
    """What one call may take."""

    seconds: float = 10
    gigabytes: float = 2


@dataclass(frozen=True)
class Function:
    name: str
    source: bytes | None = None  # With none, it is a function of sklearn.metrics.
    arguments: str = "{}"  # These are keyword arguments, as JSON.
    limits: Limits = Limits()


class Failure(Exception):
    """A function gave no score. The message may quote labels, so it is for staff only."""
