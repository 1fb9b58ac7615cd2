"""Which test row each row of a prediction table is: by id, or else by position."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from scoring.read.advice import Advice
from scoring.read.cells import canonical, is_number, is_word, numbers
from scoring.refusal import Refusal
from scoring.task import Task
from scoring.wording import counted, listed, quoted

Order = NDArray[np.intp]

SEPARATOR = "\x1f"  # This stands between the parts of an id that has several columns.
SAMPLE = 200  # So many cells show what a column holds.


def combined(columns: Sequence[list[str]]) -> list[str]:
    """One id a row."""
    if len(columns) == 1:
        return columns[0]
    return list(map(SEPARATOR.join, zip(*columns, strict=True)))


def shown(id_: str) -> str:
    return id_.replace(SEPARATOR, ", ")


def respelled(id_: str) -> str:
    return SEPARATOR.join(map(canonical, id_.split(SEPARATOR)))


class KnownIds:
    """The test set's ids, in any spelling. They are only indexed when one is looked up."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def __contains__(self, id_: object) -> bool:
        known = _positions(self._task)
        return id_ in known or respelled(str(id_)) in known

    def share_of(self, cells: Sequence[str]) -> float:
        """How many different ids the cells hold, as a share of the cells."""
        return sum(cell in self for cell in set(cells)) / len(cells)


def join(ids: list[str], task: Task) -> Order | None:
    """For each test row, the table's row with its id. None when they are in order already."""
    assert task.ids is not None
    if tuple(ids) == task.ids:
        return None
    known = _positions(task)
    # Other spellings of a number, such as 7.0 or 007, are tried only when the id is not found.
    rows = [known[id_] if id_ in known else known.get(respelled(id_), -1) for id_ in ids]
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
        f"{counted(len(some), 'id')} {fault} ({listed(sorted(map(shown, some), key=_natural))})"
        for fault, some in faults.items()
        if some
    )
    training = " That is the training set's length." if len(ids) == task.train_rows else ""
    columns = f"columns {listed(task.id_names)}" if len(task.id_names) > 1 else "column"
    raise Refusal(
        "wrong_shape" if len(ids) == task.rows else "wrong_length",
        f"Expected each of the test set's {task.rows} ids once, but got {counted(len(ids), 'row')} "
        f"with {found}.{training} Copy the id {columns} from the test file, unchanged.",
    )


def refuse_repeats(ids: list[str], advice: str) -> None:
    if len(set(ids)) < len(ids):
        repeated = [shown(id_) for id_, times in Counter(ids).items() if times > 1]
        raise Refusal(
            "wrong_shape", f"Expected each id once, but these repeat: {listed(repeated)}. {advice}"
        )


def has_ids_before_commas(cells: list[str], task: Task) -> bool:
    """Below a title and no header, `7,25` looks like one number, but may be an id and a value."""
    if not all("," in cell for cell in cells):
        return False
    if len({cell.partition(",")[0] for cell in cells[:SAMPLE]}) < len(cells[:SAMPLE]):
        return False
    wholes = [cell.partition(",")[0] for cell in cells]
    if task.ids is not None and KnownIds(task).share_of(wholes) == 1:
        return True
    return start_of_range(wholes) is not None


def id_or_decimal_comma(value: str) -> Refusal:
    return Refusal(
        "wrong_shape",
        f"Each row could be an id and a {value}, or one number with a decimal comma. Put the "
        f"header `id,{value}` above the rows, or write decimals with a point.",
    )


def check_order(index: list[str], name: str, task: Task, advice: Advice) -> None:
    """Refuse row numbers that show a table not to be in the test set's order."""
    if tuple(index) == task.ids:
        return
    column = f"The column {quoted(name)}" if name else "The first column"
    if task.ids is not None and KnownIds(task).share_of(index) == 1:
        if list(map(respelled, index)) == list(map(respelled, task.ids)):
            return
        raise Refusal(
            "wrong_shape",
            f"{column} is out of order: it holds the test set's ids in another order, but is not "
            f"named id, so it may be row numbers. Name it id, or leave it out "
            f"({advice.without_index}) and keep the rows in the test set's order.",
        )
    row = first_out_of_order(index)
    if row is not None:
        which = f"the column {quoted(name)}" if name else "the index column"
        decimals = "" if name else " Write decimals with a point."
        put = "Put"
        if task.awaits_labels:
            put = "If it holds the test file's ids, name it id in a header. Otherwise put"
        raise Refusal(
            "wrong_shape",
            f"Rows are matched to the test set by position, but {which} is out of order: "
            f"{quoted(index[row])} in row {row + 1} follows {quoted(index[row - 1])}. {put} the "
            "rows in the order that the test file has them in, sorted or not, and leave that "
            f"column out ({advice.without_index}).{decimals}{_by_index(name, task)}",
        )


def _by_index(name: str, task: Task) -> str:
    """The labels' own column of this name is taken for row numbers, unless `id` names it."""
    if name.lower() != "index" or task.ids is not None or task.awaits_labels:
        return ""
    return f' If the labels have it too, id = "{name}" in challenge.toml matches rows by it.'


def first_out_of_order(cells: list[str]) -> int | None:
    try:
        values = numbers(cells)
        rising = values[1:] > values[:-1]
    except Refusal:
        rising = np.array([_natural(a) < _natural(b) for a, b in pairwise(cells)])
    return None if rising.all() else int(rising.argmin()) + 1


def start_of_range(cells: list[str]) -> int | None:
    """The least of the cells, if they are whole numbers that leave no gap, in any order."""
    if not could_be_ids(cells) or is_word(cells[0]):
        return None
    try:
        values = np.sort(numbers(cells))
    except Refusal:
        return None
    is_range = np.isfinite(values).all() and (values == values[0] + np.arange(len(values))).all()
    return int(values[0]) if is_range else None


def could_be_ids(cells: list[str]) -> bool:
    first = [canonical(cell) for cell in cells[:20]]
    whole = all(is_word(cell) or (is_number(cell) and "." not in cell) for cell in first)
    return whole and len(set(first)) > 0.8 * len(first)  # A repeated id is reported later.


@lru_cache(maxsize=4)
def _positions(task: Task) -> dict[str, int]:
    exact = {id_: row for row, id_ in enumerate(task.ids or ())}
    spell = respelled if len(task.id_names) > 1 else canonical
    others = {spell(id_): row for id_, row in exact.items()}
    return others | exact if len(others) == len(exact) else exact


def _natural(id_: str) -> tuple[int, str]:
    return len(id_), id_
