"""Which test row each row of a prediction table is: by id, or else by position."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scoring.read.cells import canonical, numbers
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, listed, quoted

Order = NDArray[np.intp]


def join(ids: list[str], task: Task) -> Order | None:
    """For each test row, the table's row with its id. None when they are in order already."""
    assert task.ids is not None
    if tuple(ids) == task.ids:
        return None
    known = _positions(task)
    # Other spellings of a number, such as 7.0 or 007, are tried only when the id is not found.
    rows = [known[id_] if id_ in known else known.get(canonical(id_), -1) for id_ in ids]
    order = np.full(task.rows + 1, -1, np.intp)  # The last place takes the unknown ids.
    order[rows] = np.arange(len(rows))
    if len(rows) == task.rows and order[:-1].min() >= 0:
        return order[:-1]

    seen = Counter(rows)
    faults = {
        "missing": [task.ids[row] for row in np.flatnonzero(order[:-1] < 0)],
        "not in the test set": [id_ for id_, row in zip(ids, rows, strict=True) if row < 0],
        "repeated": [task.ids[row] for row, times in seen.items() if row >= 0 and times > 1],
    }
    # The ids are sorted, because their order in the labels' file may give labels away.
    found = "; ".join(
        f"{counted(len(some), 'id')} {fault} ({listed(sorted(some, key=_natural))})"
        for fault, some in faults.items()
        if some
    )
    training = " That is the training set's length." if len(ids) == task.train_rows else ""
    raise Refusal(
        "wrong_shape" if len(ids) == task.rows else "wrong_length",
        f"Expected each of the test set's {task.rows} ids once, but got {counted(len(ids), 'row')} "
        f"with {found}.{training} Copy the id column from the test file, unchanged.",
    )


def check_order(index: list[str], task: Task) -> None:
    """Refuse row numbers that show a table not to be in the test set's order."""
    if tuple(index) == task.ids:
        return
    if task.ids is not None and set(index) == set(task.ids):
        raise Refusal(
            "wrong_shape",
            "The first column is out of order: it holds the test set's ids in another order, but "
            "is not named id, so it may be row numbers. Name it id, or leave it out "
            "(index=False) and keep the rows in the test set's order.",
        )
    try:
        values = numbers(index)
        rising = values[1:] > values[:-1]
    except Refusal:
        rising = np.array([_natural(a) < _natural(b) for a, b in pairwise(index)])
    if not rising.all():
        row = int(rising.argmin()) + 1
        raise Refusal(
            "wrong_shape",
            "Rows are matched to the test set by position, but the index column is out of order: "
            f"{quoted(index[row])} in row {row + 1} follows {quoted(index[row - 1])}. Put the rows "
            "in the test set's order and leave the index out (index=False). Write decimals with "
            "a point.",
        )


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whether cells count up from 0, as pandas does, or from 1, as R does."""
    start = int(cells[0] == "1")
    return all(cell == str(number) for number, cell in enumerate(cells, start))


@lru_cache(maxsize=4)
def _positions(task: Task) -> dict[str, int]:
    exact = {id_: row for row, id_ in enumerate(task.ids or ())}
    respelled = {canonical(id_): row for id_, row in exact.items()}
    return respelled | exact if len(respelled) == len(exact) else exact


def _natural(id_: str) -> tuple[int, str]:
    return len(id_), id_
