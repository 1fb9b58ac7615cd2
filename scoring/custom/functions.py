"""A scoring function that a worker process can load, and what it means for one to fail."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from scoring.weights import Floats, Indices

SCRIPT = "score.py"
SKLEARN = "sklearn:"
LOAD_SECONDS = 60  # A script may take this long to import what it needs.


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


@dataclass(frozen=True)
class Job:
    """What a worker is asked to do. With no labels, the function gets the predictions alone."""

    function: Function
    y_true: NDArray[Any] | None
    y_pred: NDArray[Any]
    keywords: dict[str, Any]
    row_weights: Floats | None = None
    # How often each call takes each unit, as (calls, units), and each row's unit.
    draws: tuple[Floats, Indices] | None = None


@dataclass(frozen=True)
class Raised:
    """A call's exception, in place of its result."""

    kind: Literal["value", "memory", "other"]
    message: str
    description: str  # This has the exception's type and its line in the script too.
