"""What everyone may know about a test set, kept apart from what is hidden."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import Floats, Metric, Values

# Students often send the whole test table, with their predictions as one more column.
ROW_ROOM = 1000  # So many bytes a row hold about 50 columns of numbers at full precision.
MOST_ROOM = 20_000_000  # A test table needs to be among the downloads to get more room than this.


@dataclass(frozen=True, eq=False)
class Task:
    """What a valid prediction looks like. Files are checked against this alone, never labels."""

    metric: Metric
    rows: int
    classes: tuple[str, ...] = ()  # in column order, the last one positive; none for regression
    ids: tuple[str, ...] | None = None
    train_rows: int | None = None
    id_names: tuple[str, ...] = ()  # The labels' id columns are called this.
    targets: tuple[str, ...] = ()  # The columns to predict are called this, if they have names.
    classes_are_listed: bool = False  # The instructor listed them, so there are no others.
    also: tuple[Metric, ...] = ()  # These are shown beside the metric, and rank nothing.
    table_room: int = 0  # The test table among the downloads may take so many bytes as CSV.
    awaits_labels: bool = False  # Nobody knows yet whether the labels will have ids.

    @property
    def has_several_targets(self) -> bool:
        return len(self.targets) > 1

    @property
    def columns(self) -> int:
        """How many values a prediction has for each row."""
        if self.has_several_targets:
            return len(self.targets)
        many = self.metric.takes == "probabilities" and len(self.classes) > 2
        return len(self.classes) if many else 1

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.rows, self.columns) if self.columns > 1 else (self.rows,)

    @cached_property
    def takes_any_scores(self) -> bool:
        """Whether decision scores serve as well as probabilities."""
        return all(metric.ranks_only for metric in (self.metric, *self.also))

    @property
    def takes_any_classes(self) -> bool:
        """Whether predicted classes may have any names: as clusters, or before there are labels."""
        return self.metric.takes == "classes" and (self.metric.of_clusters or not self.classes)

    @cached_property
    def max_bytes(self) -> int:
        """Room for the widest honest file: the test table with ids and a column for each class."""
        numbers = len(self.classes) if self.metric.takes == "probabilities" else 1
        numbers = max(numbers, self.columns)
        words = max(map(len, self.classes), default=0) + max(map(len, self.ids or ()), default=0)
        table = min(self.rows * ROW_ROOM, MOST_ROOM)
        text = table if self.metric.takes == "text" else 0
        own = 65_536 + self.rows * (16 + 32 * numbers + 4 * words) + text
        return own + max(table, self.table_room)


@dataclass(frozen=True, eq=False)
class Labels:
    """The hidden side of a test set."""

    task: Task
    # A row has a value, a text, or its class's index. With several targets it has one for each.
    y: Values
    public: NDArray[np.bool_] | None = None  # from a Usage column
    ignored: NDArray[np.bool_] | None = None  # from a Usage column, or a weight of 0
    clusters: NDArray[np.intp] | None = None  # rows that are split and resampled together
    weights: Floats | None = None  # from a Weight column; above 0 on every row that is not ignored
    may_hold_ids: bool = False  # Labels read as 7,25 could have been an id and a label.

    @property
    def are_pending(self) -> bool:
        """Whether only the task is known so far."""
        return len(self.y) == 0
