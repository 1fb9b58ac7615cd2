"""What everyone may know about a test set, kept apart from what is hidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Metric


@dataclass(frozen=True, eq=False)
class Task:
    """What a valid prediction looks like. Files are checked against this alone, never labels."""

    metric: Metric
    rows: int
    classes: tuple[str, ...] = ()  # in column order, the last one positive; none for regression
    ids: tuple[str, ...] | None = None
    train_rows: int | None = None

    @property
    def columns(self) -> int:
        """How many numbers a prediction has for each row."""
        many = self.metric.takes == "probabilities" and len(self.classes) > 2
        return len(self.classes) if many else 1

    @cached_property
    def max_bytes(self) -> int:
        """Room for the widest honest file: CSV with an index, ids and a column for each class."""
        numbers = len(self.classes) if self.metric.takes == "probabilities" else 1
        words = max(map(len, self.classes), default=0) + max(map(len, self.ids or ()), default=0)
        return 65_536 + self.rows * (16 + 32 * numbers + 4 * words)


@dataclass(frozen=True, eq=False)
class Labels:
    """The hidden side of a test set, one value a row."""

    task: Task
    y: Floats  # the value for regression, otherwise the index into `task.classes`
    public: NDArray[np.bool_] | None = None  # from a Usage column
    ignored: NDArray[np.bool_] | None = None  # from a Usage column
    clusters: NDArray[np.intp] | None = None  # rows that are split and resampled together
